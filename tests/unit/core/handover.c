/* The next task gets a core as soon as the last is known to be done, if the two can share the rest.
 */
#include "tests/unit/core/stage.h"

static struct stage *stage;
static struct task *first, *second;

static void queue_two(struct job_spec spec)
{
    stage = stage_new(1, spec.gpus > 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    first = stage_give(stage, project, spec);
    second = stage_give(stage, project, spec);
    ck_assert_int_eq(second->state, TASK_READY);
}

static void say_ending(bool ending)
{
    stage_post(stage, (struct event){ .kind = EVENT_ENDING, .task = first, .is_ending = ending });
}

TEST(the_core_is_handed_over_but_the_result_is_final_only_at_the_exit)
{
    queue_two((struct job_spec){ 0 });
    say_ending(true);
    ck_assert(first->state == TASK_EXITING && second->state == TASK_RUNNING);
    ck_assert(!stage_has(stage, SIGNAL, NULL));
    stage_exit(stage, first, (struct ending){ .code = 5 });
    ck_assert_int_eq(first->exit_status, 5);
    stage_free(stage);
}

TEST(a_false_sign_restores_the_limit_at_once)
{
    queue_two((struct job_spec){ 0 });
    say_ending(true);
    say_ending(false);
    ck_assert(first->state == TASK_RUNNING && second->state == TASK_PAUSED);
    ck_assert_int_eq(stage_take(stage, SIGNAL, NULL).detail, SIGNAL_PAUSE);
    stage_free(stage);
}

TEST(memory_that_the_two_cannot_share_is_not_handed_over)
{
    queue_two((struct job_spec){ .memory = 10e9 });
    say_ending(true);
    ck_assert_int_eq(second->state, TASK_READY);
    stage_finish(stage, first);
    ck_assert_int_eq(second->state, TASK_RUNNING);
    stage_free(stage);
}

static const struct {
    double gpu_ram;
    bool exclusive, shared;
} cards[] = {
    { 1e9, false, true }, { 3e9, false, false }, { 0, false, false }, { 1e9, true, false }
};

TEST_LOOP(a_gpu_is_handed_over_only_if_both_surely_fit, COUNT(cards))
{
    queue_two((struct job_spec){ .gpus = 1 });
    stage->client->machine.devices.items[0].free_memory = 8e9;
    stage->client->machine.devices.items[0].cuda.exclusive = cards[_i].exclusive;
    first->version->gpu_ram = cards[_i].gpu_ram;
    say_ending(true);
    ck_assert_int_eq(second->state, cards[_i].shared ? TASK_RUNNING : TASK_READY);
    stage_finish(stage, first);
    ck_assert_int_eq(second->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(the_next_tasks_copies_are_made_while_the_last_still_runs)
{
    queue_two((struct job_spec){ .input = "big" });
    struct task *third = stage_give(stage, first->project, (struct job_spec){ .input = "big" });
    second->workunit.inputs.items[0].copy_file = third->workunit.inputs.items[0].copy_file = true;
    stage->client->replan = true;
    stage_settle(stage);
    ck_assert(second->state == TASK_READY && second->slot == 1 && third->slot == NO_SLOT);
    ck_assert(task_has_begun(first) && !task_has_begun(second));
    stage_finish(stage, first);
    ck_assert(second->state == TASK_RUNNING && third->slot != NO_SLOT);
    stage_free(stage);
}

TEST(a_gpu_that_is_seen_to_be_vacant_is_handed_over_whatever_the_apps_state)
{
    queue_two((struct job_spec){ .gpus = 1 });
    say_ending(true);
    ck_assert_int_eq(second->state, TASK_READY);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                      .task = first,
                                      .progress = { .gpu_vacant = true } });
    ck_assert_int_eq(second->state, TASK_RUNNING);
    stage_free(stage);
}
