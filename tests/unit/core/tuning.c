/* The tuner in the core, against tasks that slow each other by a curve. */
#include "tests/unit/core/lab.h"

static const struct {
    double seconds;
    bool is_mute;
    int best, within;
    double curve[CURVE_LENGTH];
} cards[] = {
    { 10, false, 4, 180, { 1, 1.7, 1.9, 2 } },
    { 10, true, 4, 180, { 1, 1.7, 1.9, 2 } },
    { 10, false, 1, 90, { 1, 1 } },
    { 10, false, 1, 90, { 1, 0.7 } },
    { 20000, false, 4, 700, { 1, 1.7, 1.9, 2 } },
    { 20000, false, 1, 200, { 1, 0.9 } },
    { 20000, false, 2, 500, { 1, 1.8, 1.4, 1.1 } },
};

TEST_LOOP(a_card_settles_at_the_fewest_tasks_that_do_the_most, COUNT(cards))
{
    struct lab *lab = lab_new(16, ON_GPU(cards[_i].seconds), cards[_i].curve);
    lab->is_mute = cards[_i].is_mute;
    lab_run_for(lab, cards[_i].within);
    ck_assert(tuner_is_settled(lab_tuning(lab)));
    ck_assert_int_eq(lab_running(lab), cards[_i].best);
    ck_assert_double_eq_tol(tuner_point(lab_tuning(lab), cards[_i].best).gain,
                            cards[_i].curve[cards[_i].best - 1], 0.2);
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

TEST(a_later_round_takes_shorter_steps_and_undoes_what_no_longer_pays)
{
    struct lab *lab = lab_new(16, ON_GPU(50000), CURVE(1, 1.6, 2.2, 1.9, 1.5));
    lab_run_for(lab, 2000);
    ck_assert_int_eq(lab_tuning(lab)->choice.tasks, 3);
    memcpy(lab->curve, CURVE(1, 0.9, 0.8, 0.7), sizeof lab->curve);
    lab_run_for(lab, 4000);
    ck_assert_int_eq(lab_tuning(lab)->choice.tasks, 0);
    lab_free(lab);
}

TEST(a_card_is_shared_only_as_far_as_its_memory_is_known_to_allow)
{
    static const struct {
        double part;
        int tasks;
        enum tuning_hold hold;
    } cases[] = { { 0, 1, TUNING_MEMORY_UNKNOWN },
                  { 0.45, 1, TUNING_MEMORY_SHORT },
                  { 0.25, 3, 0 } };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 2, 3, 4, 5, 6, 7, 8));
        lab->card_part = cases[i].part;
        lab_run_for(lab, 400);
        ck_assert_int_eq(lab->starts, cases[i].tasks);
        ck_assert_int_eq(lab_version(lab)->tuning.hold, cases[i].hold);
        lab_free(lab);
    }
}

TEST(only_a_card_with_no_display_stays_shared_while_the_computer_is_in_use)
{
    struct lab *lab = lab_shared_card();
    struct client *client = lab->stage->client;
    client->settings.prefs.run_gpu_if_user_active = true;
    ck_assert(client_watchlist(client).senses & SENSE_INPUT);
    stage_post(lab->stage,
               (struct event){ .kind = EVENT_READINGS, .readings = { .has_input = true } });
    ck_assert_int_eq(lab_running(lab), 1);
    lab->display = DISPLAY_NONE;
    lab_run_for(lab, 10);
    ck_assert_int_eq(lab_running(lab), 4);
    lab->display = DISPLAY_ACTIVE;
    lab_run_for(lab, 10);
    ck_assert_int_eq(lab_running(lab), 1);
    stage_post(lab->stage, (struct event){ .kind = EVENT_READINGS, .readings = { 0 } });
    ck_assert_int_eq(lab_running(lab), 4);
    lab_free(lab);
}

TEST_LOOP(a_task_that_fails_among_others_runs_again_alone, 2)
{
    struct lab *lab = lab_new(16, ON_GPU(10), CURVE(1, 1.7, 1.9, 2));
    lab_run_for(lab, 200);
    struct task *task = lab_running_task(lab);
    lab_end_process(lab, task, (struct ending){ .code = 1 });
    for (int i = 0; i < 60 && task->state != TASK_RUNNING; i++)
        lab_tick(lab);
    ck_assert_int_eq(task->failure, 0);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    ck_assert_int_eq(lab_running(lab) + stage_count(lab->project, TASK_PAUSED), 1);
    lab_end_process(lab, task, (struct ending){ .code = _i, .finished = !_i });
    ck_assert_int_eq(task->exit_status, _i);
    lab_run_for(lab, 5);
    ck_assert_int_eq(lab_running(lab), 4); /* one such failure may be chance */
    lab_free(lab);
}

TEST(failures_that_only_sharing_explains_lower_the_number)
{
    struct lab *lab = lab_new(16, ON_GPU(10), CURVE(1, 1.7, 1.9, 2));
    lab_run_for(lab, 200);
    for (int failure = 0; failure < 3 && lab_running(lab) == 4; failure++) {
        lab_end_process(lab, lab_running_task(lab), (struct ending){ .code = 1 });
        for (lab_tick(lab); lab_running(lab) == 1;)
            lab_tick(lab);
    }
    lab_run_for(lab, 900);
    ck_assert_int_eq(lab_tuning(lab)->ceiling, 2);
    ck_assert_int_le(lab_running(lab), 2);
    ck_assert_int_eq(lab->project->jobs_failed, 0);
    lab_free(lab);
}

TEST(estimates_and_the_time_limit_allow_for_sharing)
{
    struct lab *lab = lab_shared_card();
    struct task *task = lab_running_task(lab);
    const struct job *next = LIST_FIRST(&task->job.queue->jobs[JOB_READY], struct job, link);
    ck_assert_double_eq_tol(estimate_remaining(next, lab->stage->client->now), 20000, 1000);
    task->workunit.rsc_fpops_bound = 125 * task->job.queue->flops;
    lab_run_for(lab, 300);
    ck_assert_int_eq(task->failure, 0);
    lab_run_for(lab, 700);
    ck_assert_int_eq(task->exit_status, EXIT_TIME_LIMIT);
    lab_free(lab);
}

TEST(a_task_that_sharing_would_make_late_runs_alone)
{
    struct lab *lab = lab_shared_card();
    struct task *task = lab_running_task(lab);
    task->job.deadline = lab->stage->client->now + 14000;
    lab_run_for(lab, 10);
    ck_assert_int_eq(lab_running(lab), 1);
    ck_assert_int_eq(lab_version(lab)->tuning.hold, TUNING_ALONE);
    lab_run_for(lab, 11000);
    ck_assert_double_gt(task->completed, 0);
    lab_free(lab);
}

TEST_LOOP(a_gpu_task_is_given_the_cpu_that_it_uses, 2)
{
    struct lab *lab = lab_new(4, (struct job_spec){ 10000, _i ? 1 : 0.1, 1 }, CURVE(1, 0.5));
    lab->cpu_use = _i ? 0.04 : 0.97;
    lab->card_part = 0;
    lab->other = lab_supply(lab, "beta", 8, (struct job_spec){ .seconds = 10000 });
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), _i ? 3 : 4);
    lab_run_for(lab, 50);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), _i ? 4 : 3);
    ck_assert_double_eq(version_in_force(lab_version(lab)).avg_ncpus, _i ? 1 : 0.1);
    lab_free(lab);
}

TEST(a_new_driver_is_learnt_afresh)
{
    struct lab *lab = lab_shared_card();
    struct client *client = lab->stage->client;
    client->machine.devices.items[0].cuda.driver_version++;
    command_set_mode(client, ACTIVITY_GPU, MODE_ALWAYS, 0);
    lab_tick(lab);
    ck_assert_int_eq(lab_tuning(lab)->points, 0);
    ck_assert_int_eq(lab_running(lab), 1);
    lab_run_for(lab, 700);
    ck_assert_int_eq(lab_running(lab), 4);
    ck_assert_uint_eq(lab_version(lab)->tuning.stored.count, 1);
    lab_free(lab);
}

TEST(another_app_gets_its_turn_on_a_shared_card_and_nothing_is_restarted)
{
    struct lab *lab = lab_new(16, ON_GPU(50), CURVE(1, 1.7, 1.9, 2));
    lab_run_for(lab, 1000);
    lab->other = lab_supply(lab, "beta", 10, (struct job_spec){ 500, 0.1, 0.25 });
    for (int i = 0; i < 4000 && !stage_count(lab->other, TASK_RUNNING); i++)
        lab_tick(lab);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 4);
    ck_assert_int_eq(lab_running(lab), 0);
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

static const double cpu_seconds[] = { 7, 25, 3000 };

TEST_LOOP(a_cpu_app_that_peaks_at_half_settles_there_within_five_minutes, COUNT(cpu_seconds))
{
    struct lab *lab =
        lab_new(8, (struct job_spec){ cpu_seconds[_i] }, CURVE(1, 2, 3, 4, 3.6, 3.2, 2.8, 2.4));
    lab_run_for(lab, 300);
    ck_assert(tuner_is_settled(lab_tuning(lab)));
    ck_assert_int_eq(lab_running(lab), 4);
    ck_assert_double_eq(lab->lost, 0);
    const struct job *next = LIST_FIRST(&lab_version(lab)->queue.jobs[JOB_READY], struct job, link);
    ck_assert_int_eq(run_wait_reason(&lab->stage->client->workload, next), WAIT_TUNING);
    lab_free(lab);
}

TEST_LOOP(a_cpu_app_that_scales_loses_little_at_any_time, COUNT(cpu_seconds))
{
    struct lab *lab =
        lab_new(8, (struct job_spec){ cpu_seconds[_i] }, CURVE(1, 2, 3, 4, 5, 6, 7, 8));
    while (lab->clock < 300) {
        lab_tick(lab);
        ck_assert_double_ge(lab->work, 0.95 * 8 * lab->clock);
    }
    ck_assert(tuner_is_settled(lab_tuning(lab)));
    ck_assert_int_eq(lab_running(lab), 8);
    lab_free(lab);
}

TEST_LOOP(free_cpus_go_to_another_app_unless_that_loses_more, 2)
{
    struct lab *lab = lab_new(8, (struct job_spec){ 50000 }, CURVE(1, 2, 3, 4, 3, 2.6, 2.3, 2));
    lab->neighbours = _i;
    lab_run_for(lab, 300);
    lab->other = lab_supply(lab, "beta", 10, (struct job_spec){ 50000 });
    lab_run_for(lab, 3000);
    while (lab_tuning(lab)->trial.is_on)
        lab_tick(lab);
    ck_assert_int_eq(lab_tuning(lab)->choice.reserves, _i);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING) && lab_running(lab), !_i);
    lab_free(lab);
}

TEST(no_trial_is_made_under_a_limit_on_cpu_time)
{
    struct lab *lab = lab_new(4, (struct job_spec){ 3000 }, CURVE(1, 2, 1.5, 1));
    struct prefs *prefs = &lab->stage->client->settings.prefs;
    prefs->cpu_usage_limit = prefs->niu_cpu_usage_limit = 75;
    lab_run_for(lab, 400);
    ck_assert_int_eq(lab_tuning(lab)->points, 0);
    ck_assert_int_eq(lab_version(lab)->tuning.hold, TUNING_THROTTLED);
    lab_free(lab);
}

TEST_LOOP(a_placement_is_kept_only_if_it_measures_no_worse, 2)
{
    struct lab *lab = lab_new(8, (struct job_spec){ 50000, 4 }, CURVE(1, 2));
    struct event event = { .kind = EVENT_TOPOLOGY, .topology = { 0 } };
    for (int i = 0; i < 8; i++)
        *ARRAY_ADD(event.topology.processors, event.topology.count) =
            (struct processor){ i, i, i / 4 * 4, 0, 0 };
    ck_assert(client_wants_topology(lab->stage->client));
    stage_post(lab->stage, event);
    lab->placed_speed = _i ? 1.2 : 0.9;
    lab_run_for(lab, 500);
    ck_assert(tuner_is_settled(lab_tuning(lab)));
    ck_assert_double_eq_tol(lab_tuning(lab)->placement_gain, lab->placed_speed, 0.02);
    int caches = 0;
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        caches |= task->tuning.placement.cpus_allowed ? 1 << task->tuning.placement.cache : 0;
    ck_assert_int_eq(caches, _i ? 0x11 : 0);
    lab_free(lab);
}

TEST(what_is_learnt_is_read_back_and_a_damaged_line_is_refused)
{
    struct lab *lab = lab_shared_card();
    char *line = tuner_write(lab_tuning(lab));
    struct version_tuning copy = { 0 };
    struct tuning *read = tuner_read(line);
    char *again = tuner_write(read);
    ck_assert_str_eq(again, line);
    ck_assert_int_eq(read->planned.tasks, 4);
    list_append(&copy.kinds, &read->link);
    version_tuning_free(&copy);
    static const char *const damaged[] = {
        "", "a\tb", "a\tb\ttasks=x", "a\tb\tbase=-1", "a\tb\t2:0:0", "a\tb\t2:nan:0"
    };
    for (size_t i = 0; i < COUNT(damaged); i++)
        ck_assert_ptr_null(tuner_read(damaged[i]));
    free(again);
    free(line);
    lab_free(lab);
}
