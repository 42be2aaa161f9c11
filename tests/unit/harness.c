#include "tests/unit/harness.h"

#include <string.h>
#include <time.h>
#include <uv.h>

#include "lib/os/os.h"

enum { TIMEOUT_SECONDS = 120 }; /* only a hang should reach it, also on a busy machine */

static SRunner *runner;
static char first_directory[4096];

/* Where there is no fork, a test starts where the last one ended. */
static void return_home(void)
{
    uv_chdir(first_directory);
}

void harness_add(const TTest *test, int rounds)
{
    static const char *file;
    static TCase *tests;
    if (!runner)
        runner = srunner_create(NULL);
    if (!file || strcmp(file, test->file) != 0) {
        static char names[256][64];
        static size_t count;
        const char *base = strrchr(file = test->file, '/') + 1;
        char *name = memcpy(names[count++], base, strlen(base) - strlen(".c"));
        Suite *suite = suite_create(name);
        tests = tcase_create(name);
        tcase_set_timeout(tests, TIMEOUT_SECONDS);
        tcase_add_checked_fixture(tests, return_home, NULL);
        suite_add_tcase(suite, tests);
        srunner_add_suite(runner, suite);
    }
    tcase_add_loop_test(tests, test, 0, rounds);
}

struct scratch scratch_directory(void)
{
    struct scratch made = { "/dev/shm" };
    size_t size = sizeof made.path;
    ck_assert(fs_exists(made.path) || uv_os_tmpdir(made.path, &size) == 0);
    char *pattern = text_format("%s/gleaner-test-XXXXXX", made.path);
    uv_fs_t request;
    ck_assert_int_eq(uv_fs_mkdtemp(NULL, &request, pattern, NULL), 0);
    snprintf(made.path, sizeof made.path, "%s", request.path);
    uv_fs_req_cleanup(&request);
    free(pattern);
    return made;
}

void set_time_zone(const char *zone)
{
    static char setting[64];
    snprintf(setting, sizeof setting, "TZ=%s", zone);
    putenv(setting);
    tzset();
}

int main(void)
{
    atexit(uv_library_shutdown); /* so that its workers free what they hold of other libraries */
    uv_cwd(first_directory, &(size_t){ sizeof first_directory });
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
