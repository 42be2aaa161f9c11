/* What tuning must not cost: a result, work done, a deadline, an idle device or a user's limit. */
#include "client/core/tuned/tuned.h"
#include "tests/unit/core/lab.h"

/* Takes a choice as learnt, with no trial to follow. */
static void impose(struct lab *lab, struct tuning_setting choice)
{
    struct tuning *tuning = lab_tuning(lab);
    tuning->choice = tuning->planned = tuning->in_force = choice;
    tuning->base = 1;
    tuning->card_memory = lab->card_part;
    tuning->next_round = 100 * DAY;
    tuned_refresh(lab->stage->client, lab_version(lab));
    lab_tick(lab);
}

/* Suspends all the project's tasks but those that run and the first few that wait. */
static void keep_only(struct lab *lab, struct project *project, int running, int waiting)
{
    INDEX_EACH (task, &project->tasks, struct task)
        if ((task->job.running ? running-- : waiting--) <= 0)
            command_suspend_task(lab->stage->client, task, true);
    lab_tick(lab);
}

static struct task *running_on(const struct lab *lab, uint64_t devices)
{
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        if (task->state == TASK_RUNNING && task->job.devices == devices)
            return task;
    ck_abort_msg("no task runs there");
    return NULL;
}

static void finish(struct lab *lab, struct task *task)
{
    lab_end_process(lab, task, (struct ending){ .finished = true });
    lab_tick(lab);
}

TEST(a_task_that_fails_beside_a_resting_one_runs_again)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 1.7));
    while (!stage_count(lab->project, TASK_RESTING))
        lab_tick(lab);
    finish(lab, lab_running_task(lab));
    struct task *task = lab_running_task(lab);
    ck_assert_int_eq(stage_count(lab->project, TASK_RESTING), 1);
    lab_end_process(lab, task, (struct ending){ .code = 1 });
    ck_assert_int_eq(task->failure, 0);
    ck_assert(task->tuning.runs_alone);
    lab_free(lab);
}

TEST(extra_tasks_with_a_checkpoint_leave_the_card_as_soon_as_the_user_comes)
{
    struct lab *lab = lab_shared_card();
    lab->stage->client->settings.prefs.run_gpu_if_user_active = true;
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        task->checkpoint.elapsed = 100;
    stage_post(lab->stage,
               (struct event){ .kind = EVENT_READINGS, .readings = { .has_input = true } });
    ck_assert_int_eq(lab_running(lab), 1);
    ck_assert_int_eq(stage_count(lab->project, TASK_PAUSED), 0);
    lab_free(lab);
}

/* Each task needs about 9,700 s alone, or twice that among four. */
TEST(tasks_do_not_go_alone_where_that_would_make_the_others_late)
{
    struct lab *lab = lab_shared_card();
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        task->job.deadline = lab->stage->client->now + 22000;
    lab_run_for(lab, 10);
    ck_assert_int_ne(lab_version(lab)->tuning.hold, TUNING_ALONE);
    ck_assert_int_eq(lab_running(lab), 4);
    lab_free(lab);
}

TEST(the_task_at_risk_is_the_one_that_keeps_the_card)
{
    struct lab *lab = lab_shared_card();
    struct job *last = NULL;
    LIST_EACH (job, &lab_version(lab)->queue.jobs[JOB_STARTED], struct job, link)
        last = job->running ? job : last;
    ck_assert_ptr_nonnull(last);
    last->deadline = lab->stage->client->now + 22000;
    lab_run_for(lab, 10);
    ck_assert_int_eq(lab_running(lab), 1);
    ck_assert(last->running);
    lab_free(lab);
}

TEST(a_trial_that_puts_a_task_at_risk_stops_and_sends_none_alone)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 1.7));
    while (lab_running(lab) < 2)
        lab_tick(lab);
    struct task *task = lab_running_task(lab);
    task->job.deadline = lab->stage->client->now + 22000;
    lab_run_for(lab, 10);
    ck_assert(!task->tuning.runs_alone);
    ck_assert_int_eq(lab_running(lab), 1);
    ck_assert_int_eq(lab_version(lab)->tuning.hold, TUNING_DEADLINES);
    lab_free(lab);
}

TEST(a_few_tasks_are_spread_over_the_cards)
{
    struct lab *lab = lab_with_cards(16, 2, ON_GPU(10000), CURVE(1, 1.7, 1.9, 2));
    keep_only(lab, lab->project, 2, 2);
    impose(lab, (struct tuning_setting){ .tasks = 4 });
    ck_assert_int_eq(lab_count_on(lab, 1, TASK_RUNNING), 2);
    ck_assert_int_eq(lab_count_on(lab, 2, TASK_RUNNING), 2);
    lab_free(lab);
}

TEST_LOOP(a_paused_task_is_not_restarted_on_another_card, 2)
{
    struct lab *lab = lab_with_cards(16, 2, ON_GPU(10000), CURVE(1, 1.7));
    uint64_t card = device_bit(_i);
    impose(lab, (struct tuning_setting){ .tasks = 2 });
    lab_run_for(lab, 20);
    impose(lab, (struct tuning_setting){ 0 });
    ck_assert_int_eq(stage_count(lab->project, TASK_PAUSED), 2);
    for (int i = 0; i < 2; i++) {
        finish(lab, running_on(lab, card));
        ck_assert_int_eq(lab_count_on(lab, card, TASK_RUNNING), 1);
        ck_assert_int_eq(lab_count_on(lab, card ^ 3, TASK_PAUSED), 1);
    }
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

TEST(no_more_tasks_are_tried_than_max_concurrent_allows)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 2, 3, 4));
    struct overrides *overrides = &lab->stage->client->settings.overrides;
    *ARRAY_ADD(overrides->configs, overrides->config_count) =
        (struct app_config){ xstrdup(lab->project->url), .project_max_concurrent = 3 };
    tuned_refresh(lab->stage->client, lab_version(lab));
    while (lab->clock < 700) {
        lab_tick(lab);
        ck_assert_int_le(lab_tuning(lab)->planned.tasks, 3);
    }
    ck_assert_int_eq(lab_running(lab), 3);
    lab_free(lab);
}

/* The first card is tuned to four tasks, and the user has set the second to two. */
static struct lab *unlike_cards(void)
{
    struct lab *lab = lab_with_cards(16, 2, ON_GPU(10000), CURVE(1));
    lab->stage->client->workload.resources[1].cards[1].jobs = 2;
    tuned_refresh(lab->stage->client, lab_version(lab));
    return lab;
}

TEST(other_apps_still_join_on_a_card_whose_number_the_user_has_set)
{
    struct lab *lab = unlike_cards();
    keep_only(lab, lab->project, 2, 0);
    impose(lab, (struct tuning_setting){ .tasks = 4 });
    lab->other = lab_supply(lab, "beta", 4, ON_GPU(10000));
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 1);
    lab_free(lab);
}

TEST(no_work_is_fetched_for_the_rest_of_a_card_that_the_app_would_not_share)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1));
    impose(lab, (struct tuning_setting){ .tasks = 4 });
    lab->other = lab_supply(lab, "beta", 1, (struct job_spec){ 50000, 0.1, 0.5, 60000 });
    lab_run_for(lab, 2);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 1);
    ck_assert_int_eq(lab_running(lab), 0);
    ck_assert_double_eq(lab->project->sched.rsc[1].gap, 0);
    ck_assert_double_gt(lab->other->sched.rsc[1].gap, 0);
    lab_free(lab);
}

/* A half-card task that cannot wait leaves a gap, which the project's other app does not fit. */
TEST_LOOP(a_gap_is_not_asked_for_once_another_apps_tasks_pile_up, 2)
{
    struct lab *lab =
        lab_new(16, (struct job_spec){ _i ? 20000 : 500, 0.1, 1, 10 * DAY }, CURVE(1));
    lab->card_part = 0;
    stage_give(lab->stage, lab->project, (struct job_spec){ 50000, 0.1, 0.5, 60000 });
    lab_run_for(lab, 2);
    ck_assert_double_eq(lab->project->sched.rsc[1].gap, 0.5);
    ck_assert_int_eq(lab->project->sched.rsc[1].why == FETCH_APP_FULL, _i);
    lab_free(lab);
}

TEST(estimates_add_up_to_the_work_of_unlike_cards)
{
    struct lab *lab = unlike_cards();
    impose(lab, (struct tuning_setting){ .tasks = 4 });
    const struct version_queue *queue = &lab_version(lab)->queue;
    const struct job *next = LIST_FIRST(&queue->jobs[JOB_READY], struct job, link);
    ck_assert_int_eq(lab_running(lab), 6);
    ck_assert_double_eq_tol(6 * estimate_speed(next), 2, 0.01);
    lab_free(lab);
}

TEST(a_failure_in_the_first_trial_does_not_end_tuning_for_ever)
{
    struct tuning tuning = { .base = 1, .seen_seconds = DAY, .seen_fraction = 1, .running = 1 };
    struct tuning_situation situation = {
        .on_gpu = true, .untuned = 1, .least = 1, .most = 4, .held = 1, .may_try = true
    };
    tuner_note_failure(&tuning, 2);
    for (; !tuning.trial.is_on && situation.now < 14 * DAY; situation.now += HOUR)
        tuner_review(&tuning, &situation);
    ck_assert(tuning.trial.is_on);
    ck_assert_double_gt(situation.now, 7 * DAY);
}

/* An app that runs four tasks and keeps the other four CPUs free, and a project that waits. */
static struct lab *reserved_cpus(int others, double deadline)
{
    struct lab *lab =
        lab_new(8, (struct job_spec){ 500000, .deadline = 300 * DAY }, CURVE(1, 2, 3, 4));
    impose(lab, (struct tuning_setting){ .tasks = 4, .reserves = true });
    lab->other = lab_supply(lab, "beta", others, (struct job_spec){ 50000, .deadline = deadline });
    return lab;
}

TEST_LOOP(no_cpus_are_kept_free_when_either_side_has_few_tasks, 2)
{
    struct lab *lab = reserved_cpus(_i ? 1 : 10, 0);
    keep_only(lab, lab->project, _i ? 4 : 1, 0);
    ck_assert_int_eq(lab_running(lab), _i ? 4 : 1);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), _i ? 1 : 7);
    lab_free(lab);
}

TEST(the_cpus_change_hands_at_once_and_do_not_drain)
{
    struct lab *lab = reserved_cpus(10, 0);
    lab_run_for(lab, (int)lab->stage->client->workload.slice + 10);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 0);
    finish(lab, lab_running_task(lab));
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 8);
    ck_assert_double_eq(lab->lost, 0);
    lab_free(lab);
}

TEST(free_cpus_are_open_to_a_task_that_cannot_wait)
{
    struct lab *lab = reserved_cpus(4, 60000);
    LIST_EACH (job, &lab_version(lab)->queue.jobs[JOB_STARTED], struct job, link)
        job->deadline = lab->stage->client->now + 600000;
    lab->stage->client->workload.rr_sim.outdated = true;
    lab_run_for(lab, 100);
    ck_assert_int_eq(stage_count(lab->other, TASK_RUNNING), 4);
    ck_assert_int_eq(lab_running(lab), 4);
    lab_free(lab);
}

TEST(no_trial_is_made_while_another_apps_task_cannot_wait)
{
    struct lab *lab = lab_new(8, (struct job_spec){ 3000 }, CURVE(1, 2, 3, 4, 3.6, 3.2, 2.8, 2.4));
    lab->other = lab_supply(lab, "beta", 1, (struct job_spec){ 50000, .deadline = 60000 });
    lab_run_for(lab, 300);
    ck_assert_int_eq(lab_tuning(lab)->points, 0);
    ck_assert_int_eq(lab_version(lab)->tuning.hold, TUNING_DEADLINES);
    lab_free(lab);
}

TEST(the_report_that_is_found_at_a_tasks_exit_is_measured_too)
{
    struct lab *lab = lab_shared_card();
    struct client *client = lab->stage->client;
    struct job *job = LIST_FIRST(&lab_version(lab)->queue.jobs[JOB_STARTED], struct job, link);
    struct task *task = OWNER(job, struct task, job);
    ck_assert_ptr_nonnull(task);
    stage_wait(lab->stage, 8);
    struct progress last = { .cpu_time = 1, .fraction = 0.9, .age = 7, .is_aside = true };
    stage_post(lab->stage,
               (struct event){ .kind = EVENT_PROGRESS, .task = task, .progress = last });
    ck_assert_double_eq(task->tuning.probe.at, client->now - 7);
    ck_assert_double_eq(task->tuning.probe.fraction, 0.9);
    lab_free(lab);
}
