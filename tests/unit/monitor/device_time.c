/* Where each device's time goes. */
#include "tests/unit/core/stage.h"
#include "tests/unit/policy/sketch.h"

static double booked(const struct client *client, int resource, int instance,
                     enum device_state state, const char *cause)
{
    const struct device_times *times = device_time_find(&client->device_time, resource, instance);
    double seconds = 0, all = 0;
    for (const struct time_part *part = times->parts; part < times->parts + times->part_count;
         part++) {
        all += part->seconds;
        seconds +=
            part->state == state && (!cause || text_equal(part->cause, cause)) ? part->seconds : 0;
    }
    ck_assert_double_eq_tol(all, client->device_time.elapsed, 1e-3);
    return seconds;
}

#define ASSERT_CPU(state, cause, seconds) \
    ck_assert_double_eq_tol(booked(stage->client, CPU, 0, state, cause), seconds, 1e-3)

TEST(each_stretch_goes_to_its_part)
{
    struct stage *stage = stage_new(2, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    stage_wait(stage, 7);
    struct task *task = stage_give(stage, project, (struct job_spec){ 0 });
    double initial = stage->client->now - START_TIME;
    stage_wait(stage, 100);
    ASSERT_CPU(DEVICE_INITIAL_IDLE, NULL, initial);
    ASSERT_CPU(DEVICE_BUSY, NULL, 50);
    ASSERT_CPU(DEVICE_STARVED, NULL, 50);

    command_suspend_task(stage->client, task, true);
    stage_settle(stage);
    stage_wait(stage, 30);
    ASSERT_CPU(DEVICE_WAITING, "suspended tasks", 30);
    command_abort_task(stage->client, task);
    stage_settle(stage);
    stage_exit(stage, task, (struct ending){ .kind = ENDED_INTERRUPTED });

    stage->manual[TRANSFER] = true;
    stage_give(stage, project, (struct job_spec){ .input = "in" });
    stage_wait(stage, 20);
    ASSERT_CPU(DEVICE_WAITING, "downloads", 20);

    command_set_mode(stage->client, ACTIVITY_TASKS, MODE_NEVER, 40);
    stage_settle(stage);
    client_note_clock_step(stage->client, 9999);
    stage_settle(stage);
    stage_wait(stage, 45);
    client_note_sleep(stage->client, 600);
    ASSERT_CPU(DEVICE_SUSPENDED, "user request", 40);
    ASSERT_CPU(DEVICE_SUSPENDED, "host asleep or off", 600);
    ck_assert_double_eq_tol(stage->client->device_time.elapsed, stage->client->now - START_TIME,
                            1e-3);
    stage_free(stage);
}

TEST(a_throttled_task_is_suspended_while_it_rests)
{
    struct stage *stage = stage_new(1, 0);
    stage->client->settings.prefs.niu_cpu_usage_limit = 50;
    stage_give(stage, stage_attach_idle(stage, "alpha", 100), (struct job_spec){ 0 });
    stage_wait(stage, 400);
    ck_assert_double_eq_tol(booked(stage->client, CPU, 0, DEVICE_SUSPENDED, "throttle"), 200, 40);
    stage_free(stage);
}

TEST(each_card_has_its_own_sheet)
{
    struct stage *stage = stage_new(4, 2);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    stage_give(stage, project, (struct job_spec){ .cpus = 1, .gpus = 0.5 });
    stage_wait(stage, 100);
    ck_assert_double_eq_tol(booked(stage->client, 1, 0, DEVICE_BUSY, NULL), 50, 1e-3);
    ck_assert_double_eq_tol(booked(stage->client, 1, 1, DEVICE_INITIAL_IDLE, NULL),
                            stage->client->device_time.elapsed, 1e-3);
    ASSERT_CPU(DEVICE_BUSY, NULL, 25);
    stage_free(stage);
}

TEST(the_grace_period_is_not_put_down_to_the_user)
{
    struct stage *stage = stage_new(1, 0);
    command_allot(stage->client, (struct allotment_terms){ .grace = 60 });
    stage_attach_idle(stage, "alpha", 100);
    ck_assert(command_leave(stage->client));
    stage_settle(stage);
    stage_wait(stage, 10);
    ASSERT_CPU(DEVICE_SUSPENDED, "the allotment is about to end", 10);
    stage_free(stage);
}

TEST_LOOP(busy_time_is_what_the_emulated_world_delivered, 3)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    sketch->conditions.seed = (uint64_t)_i;
    buf_puts(&sketch->state, "<time_stats><on_frac>0.7</on_frac></time_stats>");
    sketch_project(sketch, "alpha", 100, "<max_jobs_in_progress>6</max_jobs_in_progress>");
    sketch_app(sketch, "a", HOUR, 1, 0,
               "<download_seconds>900</download_seconds><max_concurrent>3</max_concurrent>");
    sketch_run(sketch, 5 * DAY);
    const struct world *world = &sketch->world;
    ck_assert_double_eq_tol(world->client->device_time.elapsed, 5 * DAY, 1e-3);
    ck_assert_double_eq_tol(4 * booked(world->client, CPU, 0, DEVICE_BUSY, NULL),
                            world->sites->tally.used[CPU], 1);
    ck_assert_double_eq_tol(booked(world->client, CPU, 0, DEVICE_SUSPENDED, NULL),
                            5 * DAY - world->available[CPU], 1);
    ck_assert_double_gt(booked(world->client, CPU, 0, DEVICE_WAITING, "max_concurrent"), HOUR);
    sketch_free(sketch);
}
