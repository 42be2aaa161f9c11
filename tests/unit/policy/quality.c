/* The mechanisms that keep shares and deadlines, each on a host that needs it. */
#include "client/policy/parts.h"
#include "tests/unit/policy/sketch.h"

static void add_project(struct sketch *sketch, const char *name, double share, double seconds,
                        double cpus, const char *tags)
{
    sketch_project(sketch, name, share, "");
    sketch_app(sketch, "a", seconds, cpus, 0, tags);
}

static void assert_sound(struct figures figures, double violation)
{
    ck_assert_double_lt(figures.values[IDLE] + figures.values[WASTED], 0.001);
    ck_assert_double_lt(figures.values[SHARE_VIOLATION], violation);
}

static const struct version_queue *queue_of(const struct sketch *sketch, size_t site)
{
    return LIST_FIRST(&sketch->world.sites[site].project->sched.queues, struct version_queue, link);
}

TEST(many_projects_get_their_unequal_shares)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    for (char name[] = "a"; *name <= 'l'; ++*name)
        add_project(sketch, name, *name < 'd' ? 500 : 20, 2 * HOUR, 1, "");
    assert_sound(sketch_run(sketch, 10 * DAY), 0.15);
    ck_assert_double_le(sketch->world.first_requests[0].order.resources[CPU].seconds,
                        4 * 0.3 * DAY + 1);
    sketch_free(sketch);
}

TEST(a_limit_on_one_app_leaves_its_project_its_share)
{
    struct sketch *sketch = sketch_new(10, 0, 0);
    add_project(sketch, "alpha", 200, 6 * HOUR, 1, "<max_concurrent>1</max_concurrent>");
    sketch_app(sketch, "b", HOUR, 1, 0, "");
    add_project(sketch, "beta", 100, 2 * HOUR, 1, "");
    struct figures figures = sketch_run(sketch, 10 * DAY);
    assert_sound(figures, 0.1);
    ck_assert_int_eq(figures.deadlines_missed, 0);
    sketch_free(sketch);
}

/* Its share is half, but its limit allows it only a quarter. */
TEST_LOOP(a_project_that_is_held_below_its_share_by_a_limit_runs_near_that_limit, 2)
{
    struct sketch *sketch = sketch_new(16, 0, 0);
    sketch_set(sketch, "work_buf_min_days=0.03");
    sketch_set(sketch, "work_buf_additional_days=0.03");
    add_project(sketch, "alpha", 200, 400, 1, "<max_concurrent>4</max_concurrent>");
    add_project(sketch, "beta", 100, 900, 1, "");
    add_project(sketch, "gamma", 100, 650, 1, "");
    sketch_run(sketch, _i ? 3 * DAY : 6 * HOUR);
    ck_assert_double_gt(sketch_part(sketch, 0, CPU), 0.21);
    sketch_free(sketch);
}

TEST(a_limited_project_that_is_always_first_does_not_keep_wider_jobs_from_their_turn)
{
    struct sketch *sketch = sketch_new(8, 4, 0);
    sketch_project(sketch, "alpha", 200, GPU_ONLY);
    sketch_app(sketch, "half", 0.9 * HOUR, 0.1, 0.5, "<max_concurrent>1</max_concurrent>");
    sketch_project(sketch, "beta", 100, GPU_ONLY);
    sketch_app(sketch, "whole", 0.8 * HOUR, 0.1, 1, "");
    sketch_project(sketch, "delta", 100, GPU_ONLY);
    sketch_app(sketch, "half", 0.6 * HOUR, 0.1, 0.5, "<size_std_dev>1e12</size_std_dev>");
    sketch_project(sketch, "gamma", 100, GPU_ONLY);
    sketch_app(sketch, "half", 0.3 * HOUR, 0.1, 0.5, "<size_std_dev>1e12</size_std_dev>");
    sketch_run(sketch, 5 * DAY);
    ck_assert_double_gt(sketch_part(sketch, 0, 1), 0.1);
    ck_assert_double_eq_tol(sketch_part(sketch, 1, 1), sketch_part(sketch, 3, 1), 0.05);
    sketch_free(sketch);
}

/* Beside alpha a CPU or two always idle, which beta's wide jobs would fill. */
TEST_LOOP(wide_jobs_take_no_more_than_their_share_from_a_project_that_leaves_cpus_idle, 6)
{
    double share = (double[]){ 0, 10, 100 }[_i % 3];
    struct sketch *sketch = sketch_new(8, 0, 0);
    add_project(sketch, "alpha", 100, 2 * HOUR, _i < 3 ? 1 : 6,
                _i < 3 ? "<max_concurrent>7</max_concurrent>" : "");
    add_project(sketch, "beta", share, 2 * HOUR, 8, "");
    sketch_run(sketch, 20 * DAY);
    double alpha = sketch_part(sketch, 0, CPU), beta = sketch_part(sketch, 1, CPU);
    ck_assert_double_eq_tol(beta / (alpha + beta), share / (100 + share), 0.05);
    sketch_free(sketch);
}

TEST(a_project_that_is_ahead_is_not_asked_for_a_gap_that_its_jobs_do_not_fit)
{
    struct sketch *sketch = sketch_new(8, 0, 0);
    add_project(sketch, "alpha", 100, HOUR, 3, "");
    add_project(sketch, "beta", 100, 300, 8, "<latency_bound>1200</latency_bound>");
    sketch_run(sketch, 10 * DAY);
    ck_assert_double_gt(sketch_part(sketch, 0, CPU), 0.35);
    sketch_free(sketch);
}

TEST_LOOP(a_versions_pace_is_learnt_and_the_queue_is_sized_by_it, 2)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    add_project(sketch, "alpha", 100, 2 * HOUR, 1,
                _i ? "<fpops><mean>1.8e12</mean><std_dev>9e11</std_dev></fpops>"
                   : "<fpops><mean>2.88e13</mean></fpops>");
    assert_sound(sketch_run(sketch, 15 * DAY), 0.001);
    const struct version_queue *queue = queue_of(sketch, 0);
    ck_assert_double_eq_tol(estimate_correction(queue) / (_i ? 4 : 0.25), 1, (_i ? 0.5 : 0.01));
    ck_assert(_i ? estimate_caution(queue) > 1.3 : estimate_caution(queue) < 1.05);
    ck_assert_double_eq_tol((double)queue->sched->jobs * 2 * HOUR / 4, 0.6 * DAY, 0.25 * DAY);
    sketch_free(sketch);
}

TEST(a_buffer_longer_than_the_deadlines_costs_neither_them_nor_the_shares)
{
    struct sketch *sketch = sketch_new(6, 0, 0);
    sketch_set(sketch, "work_buf_min_days=4");
    add_project(sketch, "alpha", 100, 2 * HOUR, 1, "<latency_bound>130000</latency_bound>");
    add_project(sketch, "beta", 100, 5 * HOUR, 1, "<latency_bound>900000</latency_bound>");
    sketch_job(sketch, "a", 5 * HOUR, 900000);
    struct figures figures = sketch_run(sketch, 20 * DAY);
    assert_sound(figures, 0.1);
    ck_assert_double_lt(figures.values[MONOTONY], 0.8);
    sketch_free(sketch);
}

TEST(a_project_whose_jobs_cannot_be_on_time_is_left_alone)
{
    struct sketch *sketch = sketch_new(1, 0, 0);
    add_project(sketch, "alpha", 100, 10 * HOUR, 1,
                "<fpops><mean>2e13</mean></fpops><latency_bound>30000</latency_bound>");
    add_project(sketch, "beta", 100, HOUR, 1, "");
    sketch_run(sketch, 6 * DAY);
    ck_assert_int_le(sketch->world.sites[0].tally.jobs_finished, 2);
    ck_assert_int_eq(sketch->world.sites[0].project->sched.rsc[CPU].why, FETCH_TOO_SLOW);
    sketch_free(sketch);
}

TEST(wide_jobs_take_turns_with_narrow_ones_and_leave_no_gap)
{
    struct sketch *sketch = sketch_new(10, 0, 0);
    add_project(sketch, "alpha", 100, 3 * HOUR, 7, "");
    add_project(sketch, "beta", 100, 2 * HOUR, 4, "");
    add_project(sketch, "gamma", 100, 2.7 * HOUR, 1, "");
    struct figures figures = sketch_run(sketch, 10 * DAY);
    assert_sound(figures, 0.1);
    ck_assert_double_lt(figures.values[MONOTONY], 0.3);
    sketch_free(sketch);
}

TEST_LOOP(deadlines_move_earlier_only_on_a_host_that_is_often_away, 2)
{
    struct sketch *sketch = sketch_new(2, 0, 0);
    if (_i)
        buf_puts(&sketch->state,
                 "<time_stats><on_frac>0.5</on_frac><on_lambda>21600</on_lambda></time_stats>");
    add_project(sketch, "alpha", 100, HOUR, 1, "<latency_bound>259200</latency_bound>");
    ck_assert_int_eq(sketch_run(sketch, 30 * DAY).deadlines_missed, 0);
    const struct workload *workload = &sketch->world.client->workload;
    double budget = deadline_budget(workload, queue_of(sketch, 0), 3 * DAY);
    ck_assert_double_eq_tol(workload->offline_wait, _i ? 3 * HOUR : 0, (_i ? 1.5 * HOUR : SLACK));
    ck_assert_double_eq_tol(budget, _i ? 1.5 * DAY : 2.625 * DAY, (_i ? 0.5 * DAY : SLACK));
    sketch_free(sketch);
}

TEST(work_from_a_project_that_is_often_down_is_kept_in_stock)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    sketch_set(sketch, "lookahead=infinite");
    sketch_set(sketch, "work_buf_min_days=0.01");
    sketch_set(sketch, "work_buf_additional_days=1");
    add_project(sketch, "backup", 0, HOUR, 1, "");
    sketch_project(sketch, "main", 100,
                   "<available><frac>0.6</frac><lambda>30000</lambda></available>");
    sketch_app(sketch, "a", HOUR, 1, 0, "");
    assert_sound(sketch_run(sketch, 200 * DAY), 0.175);
    sketch_free(sketch);
}

TEST(a_backup_project_is_asked_once_for_all_that_idles_until_the_next_try)
{
    struct sketch *sketch = sketch_new(16, 0, 0);
    add_project(sketch, "backup", 0, HOUR, 1, "<size_std_dev>1e12</size_std_dev>");
    sketch_project(sketch, "main", 100, "<available><frac>0</frac></available>");
    sketch_app(sketch, "a", HOUR, 1, 0, "");
    struct figures figures = sketch_run(sketch, 5 * DAY);
    ck_assert_double_lt(figures.values[IDLE], 0.001);
    ck_assert_double_lt(figures.values[RPCS_PER_JOB], 0.25);
    sketch_free(sketch);
}

TEST(a_small_share_does_not_take_the_host_by_always_being_urgent)
{
    struct sketch *sketch = sketch_new(12, 0, 0);
    buf_puts(&sketch->state,
             "<time_stats><on_frac>0.45</on_frac><on_lambda>9000</on_lambda></time_stats>");
    add_project(sketch, "alpha", 400, 12 * HOUR, 1, "<latency_bound>250000</latency_bound>");
    add_project(sketch, "beta", 25, 3 * HOUR, 8, "<latency_bound>100000</latency_bound>");
    ck_assert_double_lt(sketch_run(sketch, 20 * DAY).values[SHARE_VIOLATION], 0.35);
    sketch_free(sketch);
}

TEST(reports_are_gathered_even_when_an_outage_could_outlast_the_deadline)
{
    struct sketch *sketch = sketch_new(32, 0, 0);
    sketch_project(sketch, "alpha", 100,
                   "<available><frac>0.6</frac><lambda>60000</lambda></available>");
    sketch_app(sketch, "a", HOUR, 1, 0,
               "<latency_bound>86400</latency_bound><size_std_dev>1e12</size_std_dev>");
    ck_assert_double_lt(sketch_run(sketch, 20 * DAY).values[RPCS_PER_JOB], 0.2);
    sketch_free(sketch);
}

TEST(a_limit_on_tasks_in_progress_is_not_spent_on_cpus_while_the_gpu_idles)
{
    struct sketch *sketch = sketch_new(4, 1, 0);
    sketch_set(sketch, "work_buf_min_days=3");
    add_project(sketch, "alpha", 100, 4 * HOUR, 1, "<latency_bound>150000</latency_bound>");
    sketch_project(sketch, "beta", 100, "<max_jobs_in_progress>16</max_jobs_in_progress>");
    sketch_app(sketch, "a", 4 * HOUR, 1, 0, "");
    sketch_app(sketch, "b", HOUR, 0.1, 1, "");
    sketch_run(sketch, 20 * DAY);
    ck_assert_double_gt(sketch_part(sketch, 1, 1), 0.85);
    sketch_free(sketch);
}

TEST(a_slow_download_does_not_keep_other_projects_from_the_idle_cpus)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    add_project(sketch, "alpha", 100, HOUR, 1, "<download_seconds>20000</download_seconds>");
    add_project(sketch, "beta", 100, 2 * HOUR, 1, "");
    struct figures figures = sketch_run(sketch, 2 * DAY);
    ck_assert_double_lt(figures.values[IDLE], 0.15);
    ck_assert_double_lt(figures.values[RPCS_PER_JOB], 1);
    sketch_free(sketch);
}

TEST(a_long_buffer_is_not_filled_before_the_deadlines_are_known)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    sketch_set(sketch, "work_buf_min_days=10");
    sketch_set(sketch, "work_buf_additional_days=10");
    add_project(sketch, "alpha", 100, HOUR, 1, "");
    add_project(sketch, "beta", 100, 2 * HOUR, 1, "");
    assert_sound(sketch_run(sketch, 20 * DAY), 0.2);
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_le(sketch->world.sites[i].tally.jobs_fetched,
                         2 * sketch->world.sites[i].tally.jobs_finished);
    sketch_free(sketch);
}

TEST_LOOP(a_host_that_is_often_offline_keeps_work_for_it_unless_the_user_forbids, 2)
{
    struct sketch *sketch = sketch_new(2, 0, 0);
    buf_puts(&sketch->state, "<time_stats><connected_frac>0.5</connected_frac>"
                             "<connected_lambda>14400</connected_lambda></time_stats>");
    sketch_set(sketch, "work_buf_min_days=0.01");
    sketch_set(sketch, "work_buf_additional_days=0.02");
    sketch_set(sketch, "outage_buffer_days=%d", _i);
    add_project(sketch, "alpha", 100, HOUR, 1, "");
    double idle = sketch_run(sketch, 20 * DAY).values[IDLE];
    ck_assert_double_eq_tol(idle, _i ? 0 : 0.4, (_i ? 0.05 : 0.15));
    sketch_free(sketch);
}

TEST(a_backup_project_gets_little_of_a_host_whose_main_one_is_often_down)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    add_project(sketch, "backup", 0, HOUR, 1, "");
    sketch_project(sketch, "main", 100,
                   "<available><frac>0.6</frac><lambda>43200</lambda></available>");
    sketch_app(sketch, "a", 2 * HOUR, 1, 0, "");
    assert_sound(sketch_run(sketch, 60 * DAY), 2 * 0.05);
    sketch_free(sketch);
}

TEST(short_deadlines_get_their_share_of_a_buffer_of_an_hour)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    sketch_set(sketch, "work_buf_min_days=0.02");
    sketch_set(sketch, "work_buf_additional_days=0.02");
    add_project(sketch, "alpha", 100, 1000, 1, "<latency_bound>1600</latency_bound>");
    add_project(sketch, "beta", 100, 2 * HOUR, 1, "<size_std_dev>1e12</size_std_dev>");
    assert_sound(sketch_run(sketch, 10 * DAY), 0.05);
    sketch_free(sketch);
}

TEST(a_dozen_projects_take_turns_and_so_share_their_reports)
{
    struct sketch *sketch = sketch_new(8, 0, 0);
    sketch_set(sketch, "work_buf_min_days=0.5");
    for (char name[] = "a"; *name <= 'l'; ++*name)
        add_project(sketch, name, 100, 1.5 * HOUR, 1, "<size_std_dev>1e12</size_std_dev>");
    struct figures figures = sketch_run(sketch, 10 * DAY);
    assert_sound(figures, 0.1);
    ck_assert_double_lt(figures.values[RPCS_PER_JOB], 0.24);
    sketch_free(sketch);
}

TEST(one_request_fills_every_cpu_that_falls_idle_within_a_short_buffer)
{
    struct sketch *sketch = sketch_new(60, 0, 0);
    sketch_set(sketch, "work_buf_min_days=0.01");
    sketch_set(sketch, "work_buf_additional_days=0.02");
    add_project(sketch, "alpha", 100, 4 * HOUR, 1, "<size_std_dev>4e12</size_std_dev>");
    add_project(sketch, "beta", 100, 5 * HOUR, 1, "<size_std_dev>4e12</size_std_dev>");
    struct figures figures = sketch_run(sketch, 5 * DAY);
    assert_sound(figures, 0.05);
    ck_assert_double_lt(figures.values[RPCS_PER_JOB], 0.2);
    sketch_free(sketch);
}

TEST(urgent_tasks_that_need_every_allowed_cpu_do_not_starve_the_gpu)
{
    struct sketch *sketch = sketch_new(8, 1, 0);
    sketch_set(sketch, "max_ncpus_pct=50");
    sketch_project(sketch, "alpha", 100, GPU_ONLY);
    sketch_app(sketch, "a", HOUR, 0.5, 1, "");
    add_project(sketch, "beta", 100, 5 * HOUR, 4, "<latency_bound>30000</latency_bound>");
    add_project(sketch, "gamma", 100, HOUR, 1, "");
    ck_assert_int_le(sketch_run(sketch, 10 * DAY).deadlines_missed, 3);
    ck_assert_double_gt(sketch_part(sketch, 0, 1), 0.97);
    sketch_free(sketch);
}

TEST(jobs_for_half_a_card_do_not_keep_those_for_a_whole_one_out_of_the_buffer)
{
    struct sketch *sketch = sketch_new(4, 1, 0);
    sketch_project(sketch, "alpha", 25, GPU_ONLY);
    sketch_app(sketch, "half", 1.5 * HOUR, 0.1, 0.5, "<size_std_dev>1e12</size_std_dev>");
    sketch_app(sketch, "whole", 4 * HOUR, 0.1, 1, "");
    sketch_project(sketch, "beta", 200, GPU_ONLY);
    sketch_app(sketch, "whole", HOUR, 0.1, 1, "");
    sketch_run(sketch, 5 * DAY);
    ck_assert_double_gt(sketch_part(sketch, 1, 1), 0.8);
    sketch_free(sketch);
}
