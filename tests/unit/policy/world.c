/* The emulator's world is honest, and each tag has its effect. */
#include "tests/unit/policy/sketch.h"

static struct sketch *one_app(const char *times, const char *project, const char *app)
{
    struct sketch *sketch = sketch_new(2, 0, 0);
    buf_printf(&sketch->state, "<time_stats>%s</time_stats>", times);
    sketch_project(sketch, "alpha", 100, project);
    sketch_app(sketch, "a", HOUR, 1, 0, app);
    return sketch;
}

TEST(r29_app_config_applies)
{
    struct sketch *sketch = sketch_new(8, 1, 0);
    sketch_project(sketch, "alpha", 100, GPU_ONLY);
    sketch_app(sketch, "a", HOUR, 0.1, 1, "");
    sketch_file(sketch, "projects/alpha/app_config.xml",
                "<app_config><app><name>a</name><max_concurrent>3</max_concurrent><gpu_versions>"
                "<gpu_usage>0.25</gpu_usage><cpu_usage>1</cpu_usage></gpu_versions></app>"
                "</app_config>");
    sketch_run(sketch, DAY);
    ck_assert_double_eq_tol(sketch_part(sketch, 0, 1), 0.75, 0.001);
    ck_assert_double_eq_tol(sketch_part(sketch, 0, CPU), 3.0 / 8, 0.001);
    sketch_free(sketch);
}

TEST_LOOP(r30_a_project_without_a_gpu_app_is_asked_unless_it_has_said_so, 2)
{
    struct sketch *sketch = sketch_new(1, 1, 0);
    sketch_project(sketch, "alpha", 100, _i ? "<no_rsc_apps>NVIDIA</no_rsc_apps>" : "");
    sketch_app(sketch, "a", HOUR, 1, 0, "");
    sketch_run(sketch, 60);
    ck_assert_int_eq(sketch->world.first_requests[0].order.resources[1].seconds > 0, !_i);
    sketch_free(sketch);
}

TEST(jobs_stop_while_the_host_is_off_and_that_time_is_not_capacity)
{
    struct sketch *sketch = one_app("<on_frac>0.5</on_frac><active_frac>0.5</active_frac>"
                                    "<connected_frac>-1</connected_frac>",
                                    "", "");
    struct figures figures = sketch_run(sketch, 40 * DAY);
    ck_assert_double_eq_tol(sketch->world.available[CPU], 10 * DAY, DAY);
    ck_assert_double_eq_tol(figures.jobs_finished, 2 * sketch->world.available[CPU] / HOUR, 2.001);
    ck_assert_double_lt(figures.values[IDLE], 1e-6);
    ck_assert_double_lt(sketch->world.sites->tally.lost[CPU], 1e-6);
    ck_assert_double_eq_tol(sketch->world.client->machine.time.on_frac, 0.5, 0.1);
    sketch_free(sketch);
}

TEST(a_stop_loses_the_work_since_the_last_checkpoint)
{
    struct sketch *sketch = one_app("<on_frac>0.5</on_frac>", "",
                                    "<checkpoint_period><mean>900</mean></checkpoint_period>");
    struct figures figures = sketch_run(sketch, 20 * DAY);
    const struct tally *tally = &sketch->world.sites->tally;
    ck_assert_double_eq_tol(tally->lost[CPU] / tally->used[CPU], 0.12, 0.03);
    ck_assert_double_eq_tol(tally->used[CPU] - tally->lost[CPU], figures.jobs_finished * HOUR,
                            2 * HOUR);
    sketch_free(sketch);
}

TEST(the_client_sees_the_estimate_and_the_job_takes_its_true_time)
{
    struct sketch *sketch = one_app("", "", "<fpops><mean>3.6e11</mean></fpops>");
    ck_assert_int_eq(sketch_run(sketch, HOUR + 1).jobs_finished, 2);
    INDEX_EACH (task, &sketch->world.sites->project->tasks, struct task)
        ck_assert_double_eq(task->job.fpops, 3.6e11);
    sketch_free(sketch);
}

TEST(a_late_job_is_wasted_even_if_it_is_never_reported)
{
    struct sketch *sketch = one_app("", "<available><frac>0</frac></available>", "");
    sketch_job(sketch, "a", HOUR, 2 * HOUR);
    struct figures figures = sketch_run(sketch, 4 * HOUR);
    ck_assert_double_eq_tol(figures.values[WASTED], 1.0 / 8, 1e-6);
    ck_assert_double_eq_tol(figures.values[IDLE], 7.0 / 8, 1e-6);
    ck_assert_int_gt(sketch->world.sites->tally.failed_rpcs, 0);
    sketch_free(sketch);
}

TEST(the_figures_follow_their_definitions)
{
    struct sketch *sketch = sketch_new(1, 0, 0);
    sketch->conditions.existing_jobs_only = true;
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", HOUR, 1, 0, "");
    sketch_job(sketch, "a", DAY, 9 * DAY);
    sketch_project(sketch, "beta", 300, "");
    sketch_app(sketch, "b", HOUR, 1, 0, "");
    struct figures figures = sketch_run(sketch, 12 * HOUR);
    ck_assert_double_eq_tol(figures.values[SHARE_VIOLATION], 1.5, 1e-9);
    ck_assert_double_eq_tol(figures.values[MONOTONY], 0.633975, 1e-6); /* x is 12 / sqrt(3) / 4 */
    sketch_free(sketch);
}

TEST(throttling_and_the_hours_of_the_day_apply)
{
    struct sketch *sketch = one_app("", "", "");
    sketch_set(sketch, "cpu_usage_limit=50");
    sketch_set(sketch, "start_hour=6");
    sketch_set(sketch, "end_hour=18");
    ck_assert_double_eq_tol(sketch_run(sketch, 10 * DAY).jobs_finished, 120, 2.001);
    ck_assert_double_eq_tol(sketch->world.available[CPU], 5 * DAY, 60);
    sketch_free(sketch);
}

static const struct {
    const char *project, *app;
    double least, most; /* jobs finished in a day, of 48 */
} troubles[] = {
    { "", "", 48, 48 },
    { "<max_jobs_per_day>10</max_jobs_per_day>", "", 10, 12 },
    { "<max_jobs_in_progress>1</max_jobs_in_progress>", "", 24, 24 },
    { "<max_jobs_per_rpc>1</max_jobs_per_rpc><request_delay>7200</request_delay>", "", 12, 12 },
    { "<max_jobs_in_progress>1</max_jobs_in_progress><rpc_seconds>3600</rpc_seconds>", "", 8, 12 },
    { "<max_jobs_in_progress>1</max_jobs_in_progress>", "<upload_seconds>3600</upload_seconds>", 12,
      12 },
    { "<has_work><frac>0</frac></has_work>", "", 0, 0 },
    { "", "<download_seconds>7200</download_seconds>", 20, 22 },
    { "", "<error_rate>1</error_rate>", 0, 0 },
    { "", "<temporary_exit_rate>1</temporary_exit_rate>", 0, 0 },
};

TEST_LOOP(each_trouble_costs_what_it_should, COUNT(troubles))
{
    struct sketch *sketch = one_app("", troubles[_i].project, troubles[_i].app);
    long finished = sketch_run(sketch, DAY + 1).jobs_finished;
    ck_assert_int_ge(finished, troubles[_i].least);
    ck_assert_int_le(finished, troubles[_i].most);
    sketch_free(sketch);
}

TEST(a_card_of_a_quarter_of_the_speed_does_a_quarter_of_the_jobs)
{
    struct sketch *sketch = sketch_new(2, 0, 0);
    buf_truncate(&sketch->state,
                 (size_t)(strstr(sketch->state.data, "<coprocs>") - sketch->state.data));
    buf_puts(&sketch->state,
             "<coprocs><coproc_cuda><peak_flops>4e12</peak_flops></coproc_cuda>"
             "<coproc_cuda><peak_flops>1e12</peak_flops></coproc_cuda></coprocs></host_info>");
    sketch_project(sketch, "alpha", 100, GPU_ONLY);
    sketch_app(sketch, "a", HOUR, 0.1, 1,
               "<checkpoint_period><mean>300</mean></checkpoint_period>");
    sketch_run(sketch, 4 * DAY + 60);
    ck_assert_int_eq(sketch->world.sites[0].tally.jobs_finished, 96 + 24);
    ck_assert_int_eq(sketch->world.sites[0].tally.deadlines_missed, 0);
    ck_assert_double_eq_tol(sketch_part(sketch, 0, 1), 1, 0.001);
    sketch_free(sketch);
}

TEST_LOOP(a_host_that_begins_to_compute_six_hours_a_day_fetches_for_six, 2)
{
    struct sketch *sketch = sketch_new(8, 0, 0);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", 2 * HOUR, 1, 0, "<latency_bound>259200</latency_bound>");
    sketch_file(sketch, "prices.csv", "00:00,1\n06:00,3");
    sketch_set(sketch, "work_buf_min_days=2");
    sketch_set(sketch, "%s", _i ? "cheapest_hours=6" : "end_hour=6");
    struct figures figures = sketch_run(sketch, 10 * DAY);
    ck_assert_double_eq_tol(sketch->world.available[CPU], 60 * HOUR, 60);
    ck_assert_int_eq(figures.deadlines_missed, 0);
    ck_assert_double_lt(figures.values[IDLE], 0.01);
    sketch_free(sketch);
}
