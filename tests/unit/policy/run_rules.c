/* Which jobs run. */
#include "tests/unit/policy/arrange.h"

static const struct job_spec cpu_day = { .seconds = DAY }, gpu_day = { .seconds = DAY, .gpus = 1 };

static void checkpoint(struct stage *stage, struct task *task)
{
    double elapsed = job_elapsed(&task->job, stage->client->now);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                      .task = task,
                                      .progress = { .checkpoint_cpu_time = elapsed } });
}

static enum wait_reason why(const struct stage *stage, const struct task *task)
{
    return run_wait_reason(&stage->client->workload, &task->job);
}

static void set_running(struct stage *stage, bool allowed)
{
    command_set_mode(stage->client, ACTIVITY_TASKS, allowed ? MODE_AUTO : MODE_NEVER, 0);
    stage_settle(stage);
}

TEST(r2_jobs_run_by_recent_credit_over_share)
{
    struct stage *stage = stage_new(1, 0);
    struct project *alpha = join(stage, "alpha", 100, 1000), *beta = join(stage, "beta", 400, 2000);
    set_running(stage, false);
    queue_jobs(stage, alpha, 1, cpu_day);
    queue_jobs(stage, beta, 1, cpu_day);
    set_running(stage, true);
    ck_assert(running(beta) == 1 && running(alpha) == 0);
    stage_free(stage);
}

TEST(r4_gpu_memory_holds_no_job_back_and_a_temporary_exit_defers_it)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    set_running(stage, false);
    struct task *task = queue_jobs(stage, project, 1, gpu_day);
    task->version->gpu_ram = 8e9;
    stage->client->machine.devices.items[0].free_memory = 1e9;
    set_running(stage, true);
    ck_assert(task->job.running);
    stage_exit(stage, task, (struct ending){ .postponed = true, .delay = 600 });
    stage_wait(stage, 599);
    ck_assert(!task->job.running);
    stage_wait(stage, 1);
    ck_assert(task->job.running);
    stage_free(stage);
}

TEST(r12_no_gpu_idles_behind_jobs_that_are_excluded_from_it)
{
    struct stage *stage = stage_new(4, 2);
    struct project *first = join(stage, "first", 100, 1), *last = join(stage, "last", 100, 1e6);
    set_running(stage, false);
    exclude_gpu(stage, first, 1);
    queue_jobs(stage, first, 20, gpu_day);
    queue_jobs(stage, last, 1, gpu_day);
    set_running(stage, true);
    ck_assert_uint_eq(a_running_task(first)->job.devices, device_bit(0));
    ck_assert_uint_eq(a_running_task(last)->job.devices, device_bit(1));
    stage_free(stage);
}

TEST(a_job_that_may_use_any_gpu_leaves_the_one_that_others_depend_on)
{
    struct stage *stage = stage_new(4, 2);
    struct project *first = join(stage, "first", 100, 1), *last = join(stage, "last", 100, 1e6);
    set_running(stage, false);
    exclude_gpu(stage, last, 1);
    queue_jobs(stage, first, 1, gpu_day);
    queue_jobs(stage, last, 1, gpu_day);
    set_running(stage, true);
    ck_assert(running(first) == 1 && running(last) == 1);
    stage_free(stage);
}

TEST(a_slice_ends_at_the_first_checkpoint_after_the_period)
{
    struct stage *stage = stage_new(1, 0);
    struct project *alpha = join(stage, "alpha", 100, 1000), *beta = join(stage, "beta", 100, 1);
    struct task *first = queue_jobs(stage, alpha, 1, cpu_day);
    struct task *second = queue_jobs(stage, beta, 1, cpu_day);
    stage_wait(stage, 1800);
    checkpoint(stage, first);
    stage_wait(stage, 3600);
    ck_assert(first->job.running && !second->job.running);
    checkpoint(stage, first);
    ck_assert(second->job.running);
    ck_assert_int_eq(stage_take(stage, SIGNAL, first).detail, SIGNAL_QUIT);
    stage_free(stage);
}

TEST(a_near_deadline_preempts_and_a_job_with_no_checkpoint_stays_in_memory)
{
    struct stage *stage = stage_new(1, 0);
    struct project *alpha = join(stage, "alpha", 100, 1), *beta = join(stage, "beta", 100, 1000);
    struct task *relaxed = queue_jobs(stage, alpha, 1, cpu_day);
    struct task *urgent =
        queue_jobs(stage, beta, 1, (struct job_spec){ .seconds = HOUR, .deadline = 1.5 * HOUR });
    ck_assert(urgent->job.running);
    ck_assert_int_eq(relaxed->state, TASK_PAUSED);
    stage_free(stage);
}

/* The GPU is worth 20 CPUs. The CPU job has run for no time, or for all but its last second. */
TEST_LOOP(a_gpu_idles_only_to_save_more_cpu_work_and_not_with_prioritize_gpu, 4)
{
    struct stage *stage = stage_new(2, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    stage->client->settings.prefs.max_ncpus_pct = 50;
    stage->client->settings.prefs.niu_max_ncpus_pct = 50;
    stage->client->settings.options.prioritize_gpu = _i & 1;
    reconfigure(stage);
    struct task *cpu = queue_jobs(stage, project, 1, (struct job_spec){ .deadline = 1.1 * HOUR });
    if (_i & 2) {
        stage_wait(stage, HOUR - 1);
        stage_report(stage, cpu, (struct progress){ .fraction = 1 - 1 / HOUR });
    }
    struct task *gpu = queue_jobs(stage, project, 1, (struct job_spec){ .cpus = 1, .gpus = 1 });
    ck_assert(cpu->job.critical);
    ck_assert(cpu->job.running == (_i == 2) && gpu->job.running == (_i != 2));
    if (_i == 2) { /* the idle GPU lacks only a CPU, so it is no gap to fetch for */
        ck_assert_int_eq(run_wait_reason(&stage->client->workload, &gpu->job), WAIT_CPUS);
        ck_assert_double_eq(project->sched.rsc[GPU].gap, 0);
    }
    stage_free(stage);
}

TEST_LOOP(a_wide_job_takes_the_place_of_narrow_ones_only_if_fewer_cpus_then_idle, 2)
{
    struct stage *stage = stage_new(8, 0);
    struct project *narrow = join(stage, "narrow", 100, 1), *wide = join(stage, "wide", 100, 1e6);
    queue_jobs(stage, narrow, _i ? 1 : 2, (struct job_spec){ DAY, .cpus = 3 });
    queue_jobs(stage, wide, 1, (struct job_spec){ DAY, .cpus = 6 });
    stage_wait(stage, 120);
    ck_assert_int_eq(running(narrow), _i ? 0 : 2);
    ck_assert_int_eq(running(wide), _i);
    stage_free(stage);
}

TEST_LOOP(the_project_that_is_ahead_yields_to_an_urgent_job, 2)
{
    struct stage *stage = stage_new(2, 0);
    struct project *alpha = join(stage, "alpha", 100, _i ? 1e6 : 1e3);
    struct project *beta = join(stage, "beta", 100, _i ? 1e3 : 1e6);
    queue_jobs(stage, alpha, 1, cpu_day);
    queue_jobs(stage, beta, 1, cpu_day);
    struct project *hurried = join(stage, "hurried", 100, 1e6);
    open_fetch(stage);
    queue_jobs(stage, hurried, 1, (struct job_spec){ .deadline = 1.1 * HOUR });
    ck_assert_int_eq(running(alpha), !_i);
    ck_assert_int_eq(running(beta), _i);
    stage_free(stage);
}

TEST(fractions_share_a_gpu_and_leave_the_other_whole)
{
    struct stage *stage = stage_new(4, 2);
    struct project *project = join(stage, "alpha", 100, 0);
    queue_jobs(stage, project, 3, (struct job_spec){ .gpus = 1.0 / 3 });
    struct task *whole = queue_jobs(stage, project, 1, gpu_day);
    ck_assert_int_eq(running(project), 4);
    ck_assert_uint_eq(whole->job.devices, device_bit(1));
    stage_free(stage);
}

TEST(a_smaller_job_runs_when_the_next_does_not_fit_in_memory)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    queue_jobs(stage, project, 2, (struct job_spec){ .memory = 6e9 });
    struct task *big = queue_jobs(stage, project, 1, (struct job_spec){ .memory = 6e9 });
    struct task *small = queue_jobs(stage, project, 1, (struct job_spec){ .memory = 1e9 });
    ck_assert(small->job.running && !big->job.running);
    ck_assert_int_eq(why(stage, big), WAIT_MEMORY);
    stage_free(stage);
}

TEST(a_limit_on_one_app_leaves_the_projects_other_apps_free)
{
    struct stage *stage = stage_new(6, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    struct app_config *config = add_app_config(stage, project);
    *ARRAY_ADD(config->apps, config->app_count) =
        (struct app_override){ .name = xstrdup("app_0_0"), .max_concurrent = 1 };
    reconfigure(stage);
    queue_jobs(stage, project, 1, cpu_day);
    struct task *held = queue_jobs(stage, project, 3, cpu_day);
    queue_jobs(stage, project, 4, (struct job_spec){ .cpus = 1 });
    ck_assert_int_eq(running(project), 5);
    ck_assert_int_eq(why(stage, held), WAIT_APP_LIMIT);
    config->project_max_concurrent = 2;
    reconfigure(stage);
    ck_assert_int_eq(running(project), 2);
    stage_free(stage);
}

TEST(the_servers_values_return_when_an_override_goes)
{
    struct stage *stage = stage_new(4, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    struct app_config *config = add_app_config(stage, project);
    *ARRAY_ADD(config->versions, config->version_count) = (struct version_override){
        .app_name = xstrdup("app_0_1"), .cmdline = xstrdup("--fast"), .ngpus = 0.5
    };
    struct version *version = queue_jobs(stage, project, 2, gpu_day)->version;
    ck_assert_int_eq(running(project), 2);
    ck_assert_str_eq(version_in_force(version).cmdline, "--fast");
    overrides_free(&stage->client->settings.overrides);
    reconfigure(stage);
    ck_assert_int_eq(running(project), 1);
    ck_assert_ptr_null(version_in_force(version).cmdline);
    stage_free(stage);
}

TEST(a_non_cpu_intensive_job_runs_beside_a_full_load)
{
    struct stage *stage = stage_new(1, 0);
    struct project *busy = join(stage, "busy", 100, 0), *sensor = join(stage, "sensor", 100, 0);
    queue_jobs(stage, busy, 1, cpu_day);
    struct task *task = queue_jobs(stage, sensor, 1, cpu_day);
    task->version->app->non_cpu_intensive = true;
    reconfigure(stage);
    ck_assert(running(busy) == 1 && running(sensor) == 1);
    stage->client->settings.options.dont_suspend_nci = true;
    set_running(stage, false);
    ck_assert(running(busy) == 0 && running(sensor) == 1);
    stage_free(stage);
}

TEST_LOOP(only_max_overdue_days_ends_a_started_job_that_is_late, 2)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    stage->client->settings.options.max_overdue_days = _i ? 1 : -1;
    struct job_spec spec = { .seconds = 9 * DAY, .deadline = DAY };
    struct task *started = queue_jobs(stage, project, 1, spec);
    struct task *waiting = queue_jobs(stage, project, 1, spec);
    stage_wait(stage, 1.9 * DAY);
    ck_assert_int_eq(waiting->exit_status, EXIT_UNSTARTED_LATE);
    ck_assert(started->job.running);
    stage_wait(stage, 0.2 * DAY);
    ck_assert_int_eq(started->exit_status, _i ? EXIT_OVERDUE : 0);
    stage_free(stage);
}

TEST_LOOP(an_untried_app_gets_one_chance_to_beat_an_estimate_that_makes_it_late, 2)
{
    struct stage *stage = stage_new(2, 0);
    struct project *busy = join(stage, "busy", 100, 0), *untried = join(stage, "untried", 100, 0);
    queue_jobs(stage, busy, 2, cpu_day);
    queue_jobs(stage, untried, 1, (struct job_spec){ .seconds = 9 * DAY, .deadline = DAY });
    queue_jobs(stage, untried, 3,
               (struct job_spec){ .seconds = _i ? 4.5 * DAY : 2 * DAY, .deadline = DAY });
    stage_wait(stage, 2 * HOUR);
    ck_assert_int_eq(running(untried), _i ? 0 : 1);
    stage_free(stage);
}
