/* Replies that are not simply new work. */
#include "tests/unit/core/stage.h"

static struct reply *next_reply(struct stage *stage, struct project *project)
{
    if (!stage_has(stage, CALL_SCHEDULER, project)) {
        command_update(stage->client, project);
        stage_settle(stage);
    }
    return reply_new(project);
}

static void give_host_number(struct stage *stage, struct project *project, int hostid)
{
    struct reply *reply = next_reply(stage, project);
    reply->hostid = hostid;
    stage_reply(stage, project, reply);
}

TEST(a_host_that_is_given_a_second_number_takes_a_new_identity)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    char **identity = &stage->client->machine.info.host_cpid;
    text_set(identity, "first");
    give_host_number(stage, project, 7);
    give_host_number(stage, project, 7);
    ck_assert_str_eq(*identity, "first");
    give_host_number(stage, project, 8);
    ck_assert_int_eq(project->hostid, 8);
    ck_assert_uint_eq(strlen(*identity), 32);
    stage_free(stage);
}

TEST(a_project_that_is_down_is_left_alone_for_as_long_as_it_asks_and_then_called)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = next_reply(stage, project);
    reply->project_is_down = true;
    reply->request_delay = HOUR;
    stage_reply(stage, project, reply);
    ck_assert_int_eq(stage_logged(stage, "The project is down"), 1);
    stage_wait(stage, HOUR - 1);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_wait(stage, HOUR);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project));
    stage_free(stage);
}

TEST(a_task_that_is_sent_again_only_changes_its_deadline)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .deadline = DAY });
    stage->jobs_made = 0;
    ck_assert_ptr_eq(stage_give(stage, project, (struct job_spec){ .deadline = 2 * DAY }), task);
    ck_assert_double_eq(task->job.deadline, START_TIME + 2 * DAY);
    ck_assert_uint_eq(index_count(&project->tasks), 1);
    ck_assert(stage_has(stage, START, task) && !stage_has(stage, SIGNAL, task));
    stage_free(stage);
}

TEST_LOOP(a_task_that_lacks_a_record_is_refused_with_the_cause_and_the_next_is_taken, 3)
{
    static const char *const causes[] = { "its file in is not described",
                                          "there is no usable version 5",
                                          "its app is not described" };
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = next_reply(stage, project);
    stage_offer(stage, reply, (struct job_spec){ .cpus = 1, .input = "in" });
    stage_offer(stage, reply, (struct job_spec){ 0 });
    if (_i == 0)
        text_set(&reply->files[0]->name, "other");
    else if (_i == 1)
        reply->tasks[0].version_num = 5;
    else
        text_set(&reply->apps[0]->name, "other");
    stage_reply(stage, project, reply);
    ck_assert_int_eq(stage_logged(stage, causes[_i]), 1);
    ck_assert(!index_find(&project->tasks, "task1") && index_find(&project->tasks, "task2"));
    stage_free(stage);
}

TEST(a_workunit_may_have_sixteen_tasks_in_a_reply)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = next_reply(stage, project);
    for (int i = 0; i < 17; i++) {
        stage_offer(stage, reply, (struct job_spec){ 0 });
        text_set(&reply->tasks[i].task->workunit.name, "task1");
    }
    stage_reply(stage, project, reply);
    ck_assert_uint_eq(index_count(&project->tasks), 16);
    ck_assert_int_eq(stage_logged(stage, "more than 16 tasks"), 1);
    stage_free(stage);
}
