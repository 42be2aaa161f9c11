/* Seeded random histories: see world.h.
 *
 * GLEANER_HISTORIES is their number and GLEANER_TEST_SEED the first seed. GLEANER_HISTORY is the
 * text of one to replay with its log, as a failure prints it. */
#include <unistd.h>

#include "tests/unit/harness.h"
#include "tests/unit/histories/world.h"

/* Histories that are too rare for the seeds of an ordinary run to meet. */
static const char *const rare[] = {
    "90243; lose-replies 905; wait 10599; jam-slot 2; snooze 2631; wait 10763; roll-back 22; wait "
    "2170; boot-ahead 1; wait 8080; boot-back 535; wait 5198; boot-ahead 1",
};

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void hold(struct script script, uv_loop_t *loop)
{
    char *violation = script_play(&script, loop);
    if (violation && !loop && !getenv("GLEANER_HISTORY")) {
        script_shorten(&script);
        violation = script_play(&script, NULL);
    }
    if (violation) {
        fflush(stdout);
        ck_abort_msg("%s\nGLEANER_HISTORY='%s'", violation, script_text(&script));
    }
}

TEST(random_histories_hold)
{
    struct script script;
    if (getenv("GLEANER_HISTORY")) {
        ck_assert_msg(script_parse(getenv("GLEANER_HISTORY"), &script), "that is no history");
        hold(script, NULL);
        return;
    }
    uint64_t first = setting("GLEANER_TEST_SEED", 0), count = setting("GLEANER_HISTORIES", 1000);
    for (uint64_t seed = first; seed < first + count; seed++)
        hold(script_make(seed), NULL);
    printf("%llu histories hold\n", (unsigned long long)count);
    fflush(stdout);
}

TEST_LOOP(rare_histories_hold, COUNT(rare))
{
    struct script script;
    ck_assert(script_parse(rare[_i], &script));
    hold(script, NULL);
}

TEST(they_hold_on_the_real_store_too)
{
    struct error error;
    uv_loop_t loop;
    uv_loop_init(&loop);
    for (uint64_t seed = 0; seed < 30 && !getenv("GLEANER_HISTORY"); seed++) {
        struct scratch directory = scratch_directory();
        ck_assert_int_eq(chdir(directory.path), 0);
        hold(script_make(seed), &loop);
        ck_assert(chdir("/") == 0 && fs_remove(directory.path, &error));
    }
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

TEST(a_history_is_the_same_after_it_is_printed_and_read)
{
    struct script made = script_make(7), read;
    char *text = script_text(&made);
    ck_assert(script_parse(text, &read) && read.seed == 7 && read.count == made.count);
    ck_assert_mem_eq(read.steps, made.steps, made.count * sizeof *made.steps);
    ck_assert(!script_parse("7; dance 3", &read));
    free(text);
}
