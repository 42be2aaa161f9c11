/* How long jobs are expected to take. The stage's versions do FLOPS a second. */
#include <math.h>

#include "tests/unit/policy/arrange.h"

static struct task *start_job(struct stage *stage)
{
    return queue_jobs(stage, join(stage, "alpha", 100, 0), 1, (struct job_spec){ .seconds = 1000 });
}

static double remaining(const struct stage *stage, const struct task *task)
{
    return estimate_remaining(&task->job, stage->client->now);
}

static void report_progress(struct stage *stage, struct task *task, double seconds, double fraction)
{
    stage_wait(stage, seconds);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                      .task = task,
                                      .progress = { .fraction = fraction } });
}

TEST(r8_the_static_estimate_is_size_over_the_versions_speed)
{
    struct stage *stage = stage_new(1, 0);
    struct task *task = start_job(stage);
    ck_assert_double_eq(remaining(stage, task), 1000);
    task->version->flops *= 4;
    reconfigure(stage);
    ck_assert_double_eq(estimate_static(&task->job), 250);
    stage_free(stage);
}

TEST(r9_a_silent_job_nears_its_end_and_never_reaches_it)
{
    struct stage *stage = stage_new(1, 0);
    struct task *task = start_job(stage);
    double before = remaining(stage, task);
    for (int elapsed = 250; elapsed <= 5000; elapsed += 250) {
        stage_wait(stage, 250);
        double left = remaining(stage, task);
        double fraction = estimate_fraction(&task->job, stage->client->now);
        ck_assert_double_eq_tol(fraction, 1 - exp(-elapsed / 1000.0), 1e-9);
        ck_assert_double_eq_tol(elapsed / (elapsed + left), fraction, 1e-9);
        ck_assert(left > 0 && left < before);
        before = left;
    }
    stage_free(stage);
}

TEST(r10_reported_progress_is_weighted_by_its_square)
{
    struct stage *stage = stage_new(1, 0);
    struct task *task = start_job(stage);
    report_progress(stage, task, 200, 0.5);
    ck_assert_double_eq_tol(remaining(stage, task), 0.25 * 400 + 0.75 * 1000 - 200, 1e-6);
    stage_free(stage);
}

TEST(r11_an_app_with_exact_progress_is_believed)
{
    struct stage *stage = stage_new(1, 0);
    struct task *task = start_job(stage);
    task->version->app->fraction_done_exact = true;
    reconfigure(stage);
    report_progress(stage, task, 200, 0.5);
    ck_assert_double_eq_tol(remaining(stage, task), 200, 1e-6);
    stage_free(stage);
}

TEST(a_job_that_outlasts_its_estimate_corrects_the_next)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    project->account.dont_use_dcf = false;
    struct task *first = queue_jobs(stage, project, 2, (struct job_spec){ .seconds = 1000 });
    stage_wait(stage, 3000);
    stage_finish(stage, first);
    ck_assert_double_eq_tol(remaining(stage, a_running_task(project)), 3000, 1e-6);
    stage_free(stage);
}

TEST(recent_credit_has_the_half_life_that_the_user_sets)
{
    struct stage *stage = stage_new(1, 0);
    stage->client->settings.options.rec_half_life_days = 2;
    reconfigure(stage);
    struct project *idle = join(stage, "idle", 100, 80), *busy = join(stage, "busy", 100, 0);
    queue_jobs(stage, busy, 1, (struct job_spec){ .seconds = 9 * DAY });
    stage_wait(stage, 2 * DAY);
    ck_assert_double_eq_tol(idle->sched.rec, 40, 1e-6);
    ck_assert_double_eq_tol(busy->sched.rec, 100, 1e-6); /* a GFLOPS earns 200 a day */
    stage_free(stage);
}
