/* A batch job's time, and leaving within a grace. */
#include "tests/unit/core/stage.h"

static struct stage *stage;
static struct client *client;
static struct project *project;

static void begin(int cpus, struct allotment_terms terms)
{
    stage = stage_new(cpus, 0);
    client = stage->client;
    terms.end += terms.end > 0 ? client->now : 0;
    command_allot(client, terms);
    project = stage_attach(stage, "alpha", 100);
}

static struct task *give(double seconds)
{
    return stage_give(stage, project, (struct job_spec){ .seconds = seconds, .has_output = true });
}

static const struct work_request *asked(void)
{
    ck_assert(stage_has(stage, CALL_SCHEDULER, project));
    return &project->contact.order.resources[CPU];
}

static void acknowledge(void)
{
    while (stage_has(stage, CALL_SCHEDULER, project)) {
        struct reply *reply = reply_new(project);
        LIST_EACH (task, &project->reportable, struct task, link)
            if (reply->acks.count < project->contact.reported)
                strings_add(&reply->acks, task->name);
        stage_reply(stage, project, reply);
        stage_wait(stage, 0.1);
    }
}

static void fail_call(void)
{
    stage_take(stage, CALL_SCHEDULER, project);
    stage_post(stage, (struct event){ .kind = EVENT_REPLY,
                                      .project = project,
                                      .reply = NULL,
                                      .error = { ERR_CONNECT } });
}

static bool is_given_back(const struct task *task)
{
    return task->state == TASK_REPORTABLE && task->exit_status == EXIT_ABORTED_BY_USER;
}

static void leave(void)
{
    ck_assert(command_leave(client));
    stage_settle(stage);
}

TEST(a_task_that_cannot_end_is_given_back_unfetched_and_the_job_ends)
{
    begin(2, (struct allotment_terms){ .end = 2 * HOUR });
    stage->manual[TRANSFER] = true;
    struct task *task =
        stage_give(stage, project, (struct job_spec){ .seconds = 2 * HOUR, .input = "big" });
    ck_assert(is_given_back(task));
    ck_assert(!stage_has(stage, TRANSFER, NULL) && !stage_has(stage, START, NULL));
    ck_assert_double_eq(asked()->seconds, 0);
    ck_assert_int_eq(project->sched.rsc[CPU].why, FETCH_NO_TIME);
    ck_assert(!client_has_left(client));
    acknowledge();
    ck_assert(client_has_left(client));
    ck_assert(!allotment_outcome(client).has_computed);
    ck_assert_int_eq(project->jobs_failed, 0);
    stage_free(stage);
}

TEST(no_more_is_asked_for_than_can_start_in_time)
{
    begin(4, (struct allotment_terms){ .end = 5 * HOUR });
    give(HOUR);
    ck_assert_double_gt(asked()->seconds, 0);
    ck_assert_double_le(asked()->seconds, 4 * 4 * HOUR - HOUR);
    ck_assert_double_eq(asked()->delay, 0);
    stage_free(stage);
}

TEST(a_queue_that_reaches_the_end_is_not_added_to)
{
    begin(1, (struct allotment_terms){ .end = 2.5 * HOUR });
    give(HOUR);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    ck_assert_int_eq(project->sched.rsc[CPU].why, FETCH_TIME_FILLED);
    stage_free(stage);
}

TEST(the_server_is_told_a_delay_that_refuses_only_the_long_app)
{
    begin(4, (struct allotment_terms){ .end = 3 * HOUR });
    struct reply *reply = reply_new(project);
    stage_offer(stage, reply, (struct job_spec){ .seconds = HOUR, .deadline = 7 * DAY });
    stage_offer(stage, reply,
                (struct job_spec){ .seconds = 8 * HOUR, .cpus = 1, .deadline = 7 * DAY });
    stage_reply(stage, project, reply);
    ck_assert_double_le(asked()->delay + HOUR, 7 * DAY);
    ck_assert_double_gt(asked()->delay + 8 * HOUR, 7 * DAY);
    stage_free(stage);
}

TEST(a_later_job_tries_for_one_task_of_a_project_that_was_too_slow)
{
    begin(4, (struct allotment_terms){ 0 });
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = 9 * HOUR });
    command_no_new_work(client, project, true);
    stage_wait(stage, 9 * HOUR);
    stage_finish(stage, task);
    acknowledge();
    project->sched.answered_at = project->sched.rsc[CPU].backoff_until = 0;
    command_allot(client, (struct allotment_terms){ .end = client->now + HOUR });
    command_no_new_work(client, project, false);
    client->workload.rr_sim.outdated = true;
    stage_settle(stage);
    ck_assert_double_eq(asked()->seconds, 1);
    ck_assert_double_eq(asked()->instances, 1);
    give(60); /* its tasks have become short */
    ck_assert_double_ge(asked()->instances, 3);
    stage_free(stage);
}

TEST(a_queued_task_is_given_back_once_it_no_longer_fits)
{
    begin(1, (struct allotment_terms){ .end = 3 * HOUR });
    struct task *first = give(HOUR), *second = give(HOUR);
    stage_wait(stage, 1.9 * HOUR);
    ck_assert_int_eq(second->state, TASK_READY);
    stage_wait(stage, 0.2 * HOUR);
    ck_assert(is_given_back(second));
    ck_assert_int_eq(first->state, TASK_RUNNING);
    stage_free(stage);
}

TEST_LOOP(a_running_task_is_given_up_only_if_it_is_far_from_making_it, 2)
{
    begin(1, (struct allotment_terms){ .end = 4 * HOUR });
    struct task *task = give(HOUR);
    stage_wait(stage, 1.5 * HOUR);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                      .task = task,
                                      .progress.fraction = _i ? 0.1 : 0.33 });
    stage_wait(stage, 0.3 * HOUR);
    ck_assert_int_eq(task->state, _i ? TASK_STOPPING : TASK_RUNNING);
    ck_assert_int_eq(task->job.queue->learnt.samples, _i);
    stage_free(stage);
}

TEST_LOOP(at_the_end_an_unfinished_task_is_given_back_or_kept, 2)
{
    begin(1, (struct allotment_terms){ .end = 2 * HOUR, .keep_tasks = _i });
    struct task *task = give(_i ? 9 * HOUR : HOUR);
    stage_wait(stage, 2 * HOUR - 26);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_wait(stage, 2);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    stage_exit(stage, task, (struct ending){ 0 });
    ck_assert(is_given_back(task) == !_i);
    acknowledge();
    ck_assert(client_has_left(client));
    ck_assert_uint_eq(allotment_outcome(client).unfinished, (size_t)_i);
    ck_assert_uint_eq(allotment_outcome(client).unsent, 0);
    stage_free(stage);
}

TEST(an_early_stop_keeps_what_has_begun_and_gives_back_the_rest)
{
    begin(1, (struct allotment_terms){ .end = DAY });
    struct task *begun = give(HOUR), *waiting = give(HOUR);
    leave();
    stage_exit(stage, begun, (struct ending){ .code = 143 });
    ck_assert_int_eq(begun->state, TASK_READY);
    ck_assert(is_given_back(waiting));
    acknowledge();
    ck_assert(client_has_left(client) && allotment_outcome(client).has_computed);
    stage_free(stage);
}

TEST(a_task_that_finishes_as_it_is_stopped_is_reported_despite_the_servers_pause)
{
    begin(1, (struct allotment_terms){ .grace = 30 });
    struct task *task = give(DAY);
    project->sched.contact_after = client->now + HOUR;
    leave();
    stage_finish(stage, task);
    ck_assert_uint_eq(project->contact.reported, 1);
    ck_assert_double_eq(asked()->seconds, 0);
    ck_assert(!client_has_left(client));
    acknowledge();
    ck_assert(client_has_left(client));
    ck_assert_uint_eq(client->allotment.succeeded, 1);
    stage_free(stage);
}

TEST(an_app_that_stays_is_killed_well_within_the_grace)
{
    begin(1, (struct allotment_terms){ .grace = 10 });
    struct task *task = give(DAY);
    leave();
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    stage_wait(stage, 5.9);
    ck_assert(!stage_has(stage, SIGNAL, task));
    leave(); /* a second signal does not put it off */
    stage_wait(stage, 0.2);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_KILL);
    stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    ck_assert(client_has_left(client) && !task->failure);
    stage_free(stage);
}

TEST_LOOP(a_failed_report_is_tried_again_only_if_no_later_start_will_send_it, 2)
{
    begin(1, (struct allotment_terms){ .end = 2 * HOUR, .grace = 40, .keep_tasks = _i });
    struct task *task = give(1.5 * HOUR);
    leave();
    stage_finish(stage, task);
    fail_call();
    ck_assert(client_has_left(client) == _i);
    stage_wait(stage, 6);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project) == !_i);
    stage_wait(stage, 31.1);
    ck_assert(client_has_left(client));
    ck_assert_uint_eq(allotment_outcome(client).unsent, 1);
    stage_free(stage);
}

TEST(a_held_report_leaves_before_the_end)
{
    begin(1, (struct allotment_terms){ .end = 3 * HOUR, .keep_tasks = true });
    client->workload.lookahead = LOOKAHEAD_INFINITE;
    struct task *task = give(HOUR);
    give(DAY);
    stage_finish(stage, task);
    stage_wait(stage, 2.5 * HOUR);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_wait(stage, 0.4 * HOUR);
    ck_assert_uint_eq(project->contact.reported, 1);
    ck_assert_int_eq(report_time(&stage->client->workload, &project->sched, stage->client->now).why,
                     REPORT_BATCH_END);
    stage_free(stage);
}

TEST(a_project_with_no_work_is_asked_again_but_not_for_the_whole_job)
{
    begin(1, (struct allotment_terms){ .end = DAY });
    int calls = 0;
    for (; !client_has_left(client); stage_wait(stage, 10))
        for (; stage_has(stage, CALL_SCHEDULER, project); calls++)
            stage_reply(stage, project, NULL);
    ck_assert_int_ge(calls, 3);
    ck_assert_double_le(client->now, START_TIME + 1210);
    stage_free(stage);
}

TEST(a_task_that_cannot_run_does_not_hold_the_job)
{
    begin(1, (struct allotment_terms){ .end = DAY });
    struct task *task = stage_give(stage, project, (struct job_spec){ .memory = 1e12 });
    command_no_new_work(client, project, true);
    acknowledge();
    stage_wait(stage, 1190);
    ck_assert_int_eq(task->state, TASK_READY);
    stage_wait(stage, 20);
    ck_assert(is_given_back(task));
    stage_free(stage);
}

TEST(setting_the_clock_does_not_move_the_end)
{
    begin(1, (struct allotment_terms){ .end = 2 * HOUR });
    struct task *task = give(HOUR);
    client_note_clock_step(client, DAY);
    stage_wait(stage, 1.9 * HOUR);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_wait(stage, 0.1 * HOUR);
    ck_assert_int_eq(task->state, TASK_STOPPING);
    stage_free(stage);
}
