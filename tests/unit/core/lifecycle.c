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

TEST(a_request_leaves_only_once_its_sequence_number_is_on_disk)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    int seqno = project->rpc_seqno;
    stage->manual[COMMIT] = true;
    command_update(stage->client, project);
    stage_wait(stage, 5);
    ck_assert_int_eq(project->rpc_seqno, seqno + 1);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_grant(stage, COMMIT, NULL);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project));
    ck_assert_int_eq(project->contact.seqno, seqno);
    stage_free(stage);
}

TEST(a_result_is_on_disk_before_its_slot_is_cleared_or_its_output_sent)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .has_output = true });
    struct task *next = stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    stage->manual[COMMIT] = stage->manual[CLEAR] = stage->manual[TRANSFER] = true;
    stage_finish(stage, task);
    ck_assert(next->state == TASK_RUNNING && next->slot == 1);
    stage_wait(stage, 1);
    ck_assert(!stage_has(stage, CLEAR, NULL) && !stage_has(stage, TRANSFER, NULL));
    while (stage_has(stage, COMMIT, NULL))
        stage_grant(stage, COMMIT, NULL);
    ck_assert(stage_take(stage, CLEAR, NULL).detail == 0 && stage_has(stage, TRANSFER, NULL));
    stage_free(stage);
}

/* Three running tasks and a queue, just after a commit. Later commits wait for the test. */
static struct stage *stage_three(struct task **tasks, int queued)
{
    struct stage *stage = stage_new(3, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    for (int i = 0; i < 3; i++)
        tasks[i] =
            stage_give(stage, project, (struct job_spec){ .seconds = DAY, .has_output = true });
    for (int i = 0; i < queued; i++)
        stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    command_update(stage->client, project); /* a call stays open, so no other needs a commit */
    stage_settle(stage);
    ck_assert_double_eq(stage->client->last_commit, stage->client->now);
    stage->manual[COMMIT] = stage->manual[CLEAR] = stage->manual[TRANSFER] = true;
    return stage;
}

TEST(results_in_quick_succession_share_a_commit_within_a_second)
{
    struct task *tasks[3];
    struct stage *stage = stage_three(tasks, 3);
    stage_finish(stage, tasks[0]);
    stage_wait(stage, 0.5);
    stage_finish(stage, tasks[1]);
    ck_assert(!stage_has(stage, COMMIT, NULL));
    stage_wait(stage, 0.5);
    stage_grant(stage, COMMIT, NULL);
    ck_assert(!stage_has(stage, COMMIT, NULL));
    ck_assert_int_eq(stage_take(stage, CLEAR, NULL).detail, 0);
    ck_assert_int_eq(stage_take(stage, CLEAR, NULL).detail, 1);
    stage_free(stage);
}

TEST(a_result_that_no_other_can_join_is_committed_at_once)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .has_output = true });
    project->sched.rsc[CPU].barred_by_preferences = true; /* so no CPU waits for it */
    command_update(stage->client, project);
    stage_settle(stage);
    stage->manual[COMMIT] = true;
    stage_finish(stage, task);
    ck_assert(stage_has(stage, COMMIT, NULL));
    stage_free(stage);
}

TEST(a_result_that_leaves_a_cpu_idle_is_committed_at_once)
{
    struct task *tasks[3];
    struct stage *stage = stage_three(tasks, 0);
    stage_finish(stage, tasks[0]);
    ck_assert(stage_has(stage, COMMIT, NULL));
    stage_free(stage);
}

TEST_LOOP(a_result_whose_output_has_left_its_slot_is_committed_at_once, 3)
{
    struct task *tasks[3];
    struct stage *stage = stage_three(tasks, 3);
    tasks[0]->outputs.items[0].copy_file = _i == 0;
    tasks[0]->outputs.items[0].file->gzip_when_done = _i == 1;
    text_set(&tasks[0]->version->file_prefix, _i == 2 ? "shared" : NULL);
    stage_finish(stage, tasks[0]);
    ck_assert(stage_has(stage, COMMIT, NULL));
    stage_free(stage);
}

static size_t rows_for_one_task(int queued)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .has_output = true });
    struct reply *reply = reply_new(project);
    for (int i = 0; i < queued; i++)
        stage_offer(stage, reply, (struct job_spec){ .seconds = DAY, .deadline = 1e4 * DAY });
    stage_reply(stage, project, reply);
    size_t before = stage->rows_saved;
    stage_finish(stage, task);
    size_t rows = stage->rows_saved - before;
    stage_free(stage);
    return rows;
}

TEST(what_is_written_for_a_task_does_not_grow_with_the_queue)
{
    ck_assert_uint_eq(rows_for_one_task(2000), rows_for_one_task(5));
}

TEST(a_task_paused_before_its_first_checkpoint_stays_in_memory)
{
    struct stage *stage = stage_new(1, 0);
    struct task *task =
        stage_give(stage, stage_attach(stage, "alpha", 100), (struct job_spec){ 0 });
    command_suspend_task(stage->client, task, true);
    stage_wait(stage, 50);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_PAUSE);
    command_suspend_task(stage->client, task, false);
    stage_wait(stage, 10);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_RESUME);
    ck_assert_double_eq(job_elapsed(&task->job, stage->client->now), 10);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS, .task = task, .progress = { 9, 9 } });
    command_suspend_project(stage->client, task->project, true);
    stage_settle(stage);
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    stage_exit(stage, task, (struct ending){ ENDED_CRASHED, 11 }); /* on its way out: no matter */
    ck_assert(task->state == TASK_READY && !task->failure);
    stage_free(stage);
}

TEST(quitting_waits_for_apps_and_for_the_last_commit)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ 0 });
    stage->manual[COMMIT] = true;
    command_quit(stage->client);
    command_hang_up(stage->client);
    stage_take(stage, CANCEL, project);
    stage_take(stage, CALL_SCHEDULER, project);
    stage_post(stage, (struct event){
                          .kind = EVENT_REPLY, .project = project, .error.code = ERR_CANCELLED });
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    stage_finish(stage, task); /* it was just finishing */
    ck_assert_int_eq(task->state, TASK_REPORTABLE);
    while (stage_has(stage, COMMIT, NULL)) {
        ck_assert(!client_has_quit(stage->client));
        stage_grant(stage, COMMIT, NULL);
    }
    ck_assert(client_has_quit(stage->client));
    ck_assert_int_eq(project->contact_failures, 0);
    stage_free(stage);
}

TEST_LOOP(a_reset_or_detach_waits_for_what_is_in_flight, 2)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .input = "in" });
    stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    (_i ? command_detach : command_reset)(stage->client, project);
    stage_settle(stage);
    ck_assert_uint_eq(index_count(&project->tasks), 1);
    stage_exit(stage, task, (struct ending){ .code = 194 });
    ck_assert_uint_eq(client_project_count(stage->client), _i ? 0 : 1);
    if (!_i)
        ck_assert(!project->files.head && !project->versions.count &&
                  stage_has(stage, CALL_SCHEDULER, project));
    ck_assert(!stage->client->slots[0].taken);
    stage_free(stage);
}

TEST(results_that_are_not_acknowledged_are_kept_and_not_resent_at_once)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    stage_finish(stage, task);
    stage_reply(stage, project, NULL); /* the request for more work, which left first */
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_reply(stage, project, NULL);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_wait(stage, 120);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project) && project->contact.reported == 1);
    stage_free(stage);
}

TEST(the_project_can_abort_tasks)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *running = stage_give(stage, project, (struct job_spec){ 0 });
    struct task *waiting = stage_give(stage, project, (struct job_spec){ 0 });
    struct reply *reply = reply_new(project);
    strings_add(&reply->aborts_if_unstarted, running->name);
    strings_add(&reply->aborts_if_unstarted, waiting->name);
    strings_add(&reply->acks, running->name); /* a mistake, which must not lose it */
    stage_reply(stage, project, reply);
    ck_assert_int_eq(running->state, TASK_RUNNING);
    ck_assert(task_result_state(waiting) == RESULT_ABORTED &&
              waiting->exit_status == EXIT_ABORTED_BY_PROJECT);
    stage_free(stage);
}

TEST(a_bad_task_in_a_reply_costs_no_other)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    stage_offer(stage, reply, (struct job_spec){ .input = "../../escape" });
    stage_offer(stage, reply, (struct job_spec){ .gpus = 1 });
    stage_offer(stage, reply, (struct job_spec){ 0 });
    stage_reply(stage, project, reply);
    ck_assert_int_eq(stage_logged(stage, "\"../../escape\" is not a safe file name"), 1);
    ck_assert_int_eq(INDEX_FIND(&project->tasks, "task2", struct task)->exit_status,
                     EXIT_GPU_MISSING);
    ck_assert_int_eq(INDEX_FIND(&project->tasks, "task3", struct task)->state, TASK_RUNNING);
    stage_free(stage);
}

TEST_LOOP(a_wait_keeps_its_length_when_the_clock_is_set, 2)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    stage_offer(stage, reply, (struct job_spec){ 0 });
    reply->request_delay = 600;
    stage_reply(stage, project, reply);
    stage_wait(stage, 100);
    client_note_clock_step(stage->client, _i ? 30 * DAY : -30 * DAY);
    stage_wait(stage, 499);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_wait(stage, 1);
    ck_assert(stage_has(stage, CALL_SCHEDULER, project));
    const struct task *task = INDEX_FIND(&project->tasks, "task1", struct task);
    ck_assert_double_eq(job_elapsed(&task->job, stage->client->now), 600);
    stage_free(stage);
}

TEST(a_clock_that_is_set_ahead_costs_no_task)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *first = stage_give(stage, project, (struct job_spec){ .deadline = 7 * DAY });
    struct task *next = stage_give(stage, project, (struct job_spec){ .deadline = 7 * DAY });
    client_note_clock_step(stage->client, 30 * DAY);
    stage_wait(stage, 60);
    stage_finish(stage, first);
    ck_assert_int_eq(next->state, TASK_RUNNING);
    client_note_clock_step(stage->client, -30 * DAY);
    ck_assert_double_le(first->completed, stage->client->now);
    stage_free(stage);
}

TEST(a_clock_that_is_set_back_does_not_lengthen_the_start_delay)
{
    struct stage *stage = stage_new(1, 0);
    stage->client->settings.options.start_delay = 60;
    stage->client->limits.past_start_delay = false;
    client_note_clock_step(stage->client, -30 * DAY);
    stage_settle(stage);
    stage_wait(stage, 59);
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_TASKS), SUSPEND_START_DELAY);
    stage_wait(stage, 1);
    ck_assert_int_eq(client_suspend_reason(stage->client, ACTIVITY_TASKS), SUSPEND_NONE);
    stage_free(stage);
}

TEST(while_the_host_sleeps_waits_pass_and_tasks_do_not_run)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_NEVER, HOUR);
    stage_wait(stage, 100);
    client_note_sleep(stage->client, 8 * HOUR);
    stage_settle(stage);
    ck_assert_double_eq(job_elapsed(&task->job, stage->client->now), 100);
    ck_assert_int_eq(client_mode(stage->client, ACTIVITY_GPU), MODE_AUTO);
    ck_assert_double_lt(stage->client->machine.time.on_frac, 0.97);
    stage_free(stage);
}

TEST(an_app_version_that_is_long_unused_expires)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    stage_finish(stage, task);
    struct reply *reply = reply_new(project);
    strings_add(&reply->acks, task->name);
    stage_reply(stage, project, reply);
    for (int month = 0; month < 3; month++) {
        ck_assert_uint_eq(project->versions.count, 1);
        stage_wait(stage, 25 * DAY);
        stage_reply(stage, project, NULL);
    }
    ck_assert_uint_eq(project->versions.count, 0);
    stage_free(stage);
}
