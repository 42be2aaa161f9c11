/* The disk is a resource: nothing is fetched that would not fit, and what fits keeps devices busy.
 */
#include "tests/unit/policy/sketch.h"

enum { GPU = 1 };

#define GIGABYTE (1024.0 * 1024 * 1024)

static void watch_disk(struct sketch *sketch, const struct world *world)
{
    double bytes = 0;
    for (size_t i = 0; i < world->site_count; i++)
        bytes += scenario_disk_use(world->sites[i].project);
    sketch->seen[0] = greater(sketch->seen[0], bytes);
    for (size_t i = 0; i < world->site_count; i++)
        sketch->seen[1] += world->sites[i].project->sched.rsc[CPU].backoff_interval;
}

static struct sketch *host_with_disk(int gpus, double gigabytes)
{
    struct sketch *sketch = sketch_new(4, gpus, 0);
    sketch_set(sketch, "disk_max_used_gb=%g", gigabytes);
    sketch_set(sketch, "work_buf_min_days=2");
    sketch->watch = watch_disk;
    return sketch;
}

static double seconds_waiting_for_disk(const struct sketch *sketch)
{
    const struct device_times *cpu = device_time_find(&sketch->world.client->device_time, CPU, 0);
    for (size_t i = 0; i < cpu->part_count; i++)
        if (text_equal(cpu->parts[i].cause, "disk space"))
            return cpu->parts[i].seconds;
    return 0;
}

TEST(a_buffer_is_cut_to_the_disk_and_no_server_has_to_refuse_a_request)
{
    struct sketch *sketch = host_with_disk(0, 20);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", HOUR, 1, 0, "<input_size>1e9</input_size>");
    struct figures figures = sketch_run(sketch, 5 * DAY);
    ck_assert_double_le(sketch->seen[0], 20 * GIGABYTE);
    ck_assert_double_eq(sketch->seen[1], 0);
    ck_assert_double_lt(figures.values[IDLE], 0.001);
    ck_assert_double_lt(figures.values[RPCS_PER_JOB], 0.3);
    ck_assert_double_le(scenario_disk_use(sketch->world.sites->project), 15 * GIGABYTE);
    sketch_free(sketch);
}

TEST(cpus_that_idle_for_want_of_disk_say_so)
{
    struct sketch *sketch = host_with_disk(0, 2);
    sketch_project(sketch, "alpha", 100, "");
    sketch_app(sketch, "a", HOUR, 1, 0, "<input_size>1e9</input_size>");
    ck_assert_double_eq_tol(sketch_run(sketch, DAY).values[IDLE], 0.5, 0.01);
    ck_assert_double_eq_tol(seconds_waiting_for_disk(sketch), DAY / 2, DAY / 100);
    ck_assert_int_eq(sketch->world.sites->project->sched.why, FETCH_DISK_FULL);
    sketch_free(sketch);
}

TEST(a_queue_of_small_cpu_tasks_leaves_room_for_a_large_gpu_task)
{
    struct sketch *sketch = host_with_disk(1, 20);
    sketch_project(sketch, "alpha", 100, "<no_rsc_apps>NVIDIA</no_rsc_apps>");
    sketch_app(sketch, "a", HOUR, 1, 0, "<input_size>5e8</input_size>");
    sketch_project(sketch, "beta", 100, GPU_ONLY);
    sketch_app(sketch, "b", 0.7 * HOUR, 0.1, 1, "<input_size>3e9</input_size>");
    sketch_run(sketch, 10 * DAY);
    ck_assert_double_le(sketch->seen[0], 20 * GIGABYTE);
    ck_assert_double_gt(sketch_part(sketch, 0, CPU), 0.95);
    ck_assert_double_gt(sketch_part(sketch, 1, GPU), 0.95);
    sketch_free(sketch);
}
