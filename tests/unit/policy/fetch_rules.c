/* The rules of work fetch. docs/policy.md states them. The default buffer is 0.1 to 0.6 days. */
#include "client/proto/proto.h"
#include "tests/unit/policy/arrange.h"

static const struct job_spec cpu_day = { .seconds = DAY }, gpu_day = { .seconds = DAY, .gpus = 1 };
static const struct job_spec cpu_hours = { .seconds = 6 * HOUR };
static const struct job_spec gpu_hours = { .seconds = 6 * HOUR, .gpus = 1 };
static const struct job_spec nothing = { 0 };

static void bar(struct stage *stage, struct project *project, const char *resource)
{
    strings_add(&project->prefs.no_rsc, resource);
    reconfigure(stage);
}

static void update(struct stage *stage, struct project *project)
{
    command_update(stage->client, project);
    stage_settle(stage);
}

/* A request that leaves the back-offs as they are, unlike a user's update. */
static void owe(struct stage *stage, struct project *project, enum purpose purpose)
{
    project->pending = (int)purpose;
    stage_settle(stage);
}

TEST(r1_projects_are_listed_alphabetically_whatever_their_priority)
{
    struct stage *stage = stage_new(1, 0);
    struct project *gamma = join(stage, "Gamma", 100, 1), *alpha = join(stage, "alpha", 100, 9);
    struct project *beta = join(stage, "Beta", 100, 5);
    open_fetch(stage);
    ck_assert_ptr_eq(stage->client->workload.by_priority[0], &gamma->sched);
    ck_assert_ptr_eq(client_project(stage->client, 0), alpha);
    ck_assert_ptr_eq(client_project(stage->client, 1), beta);
    ck_assert_ptr_eq(client_project(stage->client, 2), gamma);
    stage_free(stage);
}

TEST(r2_fetch_goes_by_recent_credit_over_share)
{
    struct stage *stage = stage_new(1, 0);
    struct project *alpha = join(stage, "alpha", 100, 1000), *beta = join(stage, "beta", 400, 2000);
    open_fetch(stage);
    ck_assert(is_called(stage, beta) && !is_called(stage, alpha));
    answer(stage, beta, 0, nothing);
    ck_assert(is_called(stage, alpha));
    stage_free(stage);
}

TEST(r3_reasons_come_from_the_rr_sim_of_the_same_step)
{
    struct stage *stage = stage_new(1, 0);
    struct project *main = join(stage, "main", 100, 0), *backup = join(stage, "backup", 0, 0);
    struct task *task = queue_jobs(stage, main, 1, cpu_day);
    command_no_new_work(stage->client, backup, false);
    stage_settle(stage);
    ck_assert_int_eq(backup->sched.rsc[CPU].why, FETCH_BACKUP_NOT_NEEDED);
    command_suspend_task(stage->client, task, true);
    client_step(stage->client);
    ck_assert_double_eq(stage->client->workload.rr_sim.resources[CPU].idle, 1);
    ck_assert_int_eq(backup->sched.rsc[CPU].why, FETCH_ALLOWED);
    stage_free(stage);
}

TEST(r5_a_deferred_job_stops_requests_for_its_resource_until_it_ends)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *task = queue_jobs(stage, project, 1, (struct job_spec){ .gpus = 1 });
    stage_exit(stage, task, (struct ending){ .postponed = true, .delay = 600 });
    open_fetch(stage);
    ck_assert_int_eq(project->sched.rsc[GPU].why, FETCH_JOB_DEFERRED);
    ck_assert(asked(stage, project, CPU) > 0 && asked(stage, project, GPU) == 0);
    answer(stage, project, 1, cpu_day);
    stage_wait(stage, 599);
    ck_assert(!is_called(stage, project));
    stage_wait(stage, 1);
    ck_assert(asked(stage, project, GPU) > 0);
    stage_free(stage);
}

TEST(r6_each_project_and_resource_has_a_reason_in_the_debug_log)
{
    struct stage *stage = stage_new(1, 1);
    bar(stage, join(stage, "alpha", 100, 0), "NVIDIA");
    stage->client->settings.log_flags.work_fetch_debug = true;
    reconfigure(stage);
    ck_assert(stage_logged(stage, ": it is set to no new tasks"));
    ck_assert(stage_logged(stage, "[work_fetch] NVIDIA: the project's preferences rule it out"));
    ck_assert(stage_logged(stage, "[work_fetch] CPU: may be asked"));
    for (enum fetch_reason reason = 0; reason < FETCH_REASONS; reason++)
        ck_assert_ptr_nonnull(fetch_reason_text(reason));
    for (enum wait_reason reason = 0; reason < WAIT_REASONS; reason++)
        ck_assert_ptr_nonnull(wait_reason_text(reason));
    for (enum report_reason reason = 0; reason < REPORT_REASONS; reason++)
        ck_assert_ptr_nonnull(report_reason_text(reason));
    stage_free(stage);
}

TEST(r7_a_gpu_request_is_in_the_element_of_its_type)
{
    struct stage *stage = stage_new(1, 2);
    struct project *project = join(stage, "alpha", 100, 0);
    struct buf request = { 0 };
    bar(stage, project, "CPU");
    open_fetch(stage);
    scheduler_request_write(stage->client, project, &request);
    assert_contains(request.data, "<cpu_req_secs>0.000000<");
    assert_contains(strstr(request.data, "<coproc_cuda>"),
                    "<req_secs>103680.000000</req_secs>\n<req_instances>2.000000<");
    buf_free(&request);
    stage_free(stage);
}

TEST(r13_a_backup_project_is_asked_for_a_gpu_that_an_exclusion_leaves_idle)
{
    struct stage *stage = stage_new(2, 2);
    struct project *main = join(stage, "main", 100, 0), *backup = join(stage, "backup", 0, 0);
    queue_jobs(stage, main, 2, cpu_day);
    queue_jobs(stage, main, 4, gpu_day);
    open_fetch(stage);
    ck_assert(!is_called(stage, backup));
    exclude_gpu(stage, main, 1);
    ck_assert(asked(stage, backup, GPU) > 0 && !is_called(stage, main));
    ck_assert_double_eq(backup->contact.order.resources[GPU].instances, 1);
    stage_free(stage);
}

/* One CPU whose first job has just ended and is uploading. What is left is under the low mark. */
static struct project *start_uploading(struct stage *stage, int jobs)
{
    struct project *project = join(stage, "alpha", 100, 0);
    stage->manual[TRANSFER] = true;
    stage_finish(stage, queue_jobs(stage, project, jobs,
                                   (struct job_spec){ .seconds = 1800, .has_output = true }));
    open_fetch(stage);
    return project;
}

TEST(r14_a_fetch_waits_for_an_upload_and_reports_it)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = start_uploading(stage, 2);
    stage_wait(stage, 100);
    ck_assert(!is_called(stage, project));
    ck_assert_int_eq(project->sched.why, FETCH_UPLOAD_FIRST);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(asked(stage, project, CPU) > 0);
    ck_assert_uint_eq(project->contact.reported, 1);
    stage_free(stage);
}

TEST(r14_it_waits_five_minutes_at_most)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = start_uploading(stage, 2);
    stage_wait(stage, 299);
    ck_assert(!is_called(stage, project));
    stage_wait(stage, 1);
    ck_assert(asked(stage, project, CPU) > 0);
    stage_free(stage);
}

TEST(r15_an_idle_instance_gets_one_request_during_an_upload)
{
    struct stage *stage = stage_new(2, 0);
    struct project *project = start_uploading(stage, 1);
    ck_assert(asked(stage, project, CPU) > 0);
    answer(stage, project, 1, cpu_day);
    stage_wait(stage, 200);
    ck_assert(!is_called(stage, project));
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(asked(stage, project, CPU) > 0);
    stage_free(stage);
}

TEST(r16_the_end_of_one_upload_of_two_does_not_end_the_wait)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = start_uploading(stage, 3);
    stage_finish(stage, a_running_task(project));
    stage_wait(stage, 1);
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(!is_called(stage, project));
    stage_grant(stage, TRANSFER, NULL);
    ck_assert(is_called(stage, project));
    ck_assert_uint_eq(project->contact.reported, 2);
    stage_free(stage);
}

TEST(r17_a_fetch_that_is_put_off_leaves_nothing_pending)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = start_uploading(stage, 2);
    ck_assert_int_eq(project->sched.why, FETCH_UPLOAD_FIRST);
    ck_assert_int_eq(project->pending, PURPOSE_NONE);
    stage->client->settings.prefs.work_buf_min_days = 0;
    reconfigure(stage);
    stage_wait(stage, 600);
    ck_assert(!is_called(stage, project));
    stage_free(stage);
}

TEST(r18_the_part_of_the_time_with_gpus_allowed_is_tracked_and_sent)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    struct buf request = { 0 };
    command_set_mode(stage->client, ACTIVITY_GPU, MODE_NEVER, 0);
    stage_wait(stage, 10 * DAY);
    update(stage, project);
    scheduler_request_write(stage->client, project, &request);
    assert_contains(request.data, "<active_frac>1.000000<");
    assert_contains(request.data, "<gpu_active_frac>0.3678");
    buf_free(&request);
    stage_free(stage);
}

TEST(r19_a_one_task_project_is_asked_again_before_its_result_is_reported)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct reply *reply = reply_new(project);
    reply->non_cpu_intensive = true;
    stage_offer(stage, reply, nothing);
    stage_reply(stage, project, reply);
    text_set(&stage->client->settings.own.lookahead, "infinite");
    reconfigure(stage);
    ck_assert_int_eq(project->sched.why, FETCH_BACKGROUND_BUSY);
    ck_assert(!is_called(stage, project));
    stage_finish(stage, a_running_task(project));
    ck_assert_double_eq(asked(stage, project, CPU), 1);
    stage_free(stage);
}

TEST(r20_no_fetch_is_sent_that_asks_for_nothing)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    queue_jobs(stage, project, 2, cpu_day);
    bar(stage, project, "NVIDIA"); /* which stays idle */
    open_fetch(stage);
    stage_wait(stage, HOUR);
    ck_assert(!is_called(stage, project));
    stage_free(stage);
}

static struct project *backed_off(struct stage *stage)
{
    struct project *project = join(stage, "alpha", 100, 0);
    open_fetch(stage);
    answer(stage, project, 0, nothing);
    ck_assert_int_eq(project->sched.rsc[CPU].why, FETCH_RESOURCE_BACKOFF);
    ck_assert(!is_called(stage, project));
    return project;
}

TEST(r21_a_request_made_anyway_asks_despite_the_back_off)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = backed_off(stage);
    owe(stage, project, PURPOSE_TRICKLE);
    ck_assert(asked(stage, project, CPU) > 0);
    stage_free(stage);
}

TEST(r22_back_off_is_for_each_resource)
{
    struct stage *stage = stage_new(1, 1);
    struct project *project = join(stage, "alpha", 100, 0);
    open_fetch(stage);
    answer(stage, project, 1, cpu_day);
    ck_assert_double_eq(project->sched.rsc[CPU].backoff_interval, 0);
    ck_assert_double_eq(project->sched.rsc[GPU].backoff_interval, 600);
    stage_wait(stage, 900);
    answer(stage, project, 0, nothing);
    ck_assert_double_eq(project->sched.rsc[GPU].backoff_interval, 1200);
    stage_free(stage);
}

TEST(r23_an_empty_reply_does_not_lengthen_a_running_back_off)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = backed_off(stage);
    double until = project->sched.rsc[CPU].backoff_until;
    owe(stage, project, PURPOSE_TRICKLE);
    answer(stage, project, 0, nothing);
    ck_assert_double_eq(project->sched.rsc[CPU].backoff_until, until);
    stage_free(stage);
}

TEST_LOOP(r24_only_fetches_reports_and_trickles_cause_back_off, PURPOSE_PROJECT)
{
    enum purpose purpose = (enum purpose)(_i + 1);
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    project->pending = (int)purpose;
    open_fetch(stage);
    ck_assert(asked(stage, project, CPU) > 0);
    answer(stage, project, 0, nothing);
    ck_assert_int_eq(project->sched.rsc[CPU].backoff_interval > 0, purpose == PURPOSE_FETCH ||
                                                                       purpose == PURPOSE_REPORT ||
                                                                       purpose == PURPOSE_TRICKLE);
    stage_free(stage);
}

TEST(r25_the_first_project_that_may_fill_a_low_resource_is_asked)
{
    struct stage *stage = stage_new(1, 1);
    struct project *first = join(stage, "first", 100, 1e3),
                   *second = join(stage, "second", 100, 1e5);
    struct project *third = join(stage, "third", 100, 1e7);
    bar(stage, first, "NVIDIA");
    queue_jobs(stage, third, 1, cpu_hours);
    queue_jobs(stage, third, 1, (struct job_spec){ .seconds = 3 * HOUR, .gpus = 1 });
    open_fetch(stage);
    stage_wait(stage, 600);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, NULL)); /* both are above the low mark */
    stage_wait(stage, 2 * HOUR);
    ck_assert(!is_called(stage, first) && !is_called(stage, third));
    ck_assert(asked(stage, second, GPU) > 0);
    stage_free(stage);
}

TEST_LOOP(r26_it_is_also_asked_for_what_is_below_the_high_mark_unless_outranked, 2)
{
    struct stage *stage = stage_new(1, 1);
    struct project *first = join(stage, "first", 100, 1e3),
                   *second = join(stage, "second", 100, 1e5);
    bar(stage, first, "NVIDIA");
    if (_i)
        bar(stage, first, "CPU");
    queue_jobs(stage, second, 1, cpu_hours);
    open_fetch(stage);
    ck_assert(asked(stage, second, GPU) > 0);
    ck_assert_int_eq(asked(stage, second, CPU) > 0, _i);
    stage_free(stage);
}

TEST(r27_another_request_asks_for_what_the_project_is_first_in_line_for)
{
    struct stage *stage = stage_new(1, 1);
    struct project *first = join(stage, "first", 100, 1e3),
                   *second = join(stage, "second", 100, 1e5);
    bar(stage, first, "NVIDIA");
    queue_jobs(stage, second, 1, cpu_hours);
    queue_jobs(stage, second, 1, gpu_hours);
    open_fetch(stage);
    update(stage, second);
    ck_assert(asked(stage, second, GPU) > 0 && asked(stage, second, CPU) == 0);
    answer(stage, second, 1, gpu_day);
    update(stage, second);
    ck_assert_uint_eq(order_resources(&second->contact.order), 0); /* above the high mark */
    answer(stage, second, 0, nothing);

    stage->client->settings.options.fetch_on_update = true;
    reconfigure(stage);
    update(stage, second);
    ck_assert(asked(stage, second, CPU) > 0);
    stage_free(stage);
}

TEST(r28_the_instances_asked_for_make_up_the_projects_share)
{
    struct stage *stage = stage_new(8, 0);
    struct project *alpha = join(stage, "alpha", 300, 1e3), *beta = join(stage, "beta", 100, 1e4);
    queue_jobs(stage, alpha, 2, nothing);
    queue_jobs(stage, beta, 6, nothing);
    open_fetch(stage);
    ck_assert_double_eq(alpha->contact.order.resources[CPU].instances, 4);
    stage_free(stage);
}

TEST_LOOP(a_server_that_is_down_is_tried_more_often_as_a_results_deadline_nears, 3)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    double deadline = _i ? 20 * HOUR : 100 * DAY, last = 0;
    if (_i == 2) /* one that is long overdue by then */
        queue_jobs(stage, project, 1, (struct job_spec){ .deadline = 2 * HOUR });
    queue_jobs(stage, project, 1, (struct job_spec){ .deadline = deadline });
    while (running(project))
        stage_finish(stage, a_running_task(project));
    int tries = 0; /* in the last two hours */
    for (int time = 0; time < 20 * HOUR; time += 60, stage_wait(stage, 60))
        if (is_called(stage, project)) {
            stage_take(stage, CALL_SCHEDULER, project);
            stage_post(stage, (struct event){ .kind = EVENT_REPLY,
                                              .project = project,
                                              .error.code = ERR_CONNECT });
            tries += time >= 18 * HOUR;
            last = time;
        }
    ck_assert(_i ? tries >= 3 && last >= 20 * HOUR - 660 : tries <= 1);
    stage_free(stage);
}

TEST(a_project_whose_jobs_are_unknown_is_not_first_for_that_alone)
{
    struct stage *stage = stage_new(2, 0);
    struct project *large = join(stage, "large", 400, 0), *small = join(stage, "small", 25, 0);
    stage_finish(stage, queue_jobs(stage, large, 1, (struct job_spec){ DAY }));
    stage_wait(stage, 60);
    answer(stage, large, 0, nothing);
    open_fetch(stage);
    ck_assert_double_gt(large->sched.fetch_priority, small->sched.fetch_priority);
    stage_free(stage);
}

TEST(fetch_minimal_work_asks_only_for_idle_instances)
{
    struct stage *stage = stage_new(2, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    stage->client->settings.options.fetch_minimal_work = true;
    reconfigure(stage);
    open_fetch(stage);
    ck_assert_double_eq(asked(stage, project, CPU), 1);
    ck_assert_double_eq(project->contact.order.resources[CPU].instances, 2);
    answer(stage, project, 2, (struct job_spec){ .seconds = 60 });
    ck_assert_int_eq(project->sched.rsc[CPU].why, FETCH_MINIMAL);
    ck_assert(!is_called(stage, project));
    stage_free(stage);
}

TEST(an_idle_client_sleeps_until_a_back_off_ends)
{
    struct stage *stage = stage_new(4, 0);
    struct project *project = backed_off(stage);
    int steps = 0;
    for (; stage->client->now < START_TIME + 10 * DAY; steps++) {
        stage_wait(stage, stage->due - stage->client->now);
        if (is_called(stage, project))
            answer(stage, project, 0, nothing);
    }
    ck_assert_int_lt(steps, 60);
    stage_free(stage);
}
