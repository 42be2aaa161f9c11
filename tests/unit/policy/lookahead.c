/* When results are reported. */
#include "tests/unit/policy/arrange.h"

static const struct job_spec nothing = { 0 };

static void set_mode(struct stage *stage, enum lookahead mode)
{
    static const char *const names[] = {
        [LOOKAHEAD_AUTO] = "auto", [LOOKAHEAD_NONE] = "none", [LOOKAHEAD_INFINITE] = "infinite"
    };
    text_set(&stage->client->settings.own.lookahead, names[mode]);
    reconfigure(stage);
}

/* One CPU with days of work. The first job has just ended, and the next takes `next` seconds. */
static struct project *finish_one(struct stage *stage, enum lookahead mode, double next,
                                  double deadline)
{
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *first = queue_jobs(stage, project, 1, (struct job_spec){ .deadline = deadline });
    queue_jobs(stage, project, 1, (struct job_spec){ .seconds = next });
    queue_jobs(stage, project, 1, (struct job_spec){ .seconds = 1800 });
    queue_jobs(stage, project, 1, (struct job_spec){ .seconds = 30 * DAY });
    set_mode(stage, mode);
    open_fetch(stage);
    stage_wait(stage, HOUR);
    stage_finish(stage, first);
    return project;
}

TEST(a_report_that_nothing_will_join_leaves_at_once)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = finish_one(stage, LOOKAHEAD_AUTO, 5 * HOUR, 0);
    ck_assert(is_called(stage, project));
    ck_assert_int_eq(report_time(&stage->client->workload, &project->sched, stage->client->now).why,
                     REPORT_ALONE);
    stage_free(stage);
}

TEST(a_report_waits_for_the_results_that_are_coming)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = finish_one(stage, LOOKAHEAD_AUTO, HOUR, 0);
    ck_assert_int_eq(report_time(&stage->client->workload, &project->sched, stage->client->now).why,
                     REPORT_AWAITS_RESULT);
    for (int i = 0; i < 2; i++) {
        stage_wait(stage, i ? 1800 : HOUR);
        ck_assert(!is_called(stage, project));
        stage_finish(stage, a_running_task(project));
    }
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 3);
    stage_free(stage);
}

TEST(it_waits_two_hours_at_most)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = finish_one(stage, LOOKAHEAD_AUTO, 60, 0);
    stage_wait(stage, 2 * HOUR - 1);
    ck_assert(!is_called(stage, project));
    stage_wait(stage, 1);
    ck_assert(is_called(stage, project));
    stage_free(stage);
}

TEST(a_report_waits_for_a_coming_fetch)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *first = queue_jobs(stage, project, 1, nothing);
    queue_jobs(stage, project, 1, (struct job_spec){ .seconds = 3 * HOUR });
    open_fetch(stage);
    stage_finish(stage, first);
    ck_assert_int_eq(report_time(&stage->client->workload, &project->sched, stage->client->now).why,
                     REPORT_AWAITS_FETCH);
    stage_wait(stage, 2 * HOUR - 1);
    ck_assert_int_eq(project->contact.purpose, PURPOSE_FETCH);
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_free(stage);
}

TEST(a_change_of_mode_loses_no_held_report)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = finish_one(stage, LOOKAHEAD_INFINITE, 30 * DAY, 0);
    stage_wait(stage, 3 * DAY);
    ck_assert(!is_called(stage, project));
    set_mode(stage, LOOKAHEAD_NONE);
    ck_assert(is_called(stage, project));
    set_mode(stage, LOOKAHEAD_INFINITE);
    ck_assert_uint_eq(project->contact.reported, 1);
    answer(stage, project, 0, nothing);
    ck_assert_uint_eq(project->reportable.count, 0);
    stage_free(stage);
}

TEST_LOOP(an_update_an_option_an_idle_device_or_a_deadline_flushes_a_report, 4)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project =
        finish_one(stage, LOOKAHEAD_INFINITE, 30 * DAY, _i == 3 ? 5 * DAY : 0);
    stage_wait(stage, HOUR);
    ck_assert(!is_called(stage, project));
    if (_i == 0)
        command_update(stage->client, project);
    stage->client->settings.options.report_results_immediately = _i == 1;
    stage->client->settings.options.ncpus = _i == 2 ? 8 : -1;
    project->sched.rsc[CPU].backoff_until = stage->client->now + 9 * DAY;
    reconfigure(stage);
    stage_wait(stage, _i == 3 ? 4.8 * DAY : 0);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_free(stage);
}

TEST(immediate_reports_are_spaced_by_the_length_of_the_task_list)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    queue_jobs(stage, project, 3000, nothing);
    for (int i = 0; i < 5; i++) {
        stage_wait(stage, 0.5);
        stage_finish(stage, a_running_task(project));
        ck_assert(!is_called(stage, project));
    }
    stage_wait(stage, 0.5);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 5);
    stage_free(stage);
}

TEST(results_that_end_within_moments_share_an_immediate_report)
{
    struct stage *stage = stage_new(2, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    queue_jobs(stage, project, 2, nothing);
    stage_wait(stage, 60);
    struct task *first = a_running_task(project);
    struct task *second = OWNER(first->entry.hh.next, struct task, entry);
    stage_post(stage, (struct event){ .kind = EVENT_ENDING, .task = second, .is_ending = true });
    stage_finish(stage, first);
    stage_wait(stage, 0.1);
    stage_finish(stage, second);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 2);
    stage_free(stage);
}

TEST_LOOP(an_immediate_report_waits_less_for_another_result_while_a_cpu_is_idle, 2)
{
    bool idle = _i;
    struct stage *stage = stage_new(2, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *first = queue_jobs(stage, project, idle ? 2 : 4, nothing);
    struct task *second = OWNER(first->entry.hh.next, struct task, entry);
    stage_wait(stage, 60);
    stage_post(stage, (struct event){ .kind = EVENT_ENDING, .task = second, .is_ending = true });
    stage_finish(stage, first);
    stage_wait(stage, idle ? 0.25 : 1.25);
    ck_assert(!is_called(stage, project));
    stage_wait(stage, 0.25);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_free(stage);
}

TEST_LOOP(no_report_is_hurried_to_a_project_that_sent_no_work_for_the_last, 2)
{
    struct stage *stage = stage_new(3, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *first = queue_jobs(stage, project, 2, nothing);
    open_fetch(stage);
    stage_reply(stage, project, NULL);
    stage_finish(stage, first);
    command_update(stage->client, project);
    stage_settle(stage);
    struct reply *reply = reply_new(project);
    strings_add(&reply->acks, first->name);
    if (_i)
        stage_offer(stage, reply, nothing);
    stage_reply(stage, project, reply);
    ck_assert_int_eq(
        report_is_awaited(&stage->client->workload, &project->sched, stage->client->now), _i);
    stage_free(stage);
}

TEST(max_tasks_reported_splits_a_report)
{
    struct stage *stage = stage_new(3, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    stage->client->settings.options.max_tasks_reported = 2;
    queue_jobs(stage, project, 3, nothing);
    command_set_mode(stage->client, ACTIVITY_NETWORK, MODE_NEVER, 60);
    for (int i = 0; i < 3; i++)
        stage_finish(stage, a_running_task(project));
    stage_wait(stage, 60);
    ck_assert_uint_eq(project->contact.reported, 2);
    answer(stage, project, 0, nothing);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_free(stage);
}
