/* Replies that are not obeyed to the letter, and what the account manager must come to hear. */
#include "tests/unit/core/stage.h"

static struct reply *next_reply(struct stage *stage, struct project *project)
{
    command_update(stage->client, project);
    stage_settle(stage);
    return reply_new(project);
}

TEST_LOOP(no_rsc_apps_counts_unless_it_names_every_resource, 2)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    strings_add(&reply->no_apps, NVIDIA);
    strings_add(&reply->no_apps, _i ? "CPU" : "ATI");
    stage_reply(stage, project, reply);
    ck_assert(!project->sched.rsc[CPU].no_apps);
    ck_assert_int_eq(project->sched.rsc[1].no_apps, !_i);
    stage_free(stage);
}

TEST_LOOP(a_project_is_called_when_it_asks_unless_the_user_has_let_it_run_dry, 2)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    if (_i)
        stage_give(stage, project, (struct job_spec){ .seconds = 10 * DAY });
    command_no_new_work(stage->client, project, true);
    struct reply *reply = next_reply(stage, project);
    reply->next_rpc_delay = HOUR;
    stage_reply(stage, project, reply);
    stage_wait(stage, HOUR + 1);
    ck_assert_int_eq(stage_has(stage, CALL_SCHEDULER, project), _i);
    stage_free(stage);
}

TEST(a_project_that_is_down_can_still_say_that_it_has_ended)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    reply->project_is_down = reply->ended = true;
    strings_add(&reply->notices, "Thank you all");
    strings_add(&reply->messages, "First");
    strings_add(&reply->messages, "Second");
    stage_reply(stage, project, reply);
    ck_assert(project->ended && project->contact_failures == 1);
    ck_assert(stage_logged(stage, "Thank you all") == 1 && stage_logged(stage, "First") == 1);
    ck_assert_int_eq(stage_logged(stage, "Second; next try"), 1);
    stage_free(stage);
}

TEST(a_suspended_project_is_called_when_the_manager_says_so)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    command_suspend_project(stage->client, project, true);
    project->pending = PURPOSE_MANAGER;
    stage_settle(stage);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project));
    stage_free(stage);
}

TEST(a_task_that_names_no_version_gets_the_newest)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    stage_offer(stage, reply, (struct job_spec){ 0 });
    reply->versions[0]->version_num = 712;
    reply->tasks[0].version_num = 0;
    stage_reply(stage, project, reply);
    ck_assert_int_eq(INDEX_FIND(&project->tasks, "task1", struct task)->version->version_num, 712);
    stage_free(stage);
}

TEST(a_resource_is_dry_from_a_refusal_until_work_comes)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    reply->too_recent = true;
    stage_reply(stage, project, reply);
    ck_assert_uint_eq(project->no_work.count, 0);
    stage_reply(stage, project, next_reply(stage, project));
    ck_assert_uint_eq(project->no_work.count, 2);
    stage_give(stage, project, (struct job_spec){ .gpus = 1 });
    ck_assert(project->no_work.count == 1 && strings_contain(&project->no_work, "CPU"));
    stage_free(stage);
}

static void call_manager(struct stage *stage)
{
    struct error error;
    if (!stage->client->manager.login.url)
        command_take_manager_login(stage->client,
                                   &(struct manager_login){ .url = "https://manager.test/",
                                                            .authenticator = "token",
                                                            .next_rpc_time = START_TIME + DAY,
                                                            .dynamic = true });
    ck_assert(command_sync_manager(stage->client, &error));
    stage_settle(stage);
}

/* The manager names the project, to have it finish or else to keep it. */
static void answer_manager(struct stage *stage, bool finish, int code)
{
    struct manager_reply *reply = NEW(struct manager_reply);
    manager_login_copy(&reply->login, &stage->client->manager.attempt);
    reply->signing_key = xstrdup("key");
    reply->repeat_sec = DAY;
    *ARRAY_ADD(reply->accounts, reply->account_count) =
        (struct managed_account){ .url = xstrdup(client_project(stage->client, 0)->url),
                                  .detach_when_done = finish,
                                  .resource_share = -1,
                                  .user_total_ec = 12 };
    stage_take(stage, CALL_MANAGER, NULL);
    stage_post(
        stage,
        (struct event){ .kind = EVENT_MANAGER_REPLY, .manager_reply = reply, .error.code = code });
}

TEST(time_is_counted_as_it_is_used_and_only_once)
{
    struct stage *stage = stage_new(2, 1);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .cpus = 0.5, .gpus = 1 });
    stage_wait(stage, 100);
    call_manager(stage);
    ck_assert_double_eq_tol(project->gpu_usage.seconds, 100, 1e-3);
    ck_assert_double_eq_tol(project->cpu_usage.seconds, 50, 1e-3);
    stage_wait(stage, 20);
    stage_exit(stage, task, (struct ending){ .kind = ENDED_INTERRUPTED }); /* it starts over */
    stage_wait(stage, 300);
    double last_run = job_elapsed(&task->job, stage->client->now);
    stage_finish(stage, task);
    ck_assert_double_gt(last_run, 0);
    ck_assert_double_eq_tol(project->gpu_usage.seconds, 120 + last_run, 1e-3);
    /* A day at one GFLOPS is 200 credits. */
    ck_assert_double_eq_tol(project->cpu_usage.credit, project->cpu_usage.seconds * 200 / DAY,
                            1e-6);
    stage_free(stage);
}

TEST(a_managed_project_stays_until_the_manager_has_its_last_totals)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ 0 });
    call_manager(stage);
    answer_manager(stage, true, 0);
    call_manager(stage); /* this request leaves before the task ends */
    stage_finish(stage, task);
    struct reply *reply = next_reply(stage, project);
    strings_add(&reply->acks, task->name);
    stage_reply(stage, project, reply);
    if (stage_has(stage, CALL_SCHEDULER, project))
        stage_reply(stage, project, NULL);
    answer_manager(stage, true, 0);
    call_manager(stage);
    answer_manager(stage, true, ERR_CONNECT);
    ck_assert(client_project_count(stage->client) == 1 && !project->tasks.head);
    call_manager(stage);
    answer_manager(stage, true, 0);
    ck_assert_uint_eq(client_project_count(stage->client), 0);
    stage_free(stage);
}

TEST(the_credit_of_a_dynamic_managers_shared_account_is_not_the_users)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    call_manager(stage);
    answer_manager(stage, false, 0);
    struct reply *reply = next_reply(stage, project);
    reply->account.user_total_credit = reply->account.host_total_credit = 1e9;
    stage_reply(stage, project, reply);
    ck_assert(project->account.user_total_credit == 12 &&
              project->account.host_total_credit == 1e9);
    stage_free(stage);
}

TEST(the_user_is_told_once_that_an_app_waits_for_the_suspended_network)
{
    struct stage *stage = NULL;
    struct task *task = stage_with_tasks(&stage, 1, 1, (struct job_spec){ 0 });
    stage_report(stage, task, (struct progress){ .wants_network = true });
    ck_assert_int_eq(stage_logged(stage, "needs the network"), 0);
    command_set_mode(stage->client, ACTIVITY_NETWORK, MODE_NEVER, 0);
    stage_settle(stage);
    for (int i = 0; i < 2; i++)
        stage_report(stage, task, (struct progress){ .wants_network = true });
    ck_assert_int_eq(stage_logged(stage, "needs the network"), 1);
    stage_free(stage);
}
