/* A task's way from a scheduler's reply to its acknowledgement. */
#include "tests/unit/core/stage.h"

TEST(a_task_goes_from_offer_to_acknowledgement)
{
    struct stage *stage = stage_new(1, 0);
    stage->manual[TRANSFER] = true;
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(
        stage, project, (struct job_spec){ .seconds = DAY, .input = "in", .has_output = true });
    ck_assert_int_eq(task->state, TASK_DOWNLOADING);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_wait(stage, 100);
    stage_finish(stage, task);
    ck_assert_int_eq(task->state, TASK_UPLOADING);
    ck_assert_double_eq(task->job.elapsed, 100);
    stage_reply(stage, project, NULL); /* the request for more work */
    stage_grant(stage, TRANSFER, NULL);
    ck_assert_int_eq(task_result_state(task), RESULT_UPLOADED);
    ck_assert_uint_eq(project->contact.reported, 1);

    struct reply *reply = reply_new(project);
    strings_add(&reply->acks, task->name);
    stage_reply(stage, project, reply);
    ck_assert_uint_eq(index_count(&project->tasks), 0);
    ck_assert_uint_eq(index_count(&project->files), 0);
    ck_assert_int_eq(project->jobs_succeeded, 1);
    stage_free(stage);
}
