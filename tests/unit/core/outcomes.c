/* What the end of a process or a limit means for its task. */
#include "tests/unit/core/stage.h"

static struct stage *stage;
static struct project *project;

static struct task *running_task(struct job_spec spec)
{
    stage = stage_new(1, spec.gpus > 0);
    project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, spec);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    return task;
}

static const struct {
    const char *name;
    struct ending ending;
    enum result_state state;
    int status;
    const char *message;
} endings[] = {
    { "success", { .finished = true }, RESULT_UPLOADED },
    { "killed after its finish file", { ENDED_INTERRUPTED, .finished = true }, RESULT_UPLOADED },
    { "crashed after its finish file", { ENDED_CRASHED, 11, .finished = true }, RESULT_UPLOADED },
    { "an error",
      { .code = 3 },
      RESULT_COMPUTE_ERROR,
      3,
      "process exited with code 3 (0x3, -253)" },
    { "a negative status",
      { .code = 148, .finished = true, .finish_status = -108 },
      RESULT_COMPUTE_ERROR,
      148,
      "process exited with code 148 (0x94, -108)" },
    { "a crash", { ENDED_CRASHED, 10 }, RESULT_COMPUTE_ERROR, 10, "process got signal 10" },
    { "exit 0 with no finish file", { 0 }, RESULT_DOWNLOADED },
    { "killed from outside", { ENDED_INTERRUPTED }, RESULT_DOWNLOADED },
    { "a temporary exit, whatever its code", { .code = 1, .postponed = true }, RESULT_DOWNLOADED },
};

TEST_LOOP(each_ending_has_its_outcome, COUNT(endings))
{
    struct task *task = running_task((struct job_spec){ 0 });
    stage_exit(stage, task, endings[_i].ending);
    ck_assert_msg(task_result_state(task) == endings[_i].state, "%s", endings[_i].name);
    ck_assert_int_eq(task->exit_status, endings[_i].status);
    ck_assert_pstr_eq(task->message, endings[_i].message);
    stage_free(stage);
}

TEST(a_temporary_exit_frees_the_core_until_its_delay_is_over)
{
    struct task *task = running_task((struct job_spec){ 0 });
    stage_exit(stage, task,
               (struct ending){ .postponed = true, .delay = 600, .reason = "no GPU memory" });
    stage_wait(stage, 599);
    ck_assert_int_eq(task->state, TASK_READY);
    ck_assert_str_eq(task->deferral, "no GPU memory");
    stage_wait(stage, 1);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_task_that_keeps_exiting_without_a_checkpoint_fails)
{
    struct task *task = running_task((struct job_spec){ 0 });
    for (int exits = 1; exits <= 151; exits++) {
        ck_assert_int_eq(task->state, TASK_RUNNING);
        stage_exit(stage, task, (struct ending){ 0 });
        stage_wait(stage, 200);
        if (exits == 50)
            stage_report(stage, task, (struct progress){ .cpu_time = 1, .checkpoint_cpu_time = 1 });
    }
    ck_assert_int_eq(task->exit_status, ERR_TOO_MANY_EXITS);
    stage_free(stage);
}

TEST(a_restart_falls_back_to_the_checkpoint)
{
    struct task *task = running_task((struct job_spec){ 0 });
    stage_wait(stage, 100);
    stage_report(
        stage, task,
        (struct progress){ .cpu_time = 90, .checkpoint_cpu_time = 89, .fraction = 0.25, .age = 5 });
    stage_wait(stage, 50);
    stage_report(stage, task,
                 (struct progress){ .cpu_time = 140, .checkpoint_cpu_time = 89, .fraction = 0.5 });
    stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    ck_assert(task->job.elapsed == 95 && task->cpu_time == 89 && task->job.fraction == 0.25);
    stage_wait(stage, 10);
    stage_exit(stage, task, (struct ending){ .finished = true, .cpu_time = 9 });
    ck_assert(task->job.elapsed == 105 && task->cpu_time == 98);
    stage_free(stage);
}

TEST_LOOP(a_limit_aborts_the_task_and_its_cause_stands, 3)
{
    static const int statuses[] = { EXIT_TIME_LIMIT, EXIT_DISK_LIMIT, EXIT_MEMORY_LIMIT };
    struct task *task = running_task((struct job_spec){ 0 });
    task->workunit.rsc_fpops_bound = 500 * FLOPS;
    task->workunit.rsc_disk_bound = 1e6;
    stage_wait(stage, 499);
    stage_report(stage, task, (struct progress){ .disk = 1e6, .memory = 1e9 });
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_wait(stage, _i == 0 ? 2 : 0);
    stage_report(stage, task,
                 (struct progress){ .disk = _i == 1 ? 2e6 : 0, .memory = _i == 2 ? 15e9 : 0 });
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_ABORT);
    stage_exit(stage, task, (struct ending){ .code = 194 });
    ck_assert_int_eq(task_result_state(task), RESULT_COMPUTE_ERROR);
    ck_assert_int_eq(task->exit_status, statuses[_i]);
    stage_free(stage);
}

TEST_LOOP(a_missing_or_oversized_output_is_an_error_with_status_zero, 2)
{
    struct task *task = running_task((struct job_spec){ .has_output = true });
    task->outputs.items[0].file->max_nbytes = 10;
    stage->manual[COLLECT] = true;
    stage_finish(stage, task);
    stage_take(stage, COLLECT, task);
    struct output *output = NEW(struct output);
    output->size = _i ? 11 : -1;
    stage_post(stage,
               (struct event){ .kind = EVENT_COLLECTED, .task = task, .outputs = { output } });
    ck_assert(task_result_state(task) == RESULT_COMPUTE_ERROR && task->exit_status == 0);
    assert_contains(task->message, _i ? "error -131" : "error -161");
    ck_assert(!task->outputs.items[0].file->uploaded);
    stage_free(stage);
}

static struct task *first_running(void)
{
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->state == TASK_RUNNING)
            return task;
    return NULL;
}

TEST(an_app_that_keeps_failing_is_paused_before_it_burns_the_queue)
{
    running_task((struct job_spec){ 0 });
    for (int i = 0; i < 19; i++)
        stage_give(stage, project, (struct job_spec){ 0 });
    for (struct task *task; (task = first_running());)
        stage_exit(stage, task, (struct ending){ .code = 1 });
    ck_assert_int_eq(project->jobs_failed, 5);
    ck_assert_int_eq(stage_logged(stage, "keeps failing"), 1);
    ck_assert_int_eq(stage_logged(stage, "grant them to this project"), 1);
    stage_wait(stage, 120);
    stage_finish(stage, first_running());
    ck_assert_int_eq(project->sched.rsc[CPU].deferred, 0);
    ck_assert_ptr_nonnull(first_running());
    stage_free(stage);
}

static struct event disk_fault(enum event_kind kind, struct task *task)
{
    return (
        struct event){ .kind = kind, .task = task, .error = error_of(ERR_DISK, "No space left") };
}

TEST(a_full_disk_pauses_work_with_one_notice_and_costs_no_task)
{
    struct task *task = running_task((struct job_spec){ 0 });
    stage_post(stage, disk_fault(EVENT_DISK_FAULT, NULL));
    stage_post(stage, disk_fault(EVENT_DISK_FAULT, NULL));
    ck_assert_int_eq(task->state, TASK_PAUSED);
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_TASKS), SUSPEND_DISK);
    ck_assert_int_eq(stage_logged(stage, "No space left"), 1);
    stage_post(stage, (struct event){ .kind = EVENT_DISK_READY });
    ck_assert_int_eq(task->state, TASK_RUNNING);

    stage->manual[STAGE] = true;
    stage_exit(stage, task, (struct ending){ .code = 3, .finished = true, .finish_status = 3 });
    ck_assert_int_eq(task->failure, 0);
    ck_assert(stage_take(stage, STAGE, task).detail); /* from the beginning */
    stage_post(stage, disk_fault(EVENT_STAGED, task));
    ck_assert_int_eq(task->state, TASK_READY);
    stage_post(stage, (struct event){ .kind = EVENT_DISK_READY });
    stage_grant(stage, STAGE, task);
    stage_exit(stage, task, (struct ending){ .code = 3 }); /* this time the disk is not to blame */
    ck_assert_int_eq(task->exit_status, 3);
    stage_free(stage);
}

TEST(a_task_that_is_paused_by_the_disk_it_has_filled_is_ended)
{
    struct task *task = running_task((struct job_spec){ 0 });
    task->workunit.rsc_disk_bound = 1e6;
    stage_post(stage, disk_fault(EVENT_DISK_FAULT, NULL));
    ck_assert_int_eq(task->state, TASK_PAUSED);
    stage_report(stage, task, (struct progress){ .disk = 1e9 });
    ck_assert_int_eq(task->exit_status, EXIT_DISK_LIMIT);
    stage_free(stage);
}

TEST(outputs_that_cannot_be_saved_are_collected_again)
{
    struct task *task = running_task((struct job_spec){ .has_output = true });
    stage->manual[COLLECT] = true;
    stage_finish(stage, task);
    stage_take(stage, COLLECT, task);
    stage_post(stage, disk_fault(EVENT_COLLECTED, task));
    ck_assert_int_eq(task->slot, 0);
    stage_wait(stage, 5);
    stage_grant(stage, COLLECT, task);
    ck_assert_int_eq(task_result_state(task), RESULT_UPLOADED);
    stage_free(stage);
}

TEST(the_brake_holds_after_five_however_many_cpus_there_are)
{
    stage = stage_new(4, 0);
    project = stage_attach(stage, "alpha", 100);
    for (int i = 0; i < 12; i++)
        stage_give(stage, project, (struct job_spec){ 0 });
    for (struct task *task; (task = first_running());)
        stage_exit(stage, task, (struct ending){ .code = 1 });
    ck_assert_int_eq(project->jobs_failed, 5);
    stage_free(stage);
}

TEST(one_failure_idles_no_cpu_once_the_other_tasks_have_proved_sound)
{
    stage = stage_new(8, 0);
    project = stage_attach(stage, "alpha", 100);
    for (int i = 0; i < 12; i++)
        stage_give(stage, project, (struct job_spec){ 0 });
    stage_exit(stage, first_running(), (struct ending){ .code = 1 });
    stage_wait(stage, 60);
    ck_assert_uint_eq(stage->client->slotted.count, 8);
    stage_free(stage);
}

TEST_LOOP(time_in_which_a_task_could_not_run_does_not_count_against_its_limit, 2)
{
    struct task *task = running_task((struct job_spec){ 0 });
    task->workunit.rsc_fpops_bound = 130 * FLOPS;
    stage_wait(stage, 170);
    stage_report(stage, task,
                 (struct progress){ .stopped = _i ? 0 : 150, .cpu_wait = _i ? 150 : 0 });
    stage_finish(stage, task);
    ck_assert_int_eq(task_result_state(task), RESULT_UPLOADED);
    ck_assert_double_eq(task->job.elapsed, _i ? 170 : 20);
    stage_free(stage);
}

TEST(an_app_that_is_killed_from_outside_never_fails_for_it)
{
    struct task *task = running_task((struct job_spec){ 0 });
    for (int kills = 0; kills < 300; kills++) {
        stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
        stage_wait(stage, 600);
    }
    stage_finish(stage, task);
    ck_assert_int_eq(task_result_state(task), RESULT_UPLOADED);
    stage_free(stage);
}

TEST(an_abort_cuts_short_the_time_that_an_app_has_to_quit)
{
    struct task *task = running_task((struct job_spec){ .gpus = 1 });
    command_suspend_task(stage->client, task, true);
    stage_settle(stage);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    command_abort_task(stage->client, task);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_ABORT);
    stage_free(stage);
}
