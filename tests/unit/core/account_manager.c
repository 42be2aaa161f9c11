/* When the account manager is called, and what its replies do. */
#include "tests/unit/core/stage.h"

static void join(struct stage *stage, bool dynamic, double next_call)
{
    command_take_manager_login(stage->client,
                               &(struct manager_login){ .url = "https://manager.test/",
                                                        .authenticator = "token",
                                                        .next_rpc_time = next_call,
                                                        .dynamic = dynamic });
    stage_settle(stage);
}

static struct manager_reply *reply_for(const struct stage *stage, const char *key)
{
    struct manager_reply *reply = NEW(struct manager_reply);
    manager_login_copy(&reply->login, &stage->client->manager.attempt);
    reply->signing_key = xstrdup(key);
    reply->repeat_sec = DAY;
    return reply;
}

static void answer(struct stage *stage, struct manager_reply *reply, int code)
{
    stage_take(stage, CALL_MANAGER, NULL);
    stage_post(
        stage,
        (struct event){ .kind = EVENT_MANAGER_REPLY, .manager_reply = reply, .error.code = code });
}

static void name_project(struct stage *stage, const struct project *project)
{
    struct error error;
    ck_assert(command_sync_manager(stage->client, &error));
    stage_settle(stage);
    struct manager_reply *reply = reply_for(stage, "key");
    struct managed_account *account = ARRAY_ADD(reply->accounts, reply->account_count);
    *account = (struct managed_account){ .url = xstrdup(project->url),
                                         .authenticator = xstrdup("2_weak"),
                                         .abort_not_started = true,
                                         .resource_share = -1 };
    strings_add(&account->no_rsc, "CPU");
    answer(stage, reply, 0);
}

TEST(a_manager_replaces_only_weak_keys_and_aborts_only_what_has_not_started)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *started = stage_give(stage, project, (struct job_spec){ .cpus = 4 });
    struct task *queued = stage_give(stage, project, (struct job_spec){ .cpus = 4 });
    join(stage, false, START_TIME + DAY);
    name_project(stage, project);
    ck_assert_str_eq(project->authenticator, "key");
    ck_assert(!started->failure && queued->failure == RESULT_ABORTED);
    ck_assert(project->sched.rsc[CPU].barred_by_preferences);
    text_set(&project->authenticator, "1_weak");
    name_project(stage, project);
    ck_assert_str_eq(project->authenticator, "2_weak");
    stage_free(stage);
}

TEST_LOOP(only_a_dynamic_manager_is_called_early_for_an_idle_device, 2)
{
    struct stage *stage = stage_new(4, 0);
    join(stage, _i, START_TIME + DAY);
    stage_wait(stage, (_i ? 600 : DAY) - 1);
    ck_assert(!stage_has(stage, CALL_MANAGER, NULL));
    stage_wait(stage, 1);
    ck_assert(stage_has(stage, CALL_MANAGER, NULL));
    stage_free(stage);
}

TEST(a_failure_is_tried_again_after_a_wait_that_no_clock_step_changes)
{
    struct stage *stage = stage_new(1, 0);
    join(stage, false, 0);
    answer(stage, reply_for(stage, "key"), ERR_CONNECT);
    client_note_clock_step(stage->client, -30 * DAY);
    stage_wait(stage, 599);
    ck_assert(!stage_has(stage, CALL_MANAGER, NULL));
    stage_wait(stage, 602);
    ck_assert(stage_has(stage, CALL_MANAGER, NULL));
    stage_free(stage);
}

TEST(the_stored_time_of_the_next_call_follows_a_clock_step)
{
    struct stage *stage = stage_new(1, 0);
    join(stage, false, START_TIME + HOUR);
    client_note_clock_step(stage->client, -DAY);
    ck_assert_double_eq(stage->client->manager.login.next_rpc_time, START_TIME + HOUR - DAY);
    stage_free(stage);
}

TEST(a_reply_with_another_key_is_not_obeyed)
{
    struct stage *stage = stage_new(1, 0);
    join(stage, false, 0);
    answer(stage, reply_for(stage, "key"), 0);
    stage_wait(stage, DAY);
    struct manager_reply *reply = reply_for(stage, "other");
    reply->host_venue = xstrdup("work");
    answer(stage, reply, 0);
    ck_assert_int_eq(stage->client->manager.outcome.code, ERR_SIGNATURE);
    ck_assert_ptr_null(stage->client->machine.venue);
    stage_free(stage);
}

TEST(a_reply_that_comes_after_leaving_is_dropped)
{
    struct stage *stage = stage_new(1, 0);
    join(stage, false, 0);
    command_leave_manager(stage->client);
    answer(stage, reply_for(stage, "key"), 0);
    ck_assert(!stage->client->manager.login.url && !stage->client->manager.outcome.code);
    stage_free(stage);
}
