/* The throttle, and the limits on heat and power against a model of the hardware. */
#include <math.h>

#include "tests/unit/core/stage.h"

#define STEP 0.1
#define AMBIENT 35.0

static struct stage *busy_host(int cpus, int gpus)
{
    struct stage *stage = stage_new(cpus, gpus);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < (gpus ? gpus : cpus); i++)
        stage_offer(stage, reply, (struct job_spec){ .seconds = DAY, .gpus = gpus > 0 });
    stage_reply(stage, project, reply);
    return stage;
}

/* The tasks that compute in the next step. One that is told to resume does so when the turn ends.
 */
static int step(struct stage *stage)
{
    static int computing;
    stage_wait(stage, STEP);
    while (stage_has(stage, SIGNAL, NULL))
        stage_take(stage, SIGNAL, NULL);
    if (stage->client->throttle.between_turns)
        return computing;
    computing = 0;
    LIST_EACH (task, &stage->client->slotted, struct task, link)
        computing += task->state == TASK_RUNNING;
    return computing;
}

TEST_LOOP(a_cpu_limit_keeps_the_load_level_and_treats_tasks_alike, 4)
{
    const double part = (double[]){ 0.1, 0.5, 0.7, 0.95 }[_i];
    struct stage *stage = busy_host(8, 0);
    stage->client->settings.prefs.niu_cpu_usage_limit = 100 * part;
    stage_settle(stage);
    stage_wait(stage, 1);
    for (int i = 0; i < 4000; i++)
        ck_assert_double_lt(fabs(step(stage) - 8 * part), 1);
    LIST_EACH (task, &stage->client->slotted, struct task, link)
        ck_assert_double_eq_tol(job_elapsed(&task->job, stage->client->now), 400 * part, 5);
    stage_free(stage);
}

static struct task *limit_one_task(struct stage *stage, double percent)
{
    stage->client->throttle.can_cap = true;
    stage->client->settings.prefs.niu_cpu_usage_limit = percent;
    stage_settle(stage);
    return LIST_FIRST(&stage->client->slotted, struct task, link);
}

TEST(a_capped_task_is_never_paused_and_its_clock_runs_at_its_part)
{
    struct stage *stage = busy_host(1, 0);
    stage_wait(stage, 100);
    struct task *task = limit_one_task(stage, 30);
    ck_assert_int_eq(stage_take(stage, CAP, task).detail, 30);
    ck_assert_double_gt(stage->due - stage->client->now, 2);
    stage_wait(stage, 100);
    ck_assert_double_eq_tol(job_elapsed(&task->job, stage->client->now), 130, 1e-3);
    limit_one_task(stage, 100);
    ck_assert_int_eq(stage_take(stage, CAP, task).detail, 0);
    stage_wait(stage, 100);
    ck_assert_double_eq_tol(job_elapsed(&task->job, stage->client->now), 230, 1e-3);
    ck_assert(!stage_has(stage, SIGNAL, NULL) && !stage_has(stage, CAP, NULL));
    stage_free(stage);
}

TEST(a_cap_grows_with_the_tasks_cpus_and_is_lifted_for_its_quit)
{
    struct stage *stage = stage_new(4, 0);
    stage_give(stage, stage_attach(stage, "alpha", 100), (struct job_spec){ .cpus = 4 });
    struct task *task = limit_one_task(stage, 50);
    ck_assert_int_eq(stage_take(stage, CAP, task).detail, 200);
    command_quit(stage->client);
    stage_settle(stage);
    ck_assert_int_eq(stage_take(stage, CAP, task).detail, 0);
    stage_free(stage);
}

TEST_LOOP(tasks_take_turns_where_a_cap_fails_or_would_be_too_small, 2)
{
    struct stage *stage = busy_host(1, 0);
    struct task *task = limit_one_task(stage, _i ? 1 : 10);
    if (!_i)
        stage_post(stage,
                   (struct event){ .kind = EVENT_CAP_FAILED, .error = error_of(ERR_WRITE, "no") });
    stage_wait(stage, 1);
    ck_assert(task->state == TASK_RESTING && task->job.withheld == 0);
    ck_assert_int_eq(stage_logged(stage, "cannot be capped: no"), !_i);
    stage_free(stage);
}

TEST(a_task_that_follows_a_resting_one_takes_over_its_rest)
{
    struct stage *stage = busy_host(1, 0);
    struct task *first = LIST_FIRST(&stage->client->slotted, struct task, link);
    struct task *second = stage_give(stage, first->project, (struct job_spec){ 0 });
    stage->client->settings.prefs.niu_cpu_usage_limit = 10;
    stage_settle(stage);
    stage_wait(stage, 1);
    ck_assert(first->state == TASK_RESTING);
    stage_finish(stage, first);
    ck_assert(second->state == TASK_RESTING);
    stage_free(stage);
}

/* A heat sink that warms slowly, a die on it that warms at once, and a sensor that lags. */
static const struct {
    int cpus;
    double sink_rise, sink_lag, die_rise, sensor_lag, limit;
} models[] = {
    { 8, 60, 60, 0, 5, 70 },     { 16, 35, 120, 25, 2, 75 }, { 4, 55, 30, 5, 10, 60 },
    { 32, 50, 300, 10, 20, 80 }, { 2, 50, 90, 0, 3, 65 },
};

TEST_LOOP(the_temperature_settles_at_the_limit_and_the_work_that_it_allows_is_done, COUNT(models))
{
    enum { SETTLING = 12000, MEASURED = 6000 };
    struct stage *stage = busy_host(models[_i].cpus, 0);
    double limit = stage->client->settings.own.max_cpu_temperature = models[_i].limit;
    double sink = AMBIENT, sensed = AMBIENT, work = 0, worst = 0;
    for (int i = 0; i < SETTLING + MEASURED; i++) {
        double load = (double)step(stage) / models[_i].cpus;
        sink += (AMBIENT + models[_i].sink_rise * load - sink) * STEP / models[_i].sink_lag;
        sensed += (sink + models[_i].die_rise * load - sensed) * STEP / models[_i].sensor_lag;
        if (i % 20 == 7)
            stage_post(stage, (struct event){
                                  .kind = EVENT_READINGS,
                                  .readings = { .span = 2, .cpu_temperature = round(sensed) } });
        work += i >= SETTLING ? load / MEASURED : 0;
        worst = i >= SETTLING ? fmax(worst, fabs(sensed - limit)) : 0;
    }
    ck_assert_double_le(worst, 2);
    ck_assert_double_ge(work,
                        0.97 * (limit - AMBIENT) / (models[_i].sink_rise + models[_i].die_rise));
    stage_free(stage);
}

TEST_LOOP(a_cards_mean_power_is_the_limit, 3)
{
    enum { SETTLING = 600, MEASURED = 3000 };
    struct stage *stage = busy_host(2, 1);
    double limit = stage->client->settings.own.max_gpu_watts = (double[]){ 150, 300, 500 }[_i];
    double mean = 0, recent = 0;
    for (int i = 0; i < SETTLING + MEASURED; i++) {
        double watts = 70 + 530 * step(stage);
        recent += watts / 20;
        mean += i >= SETTLING ? watts / MEASURED : 0;
        if (i % 20 == 7) {
            stage_post(stage,
                       (struct event){
                           .kind = EVENT_READINGS,
                           .readings = { .span = 2, .cards = { { .watts = (float)recent } } } });
            recent = 0;
        }
    }
    ck_assert_double_eq_tol(mean, limit, 0.03 * limit);
    stage_free(stage);
}

TEST(a_limit_whose_sensor_fails_lapses_with_one_notice)
{
    struct stage *stage = busy_host(2, 0);
    stage->client->settings.own.max_cpu_temperature = 60;
    for (int i = 0; i < 30; i++) {
        struct readings readings = { .span = 2, .cpu_temperature = i ? 0 : 90 };
        stage_post(stage, (struct event){ .kind = EVENT_READINGS, .readings = readings });
        ck_assert_int_eq(
            limits_restraint(&stage->client->limits, &stage->client->machine.devices, NULL).part <
                1,
            i < 10);
    }
    ck_assert_int_eq(stage_logged(stage, "no sensor"), 1);
    stage_free(stage);
}

TEST(a_card_with_no_sensor_leaves_another_its_limit_through_a_hiccup)
{
    struct stage *stage = busy_host(2, 2);
    stage->client->settings.own.max_gpu_temperature = 70;
    const struct device *cards = stage->client->machine.devices.items;
    for (int i = 0; i < 30; i++) {
        struct readings readings = { .span = 2, .cards = { { .temperature = i % 2 ? 0 : 90 } } };
        stage_post(stage, (struct event){ .kind = EVENT_READINGS, .readings = readings });
        ck_assert_double_lt(
            limits_restraint(&stage->client->limits, &stage->client->machine.devices, &cards[0])
                .part,
            0.6);
        ck_assert_double_eq(
            limits_restraint(&stage->client->limits, &stage->client->machine.devices, &cards[1])
                .part,
            1);
    }
    ck_assert_int_eq(stage_logged(stage, "no sensor"), 1);
    stage_free(stage);
}
