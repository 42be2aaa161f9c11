/* libFuzzer's entry points. FUZZ_TARGET names the target; without it the names are printed. */
#include <libxml/parser.h>
#include <unistd.h>
#include <uv.h>

#include "lib/os/os.h"
#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *chosen;

/* Check's assertions call these two. Here no runner listens, so a failure is a crash. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void _mark_point(const char *file, int line)
{
    (void)file, (void)line;
}

void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...)
{
    va_list arguments;
    va_start(arguments, msg);
    fprintf(stderr, "%s:%d: %s\n", file, line, expr);
    if (msg)
        vfprintf(stderr, msg, arguments);
    va_end(arguments);
    abort();
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Targets write in the current directory and empty it, so it is always a new one. */
static void enter_scratch_directory(void)
{
    char *path =
        text_format("%s/gleaner-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert(mkdtemp(path) && chdir(path) == 0);
    free(path);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const struct target *const tables[] = { text_targets, server_targets, local_targets };
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct target *target = tables[i]; target->name; target++)
            if (!name)
                puts(target->name);
            else if (text_equal(target->name, name))
                chosen = target;
    if (!name)
        exit(EXIT_SUCCESS);
    ck_assert_msg(chosen, "there is no target %s\n", name);
    xmlInitParser();
    atexit(uv_library_shutdown); /* so that its workers free what they hold of libxml2 */
    enter_scratch_directory();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* With no room to spare, so that a read past the end is seen. */
    struct buf input = { memcpy(xcalloc(size + 1, 1), data, size), size, size + 1 };
    chosen->run(&input);
    buf_free(&input);
    return 0;
}
