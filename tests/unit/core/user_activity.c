/* What the core makes of the sensors' readings. */
#include <math.h>

#include "tests/unit/core/stage.h"

#define GB 1e9

static void sense(struct stage *stage, struct readings readings)
{
    readings.span = readings.span > 0 ? readings.span : 10;
    stage_wait(stage, readings.span);
    stage_post(stage, (struct event){ .kind = EVENT_READINGS, .readings = readings });
}

static enum suspend_reason reason(const struct stage *stage)
{
    return client_suspend_reason(stage->client, ACTIVITY_TASKS);
}

static struct project *give_many(struct stage *stage, int count, double memory)
{
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < count; i++)
        stage_offer(stage, reply, (struct job_spec){ .seconds = DAY, .memory = memory });
    stage_reply(stage, project, reply);
    return project;
}

/* Ends the processes that were told to quit. Those that run say that they use `memory`. */
static int running(struct stage *stage, struct project *project, double memory)
{
    int count = 0;
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->state == TASK_STOPPING)
            stage_exit(stage, task, (struct ending){ 0 });
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->state == TASK_RUNNING)
            stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                              .task = task,
                                              .progress = { .memory = memory } });
    INDEX_EACH (task, &project->tasks, struct task)
        count += task->state == TASK_RUNNING;
    return count;
}

static struct task *first_task(const struct stage *stage)
{
    return LIST_FIRST(&stage->client->slotted, struct task, link);
}

TEST(a_small_start_does_not_undo_a_true_memory_bound)
{
    struct stage *stage = stage_new(8, 0);
    struct project *project = give_many(stage, 8, 6 * GB);
    ck_assert_int_eq(running(stage, project, 1e6), 2);
    stage_wait(stage, 600);
    ck_assert_int_eq(running(stage, project, 6 * GB), 2);
    stage_finish(stage, first_task(stage));
    ck_assert_int_eq(running(stage, project, 1e6), 2);
    stage_free(stage);
}

TEST(a_bound_that_proves_far_too_high_gives_way_to_the_peak)
{
    struct stage *stage = stage_new(8, 0);
    struct project *project = give_many(stage, 12, 6 * GB);
    ck_assert_int_eq(running(stage, project, 0.5 * GB), 2);
    stage_finish(stage, first_task(stage));
    ck_assert_int_eq(running(stage, project, 0.5 * GB), 8);
    struct task *larger = stage_give(stage, project, (struct job_spec){ .memory = 12 * GB });
    ck_assert_double_eq(larger->job.memory, 1 * GB);
    stage_free(stage);
}

TEST(only_a_task_that_broke_its_bound_raises_that_of_others)
{
    struct stage *stage = stage_new(8, 0);
    struct project *project = give_many(stage, 1, 9 * GB);
    running(stage, project, 8 * GB);
    stage_finish(stage, first_task(stage));
    struct task *small = stage_give(stage, project, (struct job_spec){ .memory = GB });
    ck_assert_double_eq(small->job.memory, GB);
    running(stage, project, 3 * GB);
    stage_finish(stage, small);
    small = stage_give(stage, project, (struct job_spec){ .memory = GB });
    ck_assert_double_eq(small->job.memory, 3 * GB);
    stage_free(stage);
}

TEST(a_brief_peak_above_the_limits_does_not_keep_a_task_waiting)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = give_many(stage, 1, GB);
    struct task *task = first_task(stage);
    stage_exit(stage, task, (struct ending){ .kind = ENDED_INTERRUPTED, .peak_memory = 20 * GB });
    sense(stage, (struct readings){ .has_input = true, .span = 600 });
    ck_assert_int_eq(running(stage, project, 1e6), 1);
    ck_assert_double_eq(task->job.memory, 8 * GB);
    stage_free(stage);
}

TEST(a_paused_task_gives_way_first_to_a_shortage)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = give_many(stage, 1, 10 * GB);
    struct task *paused = first_task(stage);
    running(stage, project, 10 * GB);
    command_suspend_task(stage->client, paused, true);
    stage_settle(stage);
    ck_assert_int_eq(paused->state, TASK_PAUSED);
    struct task *next = stage_give(stage, project, (struct job_spec){ .memory = 1e7 });
    sense(stage, (struct readings){ .memory_total = 16 * GB, .memory_available = 0.1 * GB });
    ck_assert_int_eq(paused->state, TASK_STOPPING);
    ck_assert_int_eq(next->state, TASK_RUNNING);
    ck_assert_int_eq(running(stage, project, 1e7), 1);
    stage_free(stage);
}

TEST(a_strict_bound_stands_whatever_the_peak)
{
    struct stage *stage = stage_new(8, 0);
    struct project *project = give_many(stage, 12, 6 * GB);
    project->strict_memory_bound = true;
    ck_assert_int_eq(running(stage, project, 0.5 * GB), 2);
    stage_finish(stage, first_task(stage));
    ck_assert_int_eq(running(stage, project, 0.5 * GB), 2);
    stage_free(stage);
}

TEST(tasks_give_way_to_a_shortage_of_memory_and_come_back_when_they_fit)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = give_many(stage, 4, 3 * GB);
    struct readings readings = { .memory_total = 16 * GB, .memory_available = 0.5 * GB };
    ck_assert_int_eq(running(stage, project, 3 * GB), 4);
    sense(stage, readings);
    ck_assert_int_eq(running(stage, project, 3 * GB), 3);
    readings.memory_available = 3.5 * GB; /* only what the task has left */
    for (int i = 0; i < 30; i++) {
        sense(stage, readings);
        ck_assert_int_eq(running(stage, project, 3 * GB), 3);
    }
    readings.memory_available = 6 * GB;
    for (int i = 0; i < 6; i++)
        sense(stage, readings);
    ck_assert_int_eq(running(stage, project, 3 * GB), 4);
    ck_assert_int_eq(project->jobs_failed, 0);
    stage_free(stage);
}

TEST(small_tasks_stay_through_a_shortage_that_is_not_theirs)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = give_many(stage, 4, 1 * GB);
    running(stage, project, 1e7);
    sense(stage, (struct readings){ .memory_total = 16 * GB, .memory_available = 0.1 * GB });
    ck_assert_int_eq(running(stage, project, 1e7), 4);
    stage_free(stage);
}

TEST(input_switches_to_the_limits_for_use_and_back)
{
    struct stage *stage = stage_new(8, 1);
    stage->client->settings.prefs.max_ncpus_pct = 25;
    struct project *project = give_many(stage, 8, 0);
    sense(stage, (struct readings){ .has_input = true, .idle = 179 });
    ck_assert_int_eq(running(stage, project, 0), 2);
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_GPU), SUSPEND_IN_USE);
    ck_assert_double_eq(stage->client->workload.memory, 8 * GB);
    sense(stage, (struct readings){ .has_input = true, .idle = 181 });
    ck_assert_int_eq(running(stage, project, 0), 8);
    ck_assert(!client_suspend_reason(stage->client, ACTIVITY_GPU));
    stage_free(stage);
}

TEST(a_task_too_large_for_a_host_in_use_waits_and_does_not_fail)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = give_many(stage, 1, 1 * GB);
    sense(stage, (struct readings){ .has_input = true });
    ck_assert_int_eq(running(stage, project, 10 * GB), 0);
    sense(stage, (struct readings){ 0 });
    ck_assert_int_eq(running(stage, project, 10 * GB), 1);
    stage_free(stage);
}

TEST(spikes_of_load_suspend_nothing_and_a_minute_of_it_does)
{
    struct stage *stage = stage_new(2, 0);
    give_many(stage, 2, 0);
    sense(stage, (struct readings){ .span = 60, .has_load = true, .load = 1 });
    for (int i = 0; i < 60; i++) /* 40 seconds in every 50 */
        sense(stage, (struct readings){ .has_load = true, .load = i % 5 > 0 });
    ck_assert_int_eq(stage_logged(stage, "Suspending"), 0);
    for (int i = 0; i < 2; i++)
        sense(stage, (struct readings){ .has_load = true, .load = 0.6 });
    ck_assert_int_eq(reason(stage), SUSPEND_CPU_BUSY);
    for (int i = 0; i < 60; i++)
        sense(stage, (struct readings){ .has_load = true, .load = i % 5 == 0 });
    ck_assert_int_eq(stage_logged(stage, "Resuming computation"), 0);
    for (int i = 0; i < 2; i++)
        sense(stage, (struct readings){ .has_load = true, .load = 0.4 });
    ck_assert_int_eq(reason(stage), SUSPEND_NONE);
    stage_free(stage);
}

static const struct {
    struct readings readings;
    enum suspend_reason reason;
} causes[] = {
    { { .on_batteries = true, .charge = 20 }, SUSPEND_NONE },
    { { .on_batteries = true, .charge = 19 }, SUSPEND_BATTERY_LOW },
    { { .has_battery = true, .charge = 3 }, SUSPEND_NONE },
    { { .has_input = true, .sees_input = true }, SUSPEND_IN_USE },
    { { .sees_input = true, .idle = 601 }, SUSPEND_NO_INPUT },
    { { .blind = true, .idle = 601 }, SUSPEND_NONE },
    { { .program = "game" }, SUSPEND_EXCLUSIVE_APP },
};

TEST_LOOP(each_cause_has_its_reason_and_none_holds_in_the_mode_always, COUNT(causes))
{
    struct stage *stage = stage_new(1, 0);
    struct settings *settings = &stage->client->settings;
    settings->prefs.run_on_batteries = true;
    settings->prefs.run_if_user_active = false;
    settings->prefs.suspend_if_no_recent_input = 10;
    strings_add(&settings->options.exclusive_app, "game");
    sense(stage, causes[_i].readings);
    ck_assert_int_eq(reason(stage), causes[_i].reason);
    command_set_mode(stage->client, ACTIVITY_TASKS, MODE_ALWAYS, 0);
    stage_settle(stage);
    ck_assert_int_eq(reason(stage), SUSPEND_NONE);
    stage_free(stage);
}

TEST(a_terminal_that_alone_shows_the_owner_is_looked_at_within_five_seconds)
{
    struct stage *stage = stage_new(2, 0);
    stage->client->settings.prefs.run_if_user_active = false;
    give_many(stage, 2, 0);
    sense(stage, (struct readings){ .needs_polling = true });
    ck_assert_double_lt(client_watchlist(stage->client).period, 5);
    sense(stage, (struct readings){ .needs_polling = true, .has_input = true });
    ck_assert_int_eq(reason(stage), SUSPEND_IN_USE);
    ck_assert_double_eq(client_watchlist(stage->client).period, 10);
    sense(stage, (struct readings){ .sees_input = true });
    ck_assert_double_eq(client_watchlist(stage->client).period, 10);
    stage_free(stage);
}

TEST(only_what_matters_is_watched)
{
    struct stage *stage = stage_new(2, 0);
    struct settings *settings = &stage->client->settings;
    settings->options.no_gpus = true;
    ck_assert_uint_eq(client_watchlist(stage->client).senses, SENSE_POWER);
    give_many(stage, 2, 0);
    ck_assert_double_eq(client_watchlist(stage->client).period, 60);
    settings->prefs.suspend_cpu_usage = settings->prefs.niu_suspend_cpu_usage = 0;
    settings->prefs.ram_max_used_busy_pct = settings->prefs.ram_max_used_idle_pct;
    command_set_mode(stage->client, ACTIVITY_TASKS, MODE_ALWAYS, 0);
    ck_assert_uint_eq(client_watchlist(stage->client).senses, 0);
    stage_free(stage);
}

TEST(a_gpu_that_is_ready_after_a_minute_is_looked_for_within_two_more)
{
    struct stage *stage = stage_new(2, 0);
    ck_assert_double_eq(client_gpu_search_time(stage->client, 0), 60);
    ck_assert_double_eq(client_gpu_search_time(stage->client, 1), 120);
    ck_assert(isinf(client_gpu_search_time(stage->client, 6)));
    stage_free(stage);
}

TEST(a_card_that_failed_a_test_is_tried_for_half_an_hour_though_another_works)
{
    struct stage *stage = stage_new(2, 2);
    ck_assert(isinf(client_gpu_search_time(stage->client, 2)));
    stage->client->machine.devices.items[1].failed_a_test = true;
    ck_assert_double_eq(client_gpu_search_time(stage->client, 5), 32 * 60);
    stage_free(stage);
}

TEST(a_task_restarts_if_a_late_card_takes_the_place_of_its_own)
{
    struct stage *stage = stage_new(2, 1);
    struct task *task =
        stage_give(stage, stage_attach(stage, "alpha", 100), (struct job_spec){ .gpus = 1 });
    struct event found = { .kind = EVENT_MORE_DEVICES, .devices = { 0 } };
    for (int number = 1; number >= 0; number--)
        *ARRAY_ADD(found.devices.items, found.devices.count) = (struct device){
            .type = xstrdup("NVIDIA"), .number = number, .has_cuda = true, .usable = true
        };
    stage_post(stage, found);
    ck_assert_int_eq(task->state, TASK_STOPPING);
    ck_assert_int_eq(stage->client->workload.resources[1].count, 2);
    stage_free(stage);
}
