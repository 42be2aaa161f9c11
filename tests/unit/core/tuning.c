/* The tuner in the core, against tasks that slow each other by a curve. */
#include <math.h>

#include "tests/unit/core/stage.h"

enum { TASKS = 400, CURVE_LENGTH = 16 };

/* A host, and the truth about its tasks. */
struct lab {
    struct stage *stage;
    struct project *project, *other;
    double curve[CURVE_LENGTH]; /* the work of 1, 2... tasks together; the last holds on */
    double neighbours;          /* what a task of `other` counts as */
    double placed_speed;
    double cpu_use, card_part;
    int display;
    bool is_mute;
    double done[2 * TASKS], work, lost; /* in seconds */
    int clock, starts;
};

static void place(void *self, struct task *task, const struct processor_set *from,
                  const struct processor_set *to)
{
    (void)self, (void)task;
    ck_assert(memcmp(from, to, sizeof *to) != 0);
}

static struct project *supply(struct lab *lab, const char *name, int tasks, struct job_spec spec)
{
    struct project *project = stage_attach(lab->stage, name, 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < tasks; i++)
        stage_offer(lab->stage, reply, spec);
    stage_reply(lab->stage, project, reply);
    return project;
}

static struct lab *lab_new(int cpus, struct job_spec spec, const double *curve)
{
    struct lab *lab = NEW(struct lab);
    *lab = (struct lab){ stage_new(cpus, spec.gpus > 0), .cpu_use = 0.5, .card_part = 0.02 };
    memcpy(lab->curve, curve, sizeof lab->curve);
    lab->stage->client->ports.run.place = place;
    lab->project = supply(lab, "alpha", spec.seconds < 100 ? TASKS : 40, spec);
    return lab;
}

static void lab_free(struct lab *lab)
{
    stage_free(lab->stage);
    free(lab);
}

static struct version *version_of(const struct lab *lab)
{
    return LIST_FIRST(&lab->project->versions, struct version, link);
}

static struct tuning *tuning_in(const struct lab *lab)
{
    return version_of(lab)->tuning.of_device[0];
}

static int running(const struct lab *lab)
{
    return stage_count(lab->project, TASK_RUNNING);
}

static double *done_by(struct lab *lab, const struct task *task)
{
    return &lab->done[task->record.id % (int64_t)COUNT(lab->done)];
}

static void end_process(struct lab *lab, struct task *task, struct ending ending)
{
    stage_post(lab->stage, (struct event){ .kind = EVENT_EXITED, .task = task, .ending = ending });
}

static void answer_requests(struct lab *lab)
{
    struct stage *stage = lab->stage;
    while (stage_has(stage, START, NULL) || stage_has(stage, SIGNAL, NULL)) {
        bool starts = stage_has(stage, START, NULL);
        struct request request = stage_take(stage, starts ? START : SIGNAL, NULL);
        struct task *task = request.subject;
        lab->starts += starts;
        if (starts) {
            *done_by(lab, task) = 0;
            stage_post(stage, (struct event){ .kind = EVENT_STARTED, .task = task, .pid = 1 });
        } else if (request.detail == SIGNAL_QUIT || request.detail == SIGNAL_ABORT) {
            lab->lost += *done_by(lab, task);
            end_process(lab, task, (struct ending){ 0 });
        }
    }
}

static double speed_of(const struct lab *lab, const struct task *task)
{
    double tasks =
        running(lab) + (lab->other ? lab->neighbours * stage_count(lab->other, TASK_RUNNING) : 0);
    int last = 0;
    while (last + 1 < CURVE_LENGTH && last + 1 < tasks && lab->curve[last + 1] > 0)
        last++;
    bool is_placed = task->tuning.placement.cpus_allowed && lab->placed_speed > 0;
    return lab->curve[last] / fmax(tasks, 1) * (is_placed ? lab->placed_speed : 1);
}

/* One second passes. Every ten, the tasks report. */
static void tick(struct lab *lab)
{
    struct client *client = lab->stage->client;
    struct card_use use = { .display = lab->display };
    answer_requests(lab);
    stage_wait(lab->stage, 1);
    bool polls = ++lab->clock % 10 == 0;
    LIST_EACH (task, &client->slotted, struct task, link) {
        use.part += task_has_process(task) ? lab->card_part : 0;
        if (task->state != TASK_RUNNING)
            continue;
        double speed = task->project == lab->project ? speed_of(lab, task) : 1;
        double fraction = (*done_by(lab, task) += speed) * task->job.queue->flops / task->job.fpops;
        struct event event = { .kind = EVENT_PROGRESS, .task = task };
        lab->work += task->project == lab->project ? speed : 0;
        event.progress =
            (struct progress){ .cpu_time = lab->cpu_use * job_elapsed(&task->job, client->now),
                               .fraction = lab->is_mute ? 0 : fmin(fraction, 1) };
        if (fraction >= 1 - SLACK)
            event = (struct event){ .kind = EVENT_EXITED,
                                    .task = task,
                                    .ending = { .finished = true,
                                                .cpu_time = event.progress.cpu_time } };
        if (polls || event.kind == EVENT_EXITED)
            client_post(client, &event);
    }
    if (lab->clock % 9 == 0 && use.part > 0 && client->machine.devices.count)
        client_post(client, &(struct event){ .kind = EVENT_CARD_USE, .card_use = use });
    stage_settle(lab->stage);
    answer_requests(lab);
}

static void run_for(struct lab *lab, int seconds)
{
    while (seconds-- > 0)
        tick(lab);
}

#define CURVE(...) ((const double[CURVE_LENGTH]){ __VA_ARGS__ })
#define ON_GPU(length) ((struct job_spec){ .seconds = (length), .cpus = 0.5, .gpus = 1 })

/* A card that has settled at four long tasks. */
static struct lab *shared_card(void)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 1.7, 1.9, 2));
    run_for(lab, 700);
    ck_assert_int_eq(running(lab), 4);
    return lab;
}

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
    run_for(lab, cards[_i].within);
    ck_assert(tuner_is_settled(tuning_in(lab)));
    ck_assert_int_eq(running(lab), cards[_i].best);
    ck_assert_double_eq_tol(tuner_point(tuning_in(lab), cards[_i].best).gain,
                            cards[_i].curve[cards[_i].best - 1], 0.2);
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

TEST(a_later_round_takes_shorter_steps_and_undoes_what_no_longer_pays)
{
    struct lab *lab = lab_new(16, ON_GPU(50000), CURVE(1, 1.6, 2.2, 1.9, 1.5));
    run_for(lab, 2000);
    ck_assert_int_eq(tuning_in(lab)->choice.tasks, 3);
    memcpy(lab->curve, CURVE(1, 0.9, 0.8, 0.7), sizeof lab->curve);
    run_for(lab, 4000);
    ck_assert_int_eq(tuning_in(lab)->choice.tasks, 0);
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
        run_for(lab, 400);
        ck_assert_int_eq(lab->starts, cases[i].tasks);
        ck_assert_int_eq(version_of(lab)->tuning.hold, cases[i].hold);
        lab_free(lab);
    }
}

TEST(only_a_card_with_no_display_stays_shared_while_the_computer_is_in_use)
{
    struct lab *lab = shared_card();
    struct client *client = lab->stage->client;
    client->settings.prefs.run_gpu_if_user_active = true;
    ck_assert(client_watchlist(client).senses & SENSE_INPUT);
    stage_post(lab->stage,
               (struct event){ .kind = EVENT_READINGS, .readings = { .has_input = true } });
    ck_assert_int_eq(running(lab), 1);
    lab->display = DISPLAY_NONE;
    run_for(lab, 10);
    ck_assert_int_eq(running(lab), 4);
    lab->display = DISPLAY_ACTIVE;
    run_for(lab, 10);
    ck_assert_int_eq(running(lab), 1);
    stage_post(lab->stage, (struct event){ .kind = EVENT_READINGS, .readings = { 0 } });
    ck_assert_int_eq(running(lab), 4);
    lab_free(lab);
}

static struct task *a_running_task(const struct lab *lab)
{
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        if (task->state == TASK_RUNNING)
            return task;
    ck_abort_msg("no task runs");
    return NULL;
}

TEST_LOOP(a_task_that_fails_among_others_runs_again_alone, 2)
{
    struct lab *lab = lab_new(16, ON_GPU(10), CURVE(1, 1.7, 1.9, 2));
    run_for(lab, 200);
    struct task *task = a_running_task(lab);
    end_process(lab, task, (struct ending){ .code = 1 });
    for (int i = 0; i < 60 && task->state != TASK_RUNNING; i++)
        tick(lab);
    ck_assert_int_eq(task->failure, 0);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    ck_assert_int_eq(running(lab) + stage_count(lab->project, TASK_PAUSED), 1);
    end_process(lab, task, (struct ending){ .code = _i, .finished = !_i });
    ck_assert_int_eq(task->exit_status, _i);
    run_for(lab, 5);
    ck_assert_int_eq(running(lab), 4); /* one such failure may be chance */
    lab_free(lab);
}

TEST(failures_that_only_sharing_explains_lower_the_number)
{
    struct lab *lab = lab_new(16, ON_GPU(10), CURVE(1, 1.7, 1.9, 2));
    run_for(lab, 200);
    for (int failure = 0; failure < 3 && running(lab) == 4; failure++) {
        end_process(lab, a_running_task(lab), (struct ending){ .code = 1 });
        for (tick(lab); running(lab) == 1;)
            tick(lab);
    }
    run_for(lab, 900);
    ck_assert_int_eq(tuning_in(lab)->ceiling, 2);
    ck_assert_int_le(running(lab), 2);
    ck_assert_int_eq(lab->project->jobs_failed, 0);
    lab_free(lab);
}

TEST(estimates_and_the_time_limit_allow_for_sharing)
{
    struct lab *lab = shared_card();
    struct task *task = a_running_task(lab);
    const struct job *next = LIST_FIRST(&task->job.queue->jobs[JOB_READY], struct job, link);
    ck_assert_double_eq_tol(estimate_remaining(next, lab->stage->client->now), 20000, 1000);
    task->workunit.rsc_fpops_bound = 125 * task->job.queue->flops;
    run_for(lab, 300);
    ck_assert_int_eq(task->failure, 0);
    run_for(lab, 700);
    ck_assert_int_eq(task->exit_status, EXIT_TIME_LIMIT);
    lab_free(lab);
}

TEST(a_task_that_sharing_would_make_late_runs_alone)
{
    struct lab *lab = shared_card();
    struct task *task = a_running_task(lab);
    task->job.deadline = lab->stage->client->now + 14000;
    run_for(lab, 10);
    ck_assert_int_eq(running(lab), 1);
    ck_assert_int_eq(version_of(lab)->tuning.hold, TUNING_ALONE);
    run_for(lab, 11000);
    ck_assert_double_gt(task->completed, 0);
    lab_free(lab);
}

TEST_LOOP(a_gpu_task_is_given_the_cpu_that_it_uses, 2)
{
    struct lab *lab = lab_new(4, (struct job_spec){ 10000, _i ? 1 : 0.1, 1 }, CURVE(1, 0.5));
    lab->cpu_use = _i ? 0.04 : 0.97;
    lab->card_part = 0;
    lab->other = supply(lab, "beta", 8, (struct job_spec){ .seconds = 10000 });
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), _i ? 3 : 4);
    run_for(lab, 50);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), _i ? 4 : 3);
    ck_assert_double_eq(version_in_force(version_of(lab)).avg_ncpus, _i ? 1 : 0.1);
    lab_free(lab);
}

TEST(a_new_driver_is_learnt_afresh)
{
    struct lab *lab = shared_card();
    struct client *client = lab->stage->client;
    client->machine.devices.items[0].cuda.driver_version++;
    command_set_mode(client, ACTIVITY_GPU, MODE_ALWAYS, 0);
    tick(lab);
    ck_assert_int_eq(tuning_in(lab)->points, 0);
    ck_assert_int_eq(running(lab), 1);
    run_for(lab, 700);
    ck_assert_int_eq(running(lab), 4);
    ck_assert_uint_eq(version_of(lab)->tuning.stored.count, 1);
    lab_free(lab);
}

TEST(another_app_gets_its_turn_on_a_shared_card_and_nothing_is_restarted)
{
    struct lab *lab = lab_new(16, ON_GPU(50), CURVE(1, 1.7, 1.9, 2));
    run_for(lab, 1000);
    lab->other = supply(lab, "beta", 10, (struct job_spec){ 500, 0.1, 0.25 });
    for (int i = 0; i < 4000 && !stage_count(lab->other, TASK_RUNNING); i++)
        tick(lab);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 4);
    ck_assert_int_eq(running(lab), 0);
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

static const double cpu_seconds[] = { 7, 25, 3000 };

TEST_LOOP(a_cpu_app_that_peaks_at_half_settles_there_within_five_minutes, COUNT(cpu_seconds))
{
    struct lab *lab =
        lab_new(8, (struct job_spec){ cpu_seconds[_i] }, CURVE(1, 2, 3, 4, 3.6, 3.2, 2.8, 2.4));
    run_for(lab, 300);
    ck_assert(tuner_is_settled(tuning_in(lab)));
    ck_assert_int_eq(running(lab), 4);
    ck_assert_double_eq(lab->lost, 0);
    const struct job *next = LIST_FIRST(&version_of(lab)->queue.jobs[JOB_READY], struct job, link);
    ck_assert_int_eq(run_wait_reason(&lab->stage->client->workload, next), WAIT_TUNING);
    lab_free(lab);
}

TEST_LOOP(a_cpu_app_that_scales_loses_little_at_any_time, COUNT(cpu_seconds))
{
    struct lab *lab =
        lab_new(8, (struct job_spec){ cpu_seconds[_i] }, CURVE(1, 2, 3, 4, 5, 6, 7, 8));
    while (lab->clock < 300) {
        tick(lab);
        ck_assert_double_ge(lab->work, 0.95 * 8 * lab->clock);
    }
    ck_assert(tuner_is_settled(tuning_in(lab)));
    ck_assert_int_eq(running(lab), 8);
    lab_free(lab);
}

TEST_LOOP(free_cpus_go_to_another_app_unless_that_loses_more, 2)
{
    struct lab *lab = lab_new(8, (struct job_spec){ 50000 }, CURVE(1, 2, 3, 4, 3, 2.6, 2.3, 2));
    lab->neighbours = _i;
    run_for(lab, 300);
    lab->other = supply(lab, "beta", 10, (struct job_spec){ 50000 });
    run_for(lab, 3000);
    while (tuning_in(lab)->trial.is_on)
        tick(lab);
    ck_assert_int_eq(tuning_in(lab)->choice.reserves, _i);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING) && running(lab), !_i);
    lab_free(lab);
}

TEST(no_trial_is_made_under_a_limit_on_cpu_time)
{
    struct lab *lab = lab_new(4, (struct job_spec){ 3000 }, CURVE(1, 2, 1.5, 1));
    struct prefs *prefs = &lab->stage->client->settings.prefs;
    prefs->cpu_usage_limit = prefs->niu_cpu_usage_limit = 75;
    run_for(lab, 400);
    ck_assert_int_eq(tuning_in(lab)->points, 0);
    ck_assert_int_eq(version_of(lab)->tuning.hold, TUNING_THROTTLED);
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
    run_for(lab, 500);
    ck_assert(tuner_is_settled(tuning_in(lab)));
    ck_assert_double_eq_tol(tuning_in(lab)->placement_gain, lab->placed_speed, 0.02);
    int caches = 0;
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        caches |= task->tuning.placement.cpus_allowed ? 1 << task->tuning.placement.cache : 0;
    ck_assert_int_eq(caches, _i ? 0x11 : 0);
    lab_free(lab);
}

TEST(what_is_learnt_is_read_back_and_a_damaged_line_is_refused)
{
    struct lab *lab = shared_card();
    char *line = tuner_write(tuning_in(lab));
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
