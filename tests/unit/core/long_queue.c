/* With thousands of tasks, what happens to one must not make the client go through them all. */
#include "tests/unit/core/stage.h"

static struct project *attach_with_long_queue(struct stage *stage)
{
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < 2000; i++)
        stage_offer(stage, reply, (struct job_spec){ .deadline = 1000 * DAY });
    stage_reply(stage, project, reply);
    stage_wait(stage, 10);
    return project;
}

TEST(a_task_that_hands_over_early_and_succeeds_needs_no_new_rr_sim)
{
    struct stage *stage = stage_new(1, 0);
    attach_with_long_queue(stage);
    struct task *task = LIST_FIRST(&stage->client->slotted, struct task, link);
    double made = stage->client->workload.rr_sim.at;
    stage_post(stage, (struct event){ .kind = EVENT_ENDING, .task = task, .is_ending = true });
    stage_wait(stage, 2);
    stage_finish(stage, task);
    stage_wait(stage, 2);
    ck_assert_int_eq(task->state, TASK_REPORTABLE);
    ck_assert(task->state != TASK_EXITING);
    ck_assert_double_eq(stage->client->workload.rr_sim.at, made);
    stage_free(stage);
}

TEST(changes_in_quick_succession_share_a_rr_sim_but_take_effect_at_once)
{
    struct stage *stage = stage_new(1, 0);
    const struct rr_sim *rr_sim = &stage->client->workload.rr_sim;
    struct project *project = attach_with_long_queue(stage);
    int count = 0;
    double made = stage->client->now;
    INDEX_EACH (task, &project->tasks, struct task) {
        if (++count > 20)
            break;
        ck_assert_int_eq(task->state, TASK_RUNNING);
        command_suspend_task(stage->client, task, true);
        stage_settle(stage);
        stage_wait(stage, 0.001);
        ck_assert_double_eq(rr_sim->at, made);
    }
    stage_wait(stage, 1);
    ck_assert_uint_eq(rr_sim->jobs, 1980);
    stage_free(stage);
}
