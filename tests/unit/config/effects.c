/* What options and preferences do to the core. */
#include <math.h>

#include "client/net/net.h"
#include "tests/unit/config/desk.h"

/* START_TIME is a Sunday at 01:46:40. */
#define MIDNIGHT (START_TIME - 6400)

static void set(struct desk *desk, const char *path, const char *format, const char *settings)
{
    char *text = text_format(format, settings);
    put(path, text);
    free(text);
    desk_read(desk);
    stage_settle(desk->stage);
    ck_assert_int_eq(desk_notices(desk), 0);
}

static void set_prefs(struct desk *desk, const char *prefs)
{
    set(desk, OVERRIDE_FILE, "<global_preferences>%s</global_preferences>", prefs);
}

static void set_config(struct desk *desk, const char *sections)
{
    set(desk, OPTIONS_FILE, "<cc_config>%s</cc_config>", sections);
}

static void wait_until_hour(struct desk *desk, double hour)
{
    stage_wait(desk->stage, MIDNIGHT + hour * HOUR - desk->client->now);
}

#define HOURS(start, end) "<start_hour>" #start "</start_hour><end_hour>" #end "</end_hour>"
#define MONDAY(hours) "<day_prefs><day_of_week>1</day_of_week>" hours "</day_prefs>"
static const struct {
    const char *prefs;
    enum activity activity;
    int timezone;
    double on, off; /* hours after Sunday began in UTC */
} schedules[] = {
    { HOURS(8, 14.5), ACTIVITY_TASKS, 0, 14.49, 14.5 },
    { HOURS(8, 14.5), ACTIVITY_GPU, 0, 8, 7.99 },
    { HOURS(22, 6), ACTIVITY_TASKS, 0, 29.9, 21.9 },
    { HOURS(8, 9), ACTIVITY_TASKS, -5 * 3600, 13.5, 8.5 },
    { MONDAY(HOURS(24, 0)), ACTIVITY_TASKS, 0, 23.9, 24.1 },
    { HOURS(8, 9) MONDAY(HOURS(0, 0)), ACTIVITY_TASKS, 0, 40, 48.1 },
    { "<net_start_hour>3</net_start_hour><net_end_hour>4</net_end_hour>" MONDAY(HOURS(0, 0)),
      ACTIVITY_NETWORK, 0, 27.5, 28.5 },
};

TEST_LOOP(hours_suspend_and_resume, COUNT(schedules))
{
    struct desk *desk = desk_new();
    double on = schedules[_i].on, off = schedules[_i].off;
    enum activity activity = schedules[_i].activity;
    desk->client->machine.info.timezone = schedules[_i].timezone;
    set_prefs(desk, schedules[_i].prefs);
    for (int turn = 0; turn < 2; turn++) {
        double hour = turn ? fmax(on, off) : fmin(on, off);
        wait_until_hour(desk, hour);
        ck_assert_int_eq(client_suspend_reason(desk->client, activity),
                         hour == on ? SUSPEND_NONE : SUSPEND_TIME_OF_DAY);
    }
    command_set_mode(desk->client, ACTIVITY_TASKS, MODE_ALWAYS, 0);
    stage_settle(desk->stage);
    ck_assert(!client_suspend_reason(desk->client, ACTIVITY_TASKS));
    desk_free(desk);
}

TEST(a_task_stops_at_the_end_of_its_hours_and_results_go_before_that)
{
    struct desk *desk = desk_new();
    set_prefs(desk, HOURS(1, 3));
    struct task *task = stage_give(desk->stage, stage_attach(desk->stage, "alpha", 100),
                                   (struct job_spec){ .seconds = DAY });
    wait_until_hour(desk, 2.4);
    ck_assert(!desk->client->workload.report_immediately);
    wait_until_hour(desk, 2.6);
    ck_assert(desk->client->workload.report_immediately);
    wait_until_hour(desk, 5);
    ck_assert_int_eq(task->state, TASK_PAUSED);
    ck_assert_double_eq_tol(task->job.elapsed, 3 * HOUR - 6400, 0.01);
    desk_free(desk);
}

TEST(the_cap_on_transfers_lifts_when_its_days_have_passed)
{
    struct desk *desk = desk_new();
    set_prefs(desk, "<daily_xfer_limit_mb>10</daily_xfer_limit_mb>"
                    "<daily_xfer_period_days>2</daily_xfer_period_days>");
    command_count_traffic(desk->client, (struct traffic_day){ .up = 6 << 20 });
    wait_until_hour(desk, 30);
    ck_assert(!client_suspend_reason(desk->client, ACTIVITY_NETWORK));
    command_count_traffic(desk->client, (struct traffic_day){ .down = 6 << 20 });
    wait_until_hour(desk, 47.9);
    ck_assert_int_eq(client_suspend_reason(desk->client, ACTIVITY_NETWORK), SUSPEND_TRANSFER_CAP);
    ck_assert_double_le(desk->stage->due, MIDNIGHT + 48 * HOUR + 1);
    wait_until_hour(desk, 48.1);
    ck_assert(!client_suspend_reason(desk->client, ACTIVITY_NETWORK));
    desk_free(desk);
}

TEST_LOOP(a_throttled_task_rests_and_its_time_counts_for_less, 3)
{
    const int percent = (int[]){ 10, 50, 80 }[_i];
    struct desk *desk = desk_new();
    char *prefs = text_format("<cpu_usage_limit>%d</cpu_usage_limit>", percent);
    set_prefs(desk, prefs);
    struct task *task = stage_give(desk->stage, stage_attach(desk->stage, "alpha", 100),
                                   (struct job_spec){ .seconds = DAY });
    stage_wait(desk->stage, 1000);
    ck_assert_double_eq_tol(job_elapsed(&task->job, desk->client->now), 10 * percent, 10);
    set_prefs(desk, "");
    stage_wait(desk->stage, 2);
    int count = 0;
    while (stage_has(desk->stage, SIGNAL, task))
        ck_assert_int_eq(stage_take(desk->stage, SIGNAL, task).detail,
                         count++ % 2 ? SIGNAL_RESUME : SIGNAL_PAUSE);
    ck_assert(count >= 100 && count % 2 == 0);
    free(prefs);
    desk_free(desk);
}

static struct transfer *give_download(struct desk *desk, struct project *project, const char *name,
                                      const char *url)
{
    struct reply *reply = reply_new(project);
    stage_offer(desk->stage, reply, (struct job_spec){ .input = name });
    text_set(&reply->files[0]->download_urls.items[0], url);
    command_update(desk->client, project);
    stage_settle(desk->stage);
    stage_reply(desk->stage, project, reply);
    return INDEX_FIND(&project->files, name, struct file)->transfer;
}

TEST(a_dead_server_does_not_hold_up_the_files_of_a_live_one)
{
    struct desk *desk = desk_new();
    struct stage *stage = desk->stage;
    stage->manual[TRANSFER] = true;
    struct project *project = stage_attach(stage, "alpha", 100);
    struct transfer *last = NULL;
    for (char name[] = "a"; *name < 'k'; ++*name)
        last = give_download(desk, project, name, "https://dead.test/x");
    struct transfer *live = give_download(desk, project, "live", "https://live.test/x");
    stage_wait(stage, 45);
    for (int i = 0; i < 2; i++)
        stage_post(stage, (struct event){ .kind = EVENT_TRANSFERRED,
                                          .transfer = stage_take(stage, TRANSFER, NULL).subject,
                                          .error.code = ERR_CONNECT });
    stage_grant(stage, TRANSFER, live);
    ck_assert(!stage_has(stage, TRANSFER, NULL));
    ck_assert_double_le(project->servers[0].until, desk->client->now + 240); /* one round */

    command_retry_transfer(desk->client, last);
    stage->manual[TRANSFER] = false;
    stage_settle(stage);
    ck_assert_uint_eq(desk->client->transfers.count, 0);
    desk_free(desk);
}

TEST(transfers_at_one_time_are_limited_for_each_project)
{
    struct desk *desk = desk_new();
    desk->stage->manual[TRANSFER] = true;
    set_config(desk,
               "<options><max_file_xfers_per_project>3</max_file_xfers_per_project></options>");
    struct project *project = stage_attach(desk->stage, "alpha", 100);
    for (char name[] = "a"; *name < 'f'; ++*name)
        give_download(desk, project, name, "https://files.test/x");
    ck_assert_int_eq(project->transfers_moving, 3);
    desk_free(desk);
}

TEST(a_project_goes_to_https_and_never_back)
{
    struct desk *desk = desk_new();
    struct error error;
    struct project *project = command_attach(desk->client, "http://a.test/", "key", "a", &error);
    stage_settle(desk->stage);
    struct task *task = stage_give(desk->stage, project, (struct job_spec){ 0 });
    for (int i = 0; i < 2; i++) {
        struct reply *reply = reply_new(project);
        text_set(&reply->master_url, i ? "http://a.test/" : "https://a.test/");
        command_update(desk->client, project);
        stage_settle(desk->stage);
        stage_reply(desk->stage, project, reply);
        ck_assert_str_eq(project->url, "https://a.test/");
    }
    ck_assert_ptr_eq(client_find_project(desk->client, "http://a.test/"), project);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    desk_free(desk);
}

TEST(an_account_file_can_move_its_project_to_https)
{
    struct desk *desk = desk_new();
    for (int i = 0; i < 3; i++) {
        char *text = text_format("<account><master_url>%s://a.test/</master_url>"
                                 "<authenticator>key</authenticator></account>",
                                 i == 1 ? "https" : "http");
        put("account_a.test.xml", text);
        config_take_accounts(&desk->config, desk->client);
        ck_assert_uint_eq(client_project_count(desk->client), 1);
        ck_assert_int_eq(url_is_https(client_project(desk->client, 0)->url), i > 0);
        free(text);
    }
    desk_free(desk);
}

TEST(an_account_file_that_is_about_to_be_replaced_is_not_taken_for_an_edit)
{
    struct desk *desk = desk_new();
    struct error error;
    put("account_a.test.xml", "<account><master_url>http://a.test/</master_url>"
                              "<authenticator>other</authenticator></account>");
    struct project *project = command_attach(desk->client, "http://a.test/", "new", NULL, &error);
    config_review_account(&desk->config, desk->client, project);
    ck_assert_str_eq(project->authenticator, "new");
    stage_settle(desk->stage); /* now the file counts as written, so its key is the user's */
    config_review_account(&desk->config, desk->client, project);
    ck_assert_str_eq(project->authenticator, "other");
    desk_free(desk);
}

TEST(an_edit_of_app_info_can_move_a_version_to_the_gpu)
{
    struct desk *desk = desk_new();
    struct project *project = stage_attach(desk->stage, "alpha", 100);
    put("projects/alpha.test/mine", "");
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        char *text = text_format(
            "<app_info><app><name>a</name></app><file><name>mine</name></file><app_version>"
            "<app_name>a</app_name><file_ref><file_name>mine</file_name><main_program/></file_ref>"
            "%s</app_version></app_info>",
            on_gpu ? "<coproc><type>CUDA</type><count>1</count></coproc>" : "");
        put("projects/alpha.test/app_info.xml", text);
        config_take_app_info(&desk->config, desk->client, project);
        ck_assert_pstr_eq(project_version(project, "a", "test", 0, NULL)->gpu_type,
                          on_gpu ? "NVIDIA" : NULL);
        ck_assert_int_eq(project->sched.rsc[CPU].no_apps, on_gpu);
        free(text);
    }
    desk_free(desk);
}

TEST(the_disk_allowance_is_the_least_of_three_limits)
{
    struct desk *desk = desk_new(); /* on an empty disk of 1e12 bytes */
    set_prefs(desk, "<disk_max_used_pct>10</disk_max_used_pct>");
    ck_assert_double_eq(client_disk_allowed(desk->client), 1e11);
    set_prefs(desk, "<disk_max_used_gb>2</disk_max_used_gb>");
    ck_assert_double_eq(client_disk_allowed(desk->client), 2.0 * (1 << 30));
    set_prefs(desk, "<disk_min_free_gb>900</disk_min_free_gb>");
    ck_assert_double_eq(client_disk_allowed(desk->client), 1e12 - 900.0 * (1 << 30));
    desk_free(desk);
}

TEST(a_request_is_as_large_as_the_two_buffers)
{
    struct desk *desk = desk_new();
    set_prefs(desk, "<work_buf_min_days>1</work_buf_min_days>"
                    "<work_buf_additional_days>2</work_buf_additional_days>");
    struct project *project = stage_attach(desk->stage, "alpha", 100);
    stage_give(desk->stage, project, (struct job_spec){ .seconds = 1 });
    ck_assert_double_eq_tol(project->contact.order.resources[CPU].seconds, 4 * 3 * DAY, 10);
    desk_free(desk);
}

TEST_LOOP(a_task_gives_way_at_its_first_checkpoint_after_the_period, 2)
{
    struct desk *desk = desk_new();
    struct stage *stage = desk->stage;
    set_prefs(desk, _i ? "<cpu_scheduling_period_minutes>10</cpu_scheduling_period_minutes>" : "");
    struct job_spec spec = { .seconds = DAY, .cpus = 4 };
    struct task *first = stage_give(stage, stage_attach(stage, "alpha", 100), spec);
    stage_wait(stage, 60);
    stage_give(stage, stage_attach(stage, "beta", 100), spec);
    stage_wait(stage, 1200);
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS,
                                      .task = first,
                                      .progress.checkpoint_cpu_time = 1200 });
    ck_assert_int_eq(first->state, _i ? TASK_STOPPING : TASK_RUNNING);
    desk_free(desk);
}

TEST(recent_credit_halves_in_its_half_life)
{
    struct desk *desk = desk_new();
    set_config(desk, "<options><rec_half_life_days>0.5</rec_half_life_days></options>");
    struct project *project = stage_attach(desk->stage, "alpha", 100);
    project->sched.rec = 80;
    stage_wait(desk->stage, DAY);
    ck_assert_double_eq_tol(project->sched.rec, 20, 0.01);
    desk_free(desk);
}

TEST_LOOP(a_result_is_reported_at_once_only_if_asked, 2)
{
    struct desk *desk = desk_new();
    struct stage *stage = desk->stage;
    set_config(desk, _i ? "<options><report_results_immediately/></options>" : "");
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = 60 });
    for (int i = 0; i < 4; i++)
        stage_give(stage, project, (struct job_spec){ .seconds = i ? 9 * DAY : 600 });
    stage_give(stage, project, (struct job_spec){ .seconds = 9 * DAY });
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_finish(stage, task);
    stage_wait(stage, 10);
    ck_assert_int_eq(stage_has(stage, CALL_SCHEDULER, project), _i);
    desk_free(desk);
}

TEST(the_log_keeps_as_many_lines_as_asked)
{
    struct desk *desk = desk_new();
    for (int lines = 3000; lines > 0; lines -= 2990) {
        char *text =
            text_format("<options><max_event_log_lines>%d</max_event_log_lines></options>", lines);
        set_config(desk, text);
        for (int i = 0; lines > 10 && i < 4000; i++)
            log_say(desk->client->log, LOG_INFO, NULL, "line");
        ck_assert_int_eq(stage_logged(desk->stage, ""), lines);
        free(text);
    }
    desk_free(desk);
}

TEST_LOOP(gpus_and_memory_are_logged_if_asked, 2)
{
    struct stage *stage = stage_new(2, 1);
    stage->log.flags.coproc_debug = stage->log.flags.mem_usage_debug = _i;
    struct task *task =
        stage_give(stage, stage_attach(stage, "a", 1), (struct job_spec){ .gpus = 1 });
    stage_post(stage,
               (struct event){ .kind = EVENT_PROGRESS, .task = task, .progress.memory = 99 });
    ck_assert_int_eq(stage_logged(stage, "[coproc] task1: NVIDIA instances 0x1"), _i);
    ck_assert_int_eq(stage_logged(stage, "[mem_usage] task1: 99 bytes"), _i);
    stage_free(stage);
}
