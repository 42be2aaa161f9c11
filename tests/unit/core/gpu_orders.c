/* Unlike cards in one host. */
#include "tests/unit/core/stage.h"

/* The second card has a quarter of the speed and of the memory. */
static struct stage *unlike_host(void)
{
    struct stage *stage = stage_new(4, 2);
    struct device *cards = stage->client->machine.devices.items;
    cards[0].memory = 16e9;
    cards[1].memory = 4e9;
    cards[1].peak_flops /= 4;
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_AUTO, 0);
    return stage;
}

static struct task *task_on(const struct stage *stage, int device)
{
    LIST_EACH (task, &stage->client->slotted, struct task, link)
        if (task->job.running && task->job.devices == device_bit(device))
            return task;
    return NULL;
}

static void give(struct stage *stage, int count, double gpu_ram)
{
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < count; i++)
        stage_offer(stage, reply, (struct job_spec){ .gpus = 1, .seconds = 1000 });
    for (size_t i = 0; i < reply->version_count; i++)
        reply->versions[i]->gpu_ram = gpu_ram;
    stage_reply(stage, project, reply);
}

TEST(each_card_has_its_own_speed_in_estimates_and_in_the_rr_sim)
{
    struct stage *stage = unlike_host();
    give(stage, 10, 0);
    struct task *slow = task_on(stage, 1);
    ck_assert_double_eq_tol(estimate_remaining(&task_on(stage, 0)->job, START_TIME), 1000, 1);
    ck_assert_double_eq_tol(estimate_remaining(&slow->job, START_TIME), 4000, 1);
    /* Eight on the one card and two on the other. */
    ck_assert_double_eq_tol(stage->client->workload.rr_sim.resources[1].saturated, 8000, 1);
    stage_wait(stage, 4000);
    stage_finish(stage, slow);
    ck_assert_double_eq_tol(estimate_correction(task_on(stage, 0)->job.queue), 1, 0.01);
    stage_free(stage);
}

TEST(a_task_stays_off_a_weaker_card_that_cannot_hold_it)
{
    struct stage *stage = unlike_host();
    give(stage, 2, 6e9);
    ck_assert(task_on(stage, 0) && !task_on(stage, 1));
    stage_free(stage);
}

/* Neither task has a checkpoint. */
TEST_LOOP(a_task_that_loses_its_card_does_not_push_another_off, 2)
{
    struct stage *stage = stage_new(4, 2);
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_AUTO, 0);
    give(stage, 2, 0);
    struct task *other = task_on(stage, 1 - _i);
    command_set_card(stage->client, &stage->client->machine.devices.items[_i],
                     (struct card_terms){ .suspended = true });
    stage_settle(stage);
    ck_assert(other->state == TASK_RUNNING && task_on(stage, 1 - _i) == other);
    stage_free(stage);
}

TEST(an_urgent_task_costs_only_one_running_task_its_place)
{
    struct stage *stage = stage_new(4, 2);
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_AUTO, 0);
    give(stage, 2, 0);
    struct task *first = task_on(stage, 0), *second = task_on(stage, 1);
    struct task *urgent =
        stage_give(stage, stage_attach(stage, "beta", 100),
                   (struct job_spec){ .gpus = 1, .seconds = 100, .deadline = 500 });
    stage_wait(stage, 1);
    ck_assert(urgent->job.critical && urgent->job.assigned);
    ck_assert_int_eq((first->state == TASK_RUNNING && task_on(stage, 0) == first) +
                         (second->state == TASK_RUNNING && task_on(stage, 1) == second),
                     1);
    stage_free(stage);
}

TEST(an_urgent_task_takes_the_room_that_a_card_has_left)
{
    struct stage *stage = stage_new(4, 2);
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_AUTO, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < 3; i++)
        stage_offer(stage, reply, (struct job_spec){ .gpus = 0.5 });
    stage_reply(stage, project, reply);
    struct task *urgent =
        stage_give(stage, stage_attach(stage, "beta", 100),
                   (struct job_spec){ .gpus = 0.5, .seconds = 100, .deadline = 500 });
    ck_assert(urgent->job.critical);
    LIST_EACH (task, &stage->client->slotted, struct task, link)
        ck_assert_int_eq(task->state, TASK_RUNNING);
    ck_assert_int_eq(stage->client->slotted.count, 4);
    stage_free(stage);
}
