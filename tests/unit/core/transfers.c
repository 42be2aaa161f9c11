/* The order of transfers, their retries, and the tasks that wait for them. */
#include "tests/unit/core/stage.h"

static struct stage *stage;
static struct project *project;

static void begin(int cpus)
{
    stage = stage_new(cpus, 0);
    stage->manual[TRANSFER] = true;
    stage->client->settings.options.max_file_xfers = 1;
    project = stage_attach(stage, "alpha", 100);
}

static struct task *needing(const char *input)
{
    return stage_give(stage, project, (struct job_spec){ .input = input, .has_output = true });
}

static const char *moving_name(void)
{
    for (size_t i = 0; i < stage->request_count; i++)
        if (stage->requests[i].kind == TRANSFER)
            return ((struct transfer *)stage->requests[i].subject)->file->name;
    return "";
}

static struct file *file_named(const char *name)
{
    return INDEX_FIND(&project->files, name, struct file);
}

static void fail_transfer(int code, double bytes)
{
    struct transfer *transfer = stage_take(stage, TRANSFER, NULL).subject;
    stage_post(stage, (struct event){ .kind = EVENT_TRANSFERRED,
                                      .transfer = transfer,
                                      .bytes = bytes,
                                      .error = error_of(code, "cause") });
}

TEST(one_download_releases_all_the_tasks_that_wait_for_it)
{
    begin(2);
    struct task *a = needing("shared"), *b = needing("shared");
    ck_assert(a->unmet == 1 && b->unmet == 1);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(a->state == TASK_RUNNING && b->state == TASK_RUNNING);
    ck_assert(!stage_has(stage, TRANSFER, NULL));
    stage_free(stage);
}

TEST(an_upload_waits_for_no_download_and_downloads_keep_to_their_limit)
{
    begin(1);
    struct task *done = needing(NULL);
    needing("first");
    needing("second");
    stage_finish(stage, done);
    ck_assert_int_eq(file_named("first")->transfer->state, TRANSFER_MOVING);
    ck_assert_int_eq(file_named(done->name)->transfer->state, TRANSFER_MOVING);
    ck_assert_int_eq(file_named("second")->transfer->state, TRANSFER_QUEUED);
    fail_transfer(ERR_CONNECT, 0);
    ck_assert_int_eq(file_named("second")->transfer->state, TRANSFER_MOVING);
    stage_free(stage);
}

TEST(a_garbled_file_is_fetched_four_times_and_costs_only_its_tasks)
{
    begin(2);
    struct task *unlucky = needing("bad"), *other = needing(NULL);
    int tries = 0;
    for (; stage_has(stage, TRANSFER, NULL); tries++) {
        fail_transfer(ERR_MD5, 100);
        stage_wait(stage, 3);
    }
    ck_assert_int_eq(tries, 4);
    ck_assert(task_result_state(unlucky) == RESULT_DOWNLOADING &&
              unlucky->exit_status == ERR_TASK_DOWNLOAD);
    assert_contains(unlucky->message, "file bad: error -119");
    ck_assert_int_eq(stage_logged(stage, "cause"), 1);
    ck_assert_int_eq(other->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_download_that_never_works_is_given_up_in_the_end)
{
    begin(1);
    struct task *task = needing("in");
    fail_transfer(ERR_HTTP_TRANSIENT, 500);
    ck_assert_str_eq(moving_name(), "in"); /* a cut link is resumed at once */
    fail_transfer(ERR_CONNECT, 0);
    ck_assert_int_eq(task->job.state, JOB_HIDDEN);
    ck_assert_uint_eq(project->sched.stalled_jobs, 1);
    stage_wait(stage, 59);
    ck_assert_str_eq(moving_name(), "");
    int tries = 1;
    for (; !task->failure; tries++) {
        stage_wait(stage, 6 * HOUR);
        fail_transfer(ERR_CONNECT, 0);
    }
    ck_assert_int_eq(tries, 1 + 90 * 4); /* after 90 days, as BOINC */
    ck_assert_uint_eq(project->sched.stalled_jobs, 0);
    stage_free(stage);
}

TEST_LOOP(a_file_is_lost_only_if_every_url_says_so, 2)
{
    begin(1);
    struct task *task = needing("in");
    strings_add(&task->workunit.inputs.items[0].file->download_urls, "https://mirror.test/");
    fail_transfer(_i ? ERR_CONNECT : ERR_HTTP_PERMANENT, 0);
    fail_transfer(ERR_HTTP_PERMANENT, 0);
    ck_assert_int_eq(task->exit_status, _i ? 0 : ERR_TASK_DOWNLOAD);
    if (_i) {
        command_retry_transfer(stage->client, task_awaited(task, &(size_t){ 0 }));
        stage_settle(stage);
        stage_grant(stage, TRANSFER, NULL);
        ck_assert_int_eq(task->state, TASK_RUNNING);
    }
    stage_free(stage);
}

/* Fails every attempt until none is left, by its URL, and counts them. Stops at 100. */
static int fail_all(int at_project, int at_mirror)
{
    int count = 0;
    for (; count < 100 && stage_has(stage, TRANSFER, NULL); count++) {
        const struct transfer *moving = file_named(moving_name())->transfer;
        fail_transfer(strstr(transfer_url(moving), "mirror") ? at_mirror : at_project, 0);
    }
    return count;
}

/* The dead mirror comes last or first, and the live server is overloaded or lacks the file. */
TEST_LOOP(a_mirror_that_is_backed_off_is_waited_for, 4)
{
    begin(1);
    struct task *task = needing("in");
    struct strings *urls = &task->workunit.inputs.items[0].file->download_urls;
    strings_add(urls, _i & 1 ? urls->items[0] : "https://mirror.test/");
    if (_i & 1)
        text_set(&urls->items[0], "https://mirror.test/");
    for (int round = 0; round < 6; round++) {
        int tries = fail_all(_i & 2 ? ERR_HTTP_PERMANENT : ERR_HTTP_TRANSIENT, ERR_CONNECT);
        ck_assert(tries >= 1 && tries <= 2);
        ck_assert_int_eq(task->state, TASK_DOWNLOADING);
        stage_wait(stage, DAY);
        if (round >= 2) /* as if other files had just found it dead again */
            for (size_t i = 0; i < project->server_count; i++)
                if (strstr(project->servers[i].origin, "mirror"))
                    project->servers[i].until = stage->client->now + 2 * DAY;
    }
    stage_free(stage);
}

TEST(a_server_that_refuses_file_after_file_gets_a_pause_in_that_direction)
{
    begin(1);
    struct task *done = needing(NULL);
    struct reply *reply = reply_new(project);
    for (char name[] = "in_a"; name[3] <= 'z'; name[3]++)
        stage_offer(stage, reply, (struct job_spec){ .input = name });
    command_update(stage->client, project);
    stage_wait(stage, 10);
    stage_reply(stage, project, reply);
    ck_assert_int_eq(fail_all(ERR_HTTP_TRANSIENT, 0), 8);
    stage_finish(stage, done);
    ck_assert_str_eq(moving_name(), done->name);
    stage_grant(stage, TRANSFER, NULL);
    stage_wait(stage, 59);
    ck_assert_str_eq(moving_name(), "");
    stage_wait(stage, 61);
    ck_assert_int_eq(fail_all(ERR_HTTP_TRANSIENT, 0), 8);
    stage->manual[TRANSFER] = false;
    stage_wait(stage, 600);
    ck_assert_uint_eq(stage->client->transfers.count, 0);
    stage_free(stage);
}

TEST(an_upload_is_tried_for_months_unless_the_server_refuses_it)
{
    begin(1);
    struct task *task = needing(NULL);
    stage_finish(stage, task);
    for (int day = 0; day < 80; day++) {
        fail_transfer(ERR_UPLOAD_TRANSIENT, 0);
        stage_wait(stage, DAY);
    }
    ck_assert_int_eq(task->state, TASK_UPLOADING);
    fail_transfer(ERR_UPLOAD_PERMANENT, 0);
    ck_assert(task_result_state(task) == RESULT_UPLOAD_FAILED &&
              task->exit_status == ERR_TASK_UPLOAD);
    stage_free(stage);
}

TEST(a_transfer_that_no_task_needs_is_cancelled)
{
    begin(1);
    struct task *a = needing("shared"), *b = needing("shared");
    command_abort_task(stage->client, a);
    ck_assert(!stage_has(stage, CANCEL, NULL));
    command_abort_task(stage->client, b);
    stage_take(stage, CANCEL, NULL);
    fail_transfer(ERR_CANCELLED, 0);
    ck_assert_uint_eq(stage->client->transfers.count, 0);
    ck_assert_int_eq(b->exit_status, EXIT_ABORTED_BY_USER);
    stage_free(stage);
}

TEST(the_user_can_abort_a_transfer_or_suspend_them_all)
{
    begin(1);
    struct task *task = needing("in");
    command_set_mode(stage->client, ACTIVITY_NETWORK, MODE_NEVER, 100);
    stage_settle(stage);
    stage_take(stage, CANCEL, NULL);
    fail_transfer(ERR_CANCELLED, 0);
    ck_assert_str_eq(moving_name(), "");
    stage_wait(stage, 100);
    ck_assert_str_eq(moving_name(), "in");
    command_abort_transfer(stage->client, task_awaited(task, &(size_t){ 0 }));
    fail_transfer(ERR_CANCELLED, 0);
    ck_assert_int_eq(task->exit_status, ERR_TASK_DOWNLOAD);
    stage_free(stage);
}

/* Three tasks of a program of two files, "x" and "y". The last also needs "in". */
static void give_program(struct task **tasks)
{
    begin(3);
    stage->client->settings.options.unsigned_apps_ok = true;
    struct reply *reply = reply_new(project);
    for (int i = 0; i < 3; i++) {
        stage_offer(stage, reply, (struct job_spec){ .input = i == 2 ? "in" : NULL });
        tasks[i] = reply->tasks[i].task;
    }
    stage_offer_file(reply, &reply->versions[0]->files, "x", false);
    stage_offer_file(reply, &reply->versions[0]->files, "y", false);
    stage_reply(stage, project, reply);
}

TEST(the_tasks_of_a_program_share_one_wait_for_its_files)
{
    struct task *tasks[3];
    give_program(tasks);
    stage_grant(stage, TRANSFER, NULL);
    struct task *late = needing(NULL);
    ck_assert_uint_eq(file_named("y")->transfer->needs.count, 1);
    command_abort_task(stage->client, tasks[0]);
    ck_assert(!stage_has(stage, CANCEL, NULL));
    ck_assert(tasks[1]->state == TASK_DOWNLOADING && late->state == TASK_DOWNLOADING);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(tasks[1]->state == TASK_RUNNING && late->state == TASK_RUNNING);
    ck_assert_int_eq(tasks[2]->state, TASK_DOWNLOADING);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert_int_eq(tasks[2]->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_stalled_file_of_a_program_stalls_its_tasks_until_it_has_come)
{
    struct task *tasks[3];
    give_program(tasks);
    fail_transfer(ERR_HTTP_TRANSIENT, 0);
    needing(NULL);
    ck_assert_uint_eq(project->sched.stalled_jobs, 4);
    command_abort_task(stage->client, tasks[0]);
    stage_grant(stage, TRANSFER, NULL);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert_uint_eq(project->sched.stalled_jobs, 3);
    command_retry_transfer(stage->client, file_named("x")->transfer);
    stage_settle(stage);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert_uint_eq(project->sched.stalled_jobs, 0);
    ck_assert(tasks[1]->state == TASK_RUNNING && tasks[2]->state == TASK_RUNNING);
    stage_free(stage);
}

TEST(a_lost_file_of_a_program_fails_all_its_tasks_and_ends_their_downloads)
{
    struct task *tasks[3];
    give_program(tasks);
    fail_transfer(ERR_HTTP_PERMANENT, 0);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(tasks[i]->exit_status, ERR_TASK_DOWNLOAD);
    ck_assert_uint_eq(stage->client->transfers.count, 0);
    stage_free(stage);
}

TEST(a_new_task_also_waits_for_a_file_that_its_program_has_lost_meanwhile)
{
    struct task *tasks[3];
    give_program(tasks);
    stage_grant(stage, TRANSFER, NULL);
    file_named("x")->present = false;
    struct task *late = needing(NULL);
    stage_grant(stage, TRANSFER, file_named("y")->transfer);
    ck_assert_int_eq(late->state, TASK_DOWNLOADING);
    command_abort_task(stage->client, tasks[1]);
    while (stage_has(stage, TRANSFER, NULL))
        stage_grant(stage, TRANSFER, NULL);
    ck_assert(file_named("x")->present && late->state == TASK_RUNNING);
    stage_free(stage);
}

TEST(an_unsigned_program_is_not_even_fetched)
{
    begin(1);
    struct reply *reply = reply_new(project);
    stage_offer(stage, reply, (struct job_spec){ .input = "program" });
    struct file_refs *program = &reply->versions[0]->files;
    ARRAY_ADD(program->items, program->count)->file_name = xstrdup("program");
    stage_reply(stage, project, reply);
    ck_assert(!stage_has(stage, TRANSFER, NULL));
    ck_assert_int_eq(stage_logged(stage, "did not sign it"), 1);
    ck_assert_int_eq(project->jobs_failed, 1);
    stage_free(stage);
}

TEST(an_input_that_has_gone_is_fetched_again)
{
    begin(1);
    stage->manual[STAGE] = true;
    struct task *task = needing("in");
    stage_grant(stage, TRANSFER, NULL);
    stage_take(stage, STAGE, task);
    stage_post(stage, (struct event){ .kind = EVENT_STAGED,
                                      .task = task,
                                      .staged.bad.file = task->workunit.inputs.items[0].file });
    stage_grant(stage, TRANSFER, NULL);
    stage_grant(stage, STAGE, task);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_free(stage);
}
