/* Silent and deadlocked tasks. */
#include "tests/unit/core/stage.h"

static struct stage *stage;

TEST(a_silent_task_lends_its_cpu_and_is_neither_restarted_nor_failed)
{
    struct task *task = stage_with_tasks(&stage, 1, 2, (struct job_spec){ .seconds = 30 });
    stage_wait(stage, 29);
    stage_report(stage, task, (struct progress){ .silence = 29 });
    ck_assert_int_eq(stage_count(task->project, TASK_RUNNING), 1);
    for (int silence = 30; silence < DAY; silence *= 2)
        stage_report(stage, task, (struct progress){ .silence = silence });
    ck_assert_int_eq(stage_count(task->project, TASK_RUNNING), 2);
    ck_assert_int_eq(stage_logged(stage, "idle for an hour"), 1);

    struct task *other = LIST_NEXT(task, struct task, link);
    stage_report(stage, other, (struct progress){ .cpu_time = 1, .checkpoint_cpu_time = 1 });
    stage_report(stage, task, (struct progress){ .is_alive = true });
    ck_assert(task->state == TASK_RUNNING && other->state == TASK_PAUSED);
    ck_assert(!stage_has(stage, SIGNAL, task));
    stage_finish(stage, task);
    ck_assert(task_result_state(task) == RESULT_UPLOADED && other->state == TASK_RUNNING);
    stage_free(stage);
}

TEST(a_borrowed_cpu_is_lent_on_and_only_one_task_runs_when_all_wake)
{
    struct task *task = stage_with_tasks(&stage, 1, 3, (struct job_spec){ .seconds = 30 });
    stage_wait(stage, 30);
    stage_report(stage, task, (struct progress){ .silence = 30 });
    stage_wait(stage, 30);
    struct task *second = LIST_NEXT(task, struct task, link);
    stage_report(stage, second, (struct progress){ .silence = 30 });
    ck_assert_int_eq(stage_count(task->project, TASK_RUNNING), 3);
    stage_report(stage, task, (struct progress){ .is_alive = true });
    stage_report(stage, second, (struct progress){ .is_alive = true });
    ck_assert_int_eq(stage_count(task->project, TASK_RUNNING), 1);
    ck_assert_int_eq(stage_count(task->project, TASK_PAUSED), 2);
    stage_free(stage);
}

TEST(a_task_that_always_deadlocks_is_failed_only_by_its_time_limit)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .seconds = 10 });
    task->workunit.rsc_fpops_bound = 1000 * FLOPS;
    for (int patience = 30; !task->failure; patience *= 2) {
        stage_wait(stage, patience - 1);
        stage_report(stage, task,
                     (struct progress){ .silence = patience - 1, .deadlock = patience - 1 });
        ck_assert_int_eq(task->state, patience < 1000 ? TASK_RUNNING : TASK_STOPPING);
        stage_report(stage, task, (struct progress){ .silence = patience, .deadlock = patience });
        ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail,
                         patience < 1000 ? SIGNAL_QUIT : SIGNAL_ABORT);
        stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    }
    ck_assert_int_eq(stage_logged(stage, "has hung"), 6);
    ck_assert_int_eq(task->exit_status, EXIT_TIME_LIMIT);
    stage_free(stage);
}

static const struct {
    struct job_spec spec;
    bool gpu_idle;
    double patience;
} deadlocks[] = { { { .seconds = 200 }, false, 200 },
                  { { .seconds = DAY }, false, 600 },
                  { { .seconds = 10, .gpus = 1 }, true, 30 },
                  { { .seconds = 10, .gpus = 1 }, false, HOUR } };

TEST_LOOP(patience_follows_the_tasks_length_and_what_can_be_seen, COUNT(deadlocks))
{
    struct task *task = stage_with_tasks(&stage, 1, 1, deadlocks[_i].spec);
    for (int lacking = 1; lacking >= 0; lacking--) {
        double seconds = deadlocks[_i].patience - lacking;
        stage_report(
            stage, task,
            (struct progress){ .silence = seconds,
                               .deadlock = seconds,
                               .gpu_silence = deadlocks[_i].gpu_idle * deadlocks[_i].patience });
        ck_assert_int_eq(task->state, lacking ? TASK_RUNNING : TASK_STOPPING);
    }
    stage_free(stage);
}

TEST(an_hour_of_good_work_restores_the_first_patience)
{
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ .seconds = 10 * DAY });
    for (int hang = 1; hang <= 5; hang++) {
        stage_wait(stage, 2 * HOUR);
        stage_report(stage, task,
                     (struct progress){ .cpu_time = hang, .checkpoint_cpu_time = hang });
        stage_report(stage, task, (struct progress){ .silence = 600, .deadlock = 600 });
        stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    }
    ck_assert_int_eq(stage_logged(stage, "has hung"), 5);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_project_can_be_exempted)
{
    struct task *task = stage_with_tasks(&stage, 1, 2, (struct job_spec){ .seconds = 10 });
    strings_add(&stage->client->settings.unwatched, task->project->url);
    stage_report(stage, task, (struct progress){ .silence = DAY, .deadlock = DAY });
    ck_assert(task->state == TASK_RUNNING && stage_count(task->project, TASK_RUNNING) == 1);
    stage_free(stage);
}
