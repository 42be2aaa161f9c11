/* Situations in which BOINC's users report that it goes wrong. */
#include "tests/unit/policy/sketch.h"

enum { GPU = 1 };

static void set_buffer(struct sketch *sketch, double least, double additional)
{
    sketch_set(sketch, "work_buf_min_days=%f", least);
    sketch_set(sketch, "work_buf_additional_days=%f", additional);
}

static const struct project *project_at(const struct world *world, size_t place)
{
    return world->sites[place].project;
}

static double jobs_of(const struct world *world, size_t place, const char *app)
{
    LIST_EACH (version, &project_at(world, place)->versions, struct version, link)
        if (text_equal(version->app_name, app))
            return (double)(version->queue.jobs[JOB_STARTED].count +
                            version->queue.jobs[JOB_READY].count);
    return 0;
}

static void note_most(struct sketch *sketch, size_t place, double value)
{
    sketch->seen[place] = greater(sketch->seen[place], value);
}

static void watch_first_app(struct sketch *sketch, const struct world *world)
{
    note_most(sketch, 0, jobs_of(world, 0, "a"));
    note_most(sketch, 1, project_at(world, 0)->sched.rsc[CPU].running);
}

TEST(fault_1_a_limited_app_does_not_make_the_queue_run_away)
{
    struct sketch *sketch = sketch_new(24, 0, 0);
    set_buffer(sketch, 0, 0.2);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", 3 * HOUR, 1, 0,
               "<max_concurrent>12</max_concurrent><latency_bound>172800</latency_bound>");
    sketch_app(sketch, "short", HOUR / 2, 1, 0, "<latency_bound>172800</latency_bound>");
    for (int i = 0; i < 20; i++)
        sketch_job(sketch, "a", 3 * HOUR, 2 * DAY);
    sketch->watch = watch_first_app;
    struct figures figures = sketch_run(sketch, 10 * DAY);
    /* Twelve at a time, the buffer is 20 jobs beyond those that run, and a reply as many again. */
    ck_assert_double_le(sketch->seen[0], 12 + 2 * 20);
    ck_assert_int_eq(figures.deadlines_missed, 0);
    ck_assert_double_ge(sketch_part(sketch, 0, CPU), 0.5);
    sketch_free(sketch);
}

TEST(fault_2_a_backup_project_at_its_limit_has_one_task_waiting_at_most)
{
    struct sketch *sketch = sketch_new(6, 2, 0);
    sketch_project(sketch, "backup", 0, GPU_ONLY);
    sketch_app(sketch, "a", HOUR, 1, 1, "<max_concurrent>1</max_concurrent>");
    sketch_job(sketch, "a", HOUR, DAY);
    sketch_project(sketch, "main", 100, "<no_rsc_apps>NVIDIA</no_rsc_apps>");
    sketch_app(sketch, "cpu", HOUR, 1, 0, "");
    sketch->watch = watch_first_app;
    sketch_run(sketch, 2 * DAY);
    ck_assert_double_eq(sketch->seen[0], 2);
    ck_assert_double_eq_tol(sketch_part(sketch, 0, GPU), 0.5, 0.001);
    for (size_t i = 0; i < sketch->world.first_request_count; i++)
        if (sketch->world.first_requests[i].site == sketch->world.sites)
            ck_assert_double_ge(sketch->world.first_requests[i].time, HOUR - 300);
    sketch_free(sketch);
}

TEST(fault_3_max_concurrent_counts_tasks_and_not_cpus)
{
    struct sketch *sketch = sketch_new(16, 0, 0);
    set_buffer(sketch, 0.1, 0);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", 3 * HOUR, 2, 0, "<max_concurrent>4</max_concurrent>");
    sketch_run(sketch, 2 * DAY);
    ck_assert_double_eq_tol(sketch_part(sketch, 0, CPU), 0.5, 0.001);
    sketch_free(sketch);
}

TEST_LOOP(fault_4_a_cpu_that_no_queued_task_fits_counts_as_idle, 2)
{
    struct sketch *sketch = sketch_new(3, 0, 8e9);
    sketch_project(sketch, "big", 100, "");
    sketch_app(sketch, "a", 2 * HOUR, _i ? 1 : 2, 0, _i ? "<working_set>3.9e9</working_set>" : "");
    sketch_project(sketch, "small", 100, "<rec>1e6</rec>");
    sketch_app(sketch, "b", HOUR, 1, 0, "<working_set>1e8</working_set>");
    struct figures figures = sketch_run(sketch, 2 * DAY);
    size_t first = 0;
    while (sketch->world.first_requests[first].site != &sketch->world.sites[1])
        ck_assert_uint_lt(++first, sketch->world.first_request_count);
    ck_assert_double_lt(sketch->world.first_requests[first].time, 300);
    ck_assert_double_lt(figures.values[IDLE], 0.001);
    sketch_free(sketch);
}

TEST_LOOP(fault_5_a_wide_task_neither_overcommits_nor_starves, 2)
{
    struct sketch *sketch = sketch_new(_i ? 8 : 4, 0, 0);
    sketch_set(sketch, "max_ncpus_pct=%d", _i ? 50 : 100);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", 1.3 * HOUR, 1, 0, "");
    sketch_app(sketch, "wide", 3 * HOUR, 4, 0, "<weight>0</weight>");
    for (int i = 0; i < 3; i++)
        sketch_job(sketch, "a", (i + 1) * 1000, 10 * DAY);
    sketch_job(sketch, "wide", 3 * HOUR, DAY);
    sketch->watch = watch_first_app;
    ck_assert_int_eq(sketch_run(sketch, 2 * DAY).deadlines_missed, 0);
    ck_assert_double_eq(sketch->seen[1], 4);
    ck_assert_double_eq(jobs_of(&sketch->world, 0, "wide"), 0);
    sketch_free(sketch);
}

TEST(fault_6_a_big_host_fills_its_buffer)
{
    struct sketch *sketch = sketch_new(128, 0, 0);
    set_buffer(sketch, 1, 0);
    sketch_project(sketch, "alpha", 100, "<max_jobs_per_rpc>1000</max_jobs_per_rpc>");
    sketch_app(sketch, "a", 600, 1, 0, "");
    sketch_run(sketch, 60);
    ck_assert_double_eq_tol(jobs_of(&sketch->world, 0, "a"), 18432, 129);
    sketch_free(sketch);
}

TEST(fault_6_a_guard_stops_estimates_of_almost_nothing)
{
    struct sketch *sketch = sketch_new(2, 0, 0);
    sketch_project(sketch, "alpha", 100, "<max_jobs_per_rpc>100</max_jobs_per_rpc>");
    sketch_app(sketch, "a", HOUR, 1, 0, "<fpops><mean>2e7</mean></fpops>");
    sketch_run(sketch, 30);
    ck_assert_double_le(jobs_of(&sketch->world, 0, "a"), 2100);
    ck_assert_int_eq(project_at(&sketch->world, 0)->sched.why, FETCH_TOO_MANY_JOBS);
    sketch_free(sketch);
}

TEST(fault_7_a_backup_projects_request_covers_its_delay_and_little_more)
{
    struct sketch *sketch = sketch_new(64, 0, 0);
    sketch_project(sketch, "backup", 0, "<request_delay>300</request_delay>");
    sketch_app(sketch, "a", 120, 1, 0, "");
    sketch_project(sketch, "main", 100, "<has_work><frac>0</frac></has_work>");
    sketch_app(sketch, "b", HOUR, 1, 0, "");
    sketch->watch = watch_first_app;
    ck_assert_double_lt(sketch_run(sketch, 6 * HOUR).values[IDLE], 0.01);
    ck_assert_double_le(sketch->seen[0] * 120 / 64, 2 * 300 + 120);
    sketch_free(sketch);
}

static void exclude(struct buf *options, const char *project, const char *app, int from, int to)
{
    for (int device = from; device <= to; device++)
        buf_printf(options,
                   "<exclude_gpu><url>http://%s/</url><app>%s</app><device_num>%d</device_num>"
                   "</exclude_gpu>",
                   project, app, device);
}

TEST_LOOP(fault_8_an_idle_card_causes_a_request_for_its_own_buffer, 2)
{
    struct sketch *sketch = sketch_new(8, 5, 0);
    struct buf options = { 0 };
    set_buffer(sketch, 1, 0);
    sketch_project(sketch, "alpha", 100, GPU_ONLY);
    sketch_app(sketch, "a", HOUR, 0.1, 1, "<weight>4</weight>");
    for (int i = 0; i < 4 * 24; i++)
        sketch_job(sketch, "a", HOUR, 10 * DAY);
    if (_i)
        sketch_project(sketch, "beta", 100, GPU_ONLY);
    sketch_app(sketch, "b", HOUR, 0.1, 1, "");
    buf_puts(&options, "<cc_config><options>");
    exclude(&options, "alpha", "a", 4, 4);
    exclude(&options, _i ? "beta" : "alpha", _i ? "" : "b", 0, 3);
    buf_puts(&options, "</options></cc_config>");
    sketch_file(sketch, "cc_config.xml", options.data);
    buf_free(&options);
    sketch_run(sketch, 5 * DAY);
    ck_assert_double_eq(sketch->world.first_requests[0].time, 0);
    ck_assert_double_gt(sketch_part(sketch, 0, GPU) + (_i ? sketch_part(sketch, 1, GPU) : 0), 0.93);
    ck_assert_double_le(jobs_of(&sketch->world, (size_t)_i, "b"), 30);
    if (_i)
        ck_assert_double_ge(jobs_of(&sketch->world, 1, "b"), 23);
    sketch_free(sketch);
}

static void watch_stalled(struct sketch *sketch, const struct world *world)
{
    note_most(sketch, 0, (double)project_at(world, 0)->sched.stalled_jobs);
}

TEST_LOOP(fault_9_a_stalled_download_neither_idles_the_host_nor_piles_up_tasks, 2)
{
    struct sketch *sketch = sketch_new(4, 0, 0);
    set_buffer(sketch, 0, 0);
    sketch_project(sketch, "alpha", 100, "<transfer_failure_rate>1</transfer_failure_rate>");
    sketch_app(sketch, "a", HOUR, 1, 0, "<weight>30</weight>");
    sketch_app(sketch, "b", HOUR, 1, 0,
               _i ? "<download_seconds>1</download_seconds><weight>1000</weight>"
                  : "<download_seconds>1</download_seconds>");
    sketch->watch = watch_stalled;
    struct figures figures = sketch_run(sketch, DAY);
    ck_assert_double_ge(sketch->seen[0], 1);
    ck_assert_double_le(sketch->seen[0], 3 * 4);
    if (!_i)
        ck_assert_double_lt(figures.values[IDLE], 0.001);
    sketch_free(sketch);
}

TEST(fault_10_a_task_that_can_be_on_time_goes_before_one_that_cannot)
{
    struct sketch *sketch = sketch_new(1, 0, 0);
    sketch->conditions.existing_jobs_only = true;
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", HOUR, 1, 0, "");
    sketch_job(sketch, "a", 5 * HOUR, HOUR);
    sketch_job(sketch, "a", 40, 2 * HOUR);
    sketch_run(sketch, 60);
    ck_assert_int_eq(sketch->world.sites->tally.jobs_finished, 1);
    sketch_free(sketch);
}
