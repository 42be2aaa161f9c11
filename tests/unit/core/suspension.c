/* One verdict says whether the client may compute, and the log and device time follow it. */
#include "tests/unit/core/stage.h"

/* START_TIME is at 01:46:40. */
static void allow_hours(struct stage *stage, double start, double end)
{
    struct settings settings = settings_default();
    settings.prefs.start_hour = start;
    settings.prefs.end_hour = end;
    client_configure(stage->client, &settings);
    stage_settle(stage);
}

static const struct suspension *suspension(const struct stage *stage, enum activity activity)
{
    return &stage->client->limits.verdict.of[activity];
}

TEST(computing_is_said_to_resume_only_when_the_last_cause_has_ended)
{
    struct stage *stage = stage_new(1, 1);
    allow_hours(stage, 3, 22);
    stage_post(
        stage,
        (struct event){ .kind = EVENT_READINGS,
                        .readings = { .has_battery = true, .on_batteries = true, .charge = 90 } });
    ck_assert_str_eq(suspension(stage, ACTIVITY_TASKS)->cause->text, "time of day");
    ck_assert_double_eq_tol(suspension(stage, ACTIVITY_TASKS)->until, START_TIME + 4400, 0.01);
    stage_wait(stage, 2 * HOUR);
    ck_assert_str_eq(suspension(stage, ACTIVITY_GPU)->cause->remedy, "--set run_on_batteries=1");
    ck_assert_int_eq(stage_logged(stage, "Suspending computation: on batteries"), 1);
    ck_assert_int_eq(stage_logged(stage, "Resuming"), 0);
    stage_post(stage,
               (struct event){ .kind = EVENT_READINGS, .readings = { .has_battery = true } });
    ck_assert_int_eq(stage_logged(stage, "Resuming"), 1);
    stage_free(stage);
}

TEST(device_time_names_the_cause_and_not_only_boincs_number_for_it)
{
    struct stage *stage = stage_new(1, 0);
    struct settings settings = settings_default();
    settings.own.max_price = 1;
    client_configure(stage->client, &settings);
    stage_settle(stage);
    stage_wait(stage, HOUR);
    const struct device_times *times = device_time_find(&stage->client->device_time, CPU, 0);
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_TASKS), SUSPEND_TIME_OF_DAY);
    ck_assert_str_eq(times->parts[times->part_count - 1].cause, "prices.csv has no price for now");
    stage_free(stage);
}

TEST(the_allowed_hours_follow_the_wall_clock_when_it_is_set)
{
    struct stage *stage = stage_new(1, 0);
    allow_hours(stage, 3, 22);
    client_note_clock_step(stage->client, 2 * HOUR);
    stage_settle(stage);
    ck_assert_ptr_null(suspension(stage, ACTIVITY_TASKS)->cause);
    stage_free(stage);
}

TEST(the_mode_always_overrides_the_hours_but_not_a_full_disk)
{
    struct stage *stage = stage_new(1, 0);
    allow_hours(stage, 3, 22);
    command_set_mode(stage->client, ACTIVITY_TASKS, MODE_ALWAYS, 0);
    stage_settle(stage);
    ck_assert_ptr_null(suspension(stage, ACTIVITY_TASKS)->cause);
    stage_post(stage, (struct event){ .kind = EVENT_DISK_FAULT, .error.code = ERR_DISK });
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_TASKS), SUSPEND_DISK);
    stage_free(stage);
}
