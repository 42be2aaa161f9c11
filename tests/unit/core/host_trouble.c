/* What is the host's fault costs no task, and no learnt figure outlives its cause. */
#include "tests/unit/core/stage.h"

static struct stage *stage;

#define GB 1e9

static void refuse_starts(int code)
{
    while (stage_has(stage, START, NULL))
        stage_post(stage, (struct event){ .kind = EVENT_EXITED,
                                          .task = stage_take(stage, START, NULL).subject,
                                          .error = error_of(code, "why") });
}

static void sense_load(double load)
{
    for (int i = 0; i < 3; i++)
        stage_post(stage,
                   (struct event){ .kind = EVENT_READINGS,
                                   .readings = { .span = 20, .has_load = true, .load = load } });
}

/* Returns whether the project was asked for work within so many seconds. */
static bool is_asked_within(struct project *project, int seconds)
{
    for (; seconds >= 0; seconds -= 10) {
        if (stage_has(stage, CALL_SCHEDULER, project) && order_resources(&project->contact.order))
            return true;
        if (stage_has(stage, CALL_SCHEDULER, project))
            stage_reply(stage, project, NULL);
        stage_wait(stage, 10);
    }
    return false;
}

TEST_LOOP(tasks_wait_out_a_host_that_starts_none_with_one_notice, 3)
{
    static const int codes[] = { ERR_SHORTAGE, ERR_WRITE, ERR_OPEN };
    struct project *project = stage_with_tasks(&stage, 4, 56, (struct job_spec){ 0 })->project;
    for (int seconds = 0; seconds < 2000; seconds++) {
        refuse_starts(codes[_i]);
        stage_wait(stage, 1);
    }
    ck_assert_int_eq(project->jobs_failed, 0);
    ck_assert_uint_le(stage->client->slot_count, 8);
    ck_assert_uint_eq(index_count(&stage->log.notices.all), 1);
    ck_assert_int_eq(stage_logged(stage, "why"), 1);
    stage_wait(stage, 60);
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 4);
    stage_report(stage, LIST_FIRST(&stage->client->slotted, struct task, link),
                 (struct progress){ .cpu_time = 1 });
    ck_assert_uint_eq(index_count(&stage->log.notices.all), 0);
    stage_free(stage);
}

TEST(a_program_that_the_kernel_cannot_run_fails_its_task)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ 0 });
    refuse_starts(ERR_EXEC);
    ck_assert_int_eq(task->exit_status, ERR_TASK_START);
    ck_assert_str_eq(task->message, "couldn't start app: why");
    stage_free(stage);
}

TEST(an_app_that_fails_for_lack_of_processes_goes_on_from_its_checkpoint)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ 0 });
    stage_wait(stage, 100);
    stage_report(stage, task, (struct progress){ .cpu_time = 100, .checkpoint_cpu_time = 100 });
    for (int tries = 0; tries < 50; tries++) {
        stage_exit(stage, task, (struct ending){ .code = 1, .host_trouble = ERR_SHORTAGE });
        stage_wait(stage, 60);
    }
    ck_assert(task->state == TASK_RUNNING && task->checkpoint.cpu_time == 100);
    stage_free(stage);
}

TEST(a_task_that_fails_on_a_checkpoint_that_a_kill_tore_starts_over)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .gpus = 1 });
    command_set_mode(stage->client, ACTIVITY_TASKS, MODE_NEVER, 10);
    stage_settle(stage);
    stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    stage_wait(stage, 10);
    stage_exit(stage, task, (struct ending){ .code = 1 });
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_exit(stage, task, (struct ending){ .code = 1 });
    ck_assert_int_eq(task->exit_status, 1);
    stage_free(stage);
}

TEST_LOOP(the_load_of_other_programs_pauses_tasks_in_memory, 2)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .gpus = _i });
    stage_wait(stage, 100);
    stage_report(stage, task, (struct progress){ .cpu_time = 100, .checkpoint_cpu_time = 100 });
    sense_load(1);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_PAUSE);
    sense_load(0);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_RESUME);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_paused_task_counts_against_the_memory_limit_and_keeps_its_unsaved_work)
{
    struct task *first =
        stage_with_tasks(&stage, 1, 2, (struct job_spec){ .seconds = DAY, .memory = 9 * GB });
    stage_wait(stage, HOUR / 2);
    stage_report(stage, first, (struct progress){ .memory = 9 * GB });
    command_suspend_task(stage->client, first, true);
    stage_wait(stage, 60);
    ck_assert(first->state == TASK_PAUSED && stage_count(first->project, TASK_RUNNING) == 0);

    stage->client->settings.prefs.leave_apps_in_memory = true;
    stage_report(stage, first,
                 (struct progress){ .cpu_time = 1, .checkpoint_cpu_time = 1, .memory = 9 * GB });
    ck_assert(first->state == TASK_STOPPING && stage_count(first->project, TASK_RUNNING) == 0);
    stage_exit(stage, first, (struct ending){ 0 });
    ck_assert_int_eq(stage_count(first->project, TASK_RUNNING), 1);
    stage_free(stage);
}

TEST(a_project_whose_only_task_outgrew_the_memory_is_asked_again)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .seconds = 2 * DAY });
    struct project *project = task->project;
    stage_report(stage, task, (struct progress){ .memory = 15 * GB });
    stage_exit(stage, task, (struct ending){ .code = 194 });
    ck_assert_int_eq(task->exit_status, EXIT_MEMORY_LIMIT);
    ck_assert(is_asked_within(project, 300));
    stage_free(stage);
}

TEST(a_task_that_declares_more_memory_than_the_host_has_gets_a_notice_and_stops_no_fetch)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .memory = GB });
    struct task *oversized =
        stage_give(stage, task->project, (struct job_spec){ .memory = 40 * GB });
    stage_finish(stage, task);
    ck_assert_int_eq(stage_logged(stage, "it needs 38147 MB of memory"), 1);
    ck_assert(is_asked_within(oversized->project, 1000) && !oversized->failure);
    stage_free(stage);
}

TEST(one_large_task_is_forgotten_after_a_few_small_ones)
{
    struct task *task = stage_with_tasks(&stage, 4, 1, (struct job_spec){ .memory = 1.5 * GB });
    struct project *project = task->project;
    stage_report(stage, task, (struct progress){ .memory = 12 * GB }); /* of 14.4 */
    stage_finish(stage, task);
    for (int i = 0; i < 20; i++)
        stage_give(stage, project, (struct job_spec){ .memory = 1.5 * GB });
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 1);
    for (int small = 0; small < 5; small++) {
        task = LIST_FIRST(&stage->client->slotted, struct task, link);
        stage_report(stage, task, (struct progress){ .memory = 0.5 * GB });
        stage_finish(stage, task);
    }
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 4);
    stage_free(stage);
}

TEST_LOOP(a_deadline_passes_only_by_a_clock_that_a_server_agrees_with, 2)
{
    struct task *task = stage_with_tasks(&stage, 1, 2, (struct job_spec){ .deadline = 7 * DAY });
    struct project *project = task->project;
    client_note_clock_step(stage->client, 30 * DAY);
    command_update(stage->client, project);
    stage_wait(stage, 10);
    ck_assert_int_eq(stage_logged(stage, "is dropped"), 0);
    struct reply *reply = reply_new(project);
    reply->server_time = client_wall_now(stage->client) - (_i ? 0 : 30 * DAY);
    stage_reply(stage, project, reply);
    ck_assert_int_eq(stage_logged(stage, "is dropped"), _i);
    stage_free(stage);
}

TEST(a_step_of_the_clock_does_not_change_how_long_a_version_has_waited_for_its_turn)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ 0 });
    stage_wait(stage, 100);
    client_note_clock_step(stage->client, -DAY);
    ck_assert_double_eq(stage->client->now - task->job.queue->learnt.turned_at, 100);
    stage_free(stage);
}

TEST(a_task_that_arrives_for_a_card_that_is_barred_for_now_waits_for_it)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .gpus = 1 });
    *ARRAY_ADD(stage->client->settings.overrides.exclusions,
               stage->client->settings.overrides.exclusion_count) =
        (struct gpu_exclusion){ .url = xstrdup(task->project->url), .device_num = -1 };
    ck_assert_int_eq(stage_give(stage, task->project, (struct job_spec){ .gpus = 1 })->failure, 0);
    stage_free(stage);
}

TEST(small_tasks_are_buffered_though_lasting_files_take_most_of_the_disk_allowance)
{
    struct stage *stage;
    struct project *project = stage_with_tasks(&stage, 1, 1, (struct job_spec){ 0 })->project;
    stage->client->settings.prefs.disk_max_used_gb = 10;
    project->disk_bytes = 0.8 * client_disk_allowed(stage->client);
    project->sched.job_bytes = 1e6;
    stage_settle(stage);
    const struct workload *workload = &stage->client->workload;
    ck_assert_double_eq_tol(workload->disk_reserve / workload->disk_free, 0.25, 0.001);
    stage_free(stage);
}

TEST(a_failed_request_is_no_long_outage_because_the_user_then_suspends_the_project)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    project->sched.contact_failing = true;
    command_suspend_project(stage->client, project, true);
    stage_wait(stage, 2 * DAY);
    ck_assert_double_eq(absence_cover(&project->sched.outage), 0);
    stage_free(stage);
}
