/* How long an app that was asked to quit is given. */
#include "client/run/stopping.h"
#include "tests/unit/harness.h"

static double now, computes_until, terminated;

static struct vitals vitals_of(int pid)
{
    (void)pid;
    return (struct vitals){ .cpu_time = fmin(now, computes_until) };
}

static void terminate(int pid)
{
    (void)pid;
    terminated = now;
}

TEST_LOOP(an_app_has_a_minute_while_it_computes_and_five_seconds_once_it_does_not, 3)
{
    static const double cases[][2] = { { 0, 5 }, { 25, 30 }, { 1000, 60 } };
    const struct runtime runtime = { .vitals = vitals_of, .terminate = terminate };
    struct stopping stopping = stopping_begin(now = 100);
    computes_until = now + cases[_i][0];
    for (terminated = 0; terminated == 0;)
        now = stopping_escalate(&stopping, &runtime, 1, now);
    ck_assert_double_eq(terminated - 100, cases[_i][1]);
}

TEST_LOOP(a_machine_has_minutes_to_be_saved_and_a_container_has_nothing_to_save, 2)
{
    const struct runtime runtime = { .vitals = vitals_of,
                                     .terminate = terminate,
                                     .is_ruled_from_outside = _i,
                                     .saving_grace = _i ? 0 : 330 };
    struct stopping stopping = stopping_begin(now = 100);
    stopping_suit(&stopping, &runtime);
    computes_until = _i ? 1000 : 0;
    for (terminated = 0; terminated == 0;)
        now = stopping_escalate(&stopping, &runtime, 1, now);
    ck_assert_double_eq(terminated - 100, _i ? 5 : 330);
}
