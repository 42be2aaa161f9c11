/* What goes to servers and apps, and what comes back. */
#include "client/proto/proto.h"
#include "tests/unit/core/stage.h"

static struct reply *read_reply(const struct project *project, const char *text,
                                struct error *error)
{
    struct reply_reader *reader = reply_reader_new(project);
    struct reply *reply = reply_reader_feed(reader, text, strlen(text), error)
                              ? reply_reader_finish(reader, error)
                              : NULL;
    reply_reader_free(reader);
    return reply;
}

static void answer(struct stage *stage, struct project *project, const char *text)
{
    struct error error;
    struct reply *reply = read_reply(project, text, &error);
    ck_assert_msg(reply, "%s", error.text);
    stage_reply(stage, project, reply);
}

static char *request_of(const struct stage *stage, const struct project *project)
{
    struct buf text = { 0 };
    scheduler_request_write(stage->client, project, &text);
    return buf_take(&text);
}

#define WORK(more)                                                                            \
    "<scheduler_reply>\n<hostid>7</hostid>\n<project_name>R&D</project_name>\n"               \
    "<user_name>Zo&#195;&#171;</user_name>\n<code_sign_key>\n1024\nab\n.\n</code_sign_key>\n" \
    "<app><name>a</name></app>\n"                                                             \
    "<file_info><name>prog</name><url>https://f.test/p?a=1&b=2</url><executable/>\n"          \
    "<file_signature>\ncd\n.\n</file_signature></file_info>\n"                                \
    "<app_version><app_name>a</app_name><version_num>1</version_num><flops>1e9</flops>\n"     \
    "<cmdline>--last</cmdline><file_ref><file_name>prog</file_name><main_program/></"         \
    "file_ref>\n" more "</app_version>\n"                                                     \
    "<workunit><name>w</name><app_name>a</app_name><rsc_fpops_est>1e9</rsc_fpops_est>\n"      \
    "<command_line>\n--n 'a b' <in && \"c'd\"\n</command_line></workunit>\n"                  \
    "<file_info><name>out</name><url>https://f.test/file_upload_handler</url>\n"              \
    "<max_nbytes>5e4</max_nbytes><xml_signature>\nef\n.\n</xml_signature></file_info>\n"      \
    "<result><name>r</name><wu_name>w</wu_name><version_num>1</version_num>\n"                \
    "<report_deadline>2e9</report_deadline><file_ref><file_name>out</file_name></file_ref></" \
    "result>\n"                                                                               \
    "</scheduler_reply>"

static struct task *task_named(const struct project *project, const char *name)
{
    struct task *task = INDEX_FIND(&project->tasks, name, struct task);
    ck_assert_ptr_nonnull(task);
    return task;
}

TEST(an_ill_formed_reply_gives_the_exact_names_urls_and_command)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    answer(stage, project, WORK(""));
    ck_assert_str_eq(project->account.project_name, "R&D");
    ck_assert_str_eq(project->account.user_name, "Zoë");
    struct task *task = task_named(project, "r");
    ck_assert_str_eq(task->version->files.items[0].file->download_urls.items[0],
                     "https://f.test/p?a=1&b=2");
    struct strings words = { 0 };
    struct error error;
    ck_assert(app_command(stage->client, task, &words, &error));
    static const char *const expected[] = {
        "../../projects/alpha.test/prog", "--n", "a b", "<in", "&&", "c'd", "--last"
    };
    ck_assert_uint_eq(words.count, COUNT(expected));
    for (size_t i = 0; i < words.count; i++)
        ck_assert_str_eq(words.items[i], expected[i]);
    strings_free(&words);
    stage_free(stage);
}

TEST(a_request_has_the_forms_that_servers_insist_on)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    char *first = request_of(stage, project);
    assert_contains(first, "<hostid>0</hostid>\n<rpc_seqno>0</rpc_seqno>\n");
    assert_contains(first, "<other_results>\n</other_results>\n");
    assert_contains(first, "<client_cap_plan_class>1</client_cap_plan_class>");
    assert_contains(first, "<core_client_major_version>8</core_client_major_version>");
    answer(stage, project, WORK(""));
    char *second = request_of(stage, project);
    assert_contains(second, "<hostid>7</hostid>\n<rpc_seqno>0</rpc_seqno>\n");
    assert_contains(second, "<code_sign_key>\n1024\nab\n.\n</code_sign_key>\n");
    assert_contains(second, "<other_result>\n<name>r</name>\n<app_version>0</app_version>\n");
    free(first);
    free(second);
    stage_free(stage);
}

TEST(R7_a_gpu_request_goes_in_that_types_element_beside_the_host)
{
    struct stage *stage = stage_new(1, 2);
    struct project *project = stage_attach(stage, "alpha", 100);
    project->contact.order.resources[1] = (struct work_request){ .seconds = 500, .instances = 2 };
    char *request = request_of(stage, project);
    const char *gpus = strstr(request, "<coprocs>\n<coproc_cuda>\n<count>2</count>");
    ck_assert(gpus && gpus > strstr(request, "</host_info>"));
    assert_contains(gpus,
                    "<req_secs>500.000000</req_secs>\n<req_instances>2.000000</req_instances>");
    assert_contains(gpus, "<coproc_opencl>");
    free(request);
    stage_free(stage);
}

TEST_LOOP(only_old_apps_get_their_device_on_the_command_line, 2)
{
    struct stage *stage = stage_new(1, 2);
    struct project *project = stage_attach(stage, "alpha", 100);
    answer(stage, project, WORK("<coproc><type>NVIDIA</type><count>2</count></coproc>"));
    struct task *task = task_named(project, "r");
    text_set(&task->version->api_version, _i ? "7.5.0" : "7.4.0");
    struct strings words = { 0 };
    struct buf init = { 0 };
    struct error error;
    app_command(stage->client, task, &words, &error);
    ck_assert_str_eq(words.items[words.count - 1], _i ? "--last" : "1");
    init_data_write(stage->client, task, "/data", 42, -1, &init);
    assert_contains(init.data, "<gpu_type>NVIDIA</gpu_type>\n<gpu_device_num>0</gpu_device_num>");
    assert_contains(init.data, "<shm_key>-1</shm_key>");
    strings_free(&words);
    buf_free(&init);
    stage_free(stage);
}

TEST(an_apps_output_cannot_break_the_report_or_outgrow_it)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    struct task *task = stage_give(stage, project, (struct job_spec){ .seconds = DAY });
    stage_exit(stage, task, (struct ending){ .code = 3 });
    struct buf text = { 0 };
    while (text.size < 63 << 10)
        buf_putc(&text, '\xe9');
    buf_puts(&text, "<a>1</a> ]]> </stderr_out>\x1b end");
    task->stderr_text = buf_take(&text);
    project->contact.reported = 1;
    char *request = request_of(stage, project);
    assert_contains(request, "<exit_status>3</exit_status>\n<state>3</state>");
    const char *start = strstr(request, "<stderr_out>"), *end = strstr(request, "</stderr_out>");
    ck_assert_int_lt(end - start, 65000);
    ck_assert(text_starts(strstr(request, "é<a>"),
                          "é<a>1</a> ] ]> < /stderr_out> end\n</stderr_txt>\n]]>\n</stderr_out>"));
    assert_lacks(end, "<other_result>");
    free(request);
    stage_free(stage);
}

TEST(what_a_reply_leaves_out_keeps_its_value)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = stage_attach(stage, "alpha", 100);
    answer(stage, project,
           "<scheduler_reply><userid>5</userid><project_preferences>\n<resource_share>200</"
           "resource_share>"
           "<project_specific> a&b </project_specific><venue "
           "name=\"home\"><resource_share>7</resource_share>"
           "<no_cpu>1</no_cpu></venue></project_preferences></scheduler_reply>");
    ck_assert_double_eq(project->sched.share, 200);
    ck_assert_str_eq(project->prefs.for_apps, " a&b ");
    answer(stage, project,
           "<scheduler_reply><host_venue>home</host_venue><teamid>x</teamid>"
           "<message priority=\"notice\">_(\"Bad key.\") a<b</message></scheduler_reply>");
    ck_assert_int_eq(project->account.userid, 5);
    ck_assert_double_eq(project->sched.share, 7);
    ck_assert(project->sched.rsc[CPU].barred_by_preferences);
    ck_assert_int_eq(stage_logged(stage, "Bad key. a<b"), 1);
    ck_assert_int_eq(stage_logged(stage, "teamid must be a whole number"), 1);
    stage_free(stage);
}

TEST(a_reply_that_is_cut_short_is_not_used)
{
    struct project *project = project_new();
    struct error error;
    ck_assert_ptr_null(read_reply(project, "<scheduler_reply>\n<hostid>1</hostid>\n", &error));
    ck_assert_str_eq(error.text, "the reply is broken: line 1: <scheduler_reply> is never closed");
    project_free(project);
}

TEST(schedulers_are_found_in_comments_and_links_once_each)
{
    struct strings found = { 0 };
    struct error error;
    ck_assert(!master_page_read("<html><link rel=\"icon\" href=\"x\"><scheduler>", &found, &error));
    ck_assert(master_page_read("<!-- <scheduler> https://a/cgi\n</scheduler> -->"
                               "<link rel=\"boinc_scheduler\" href=\"https://a/cgi\">"
                               "<link href='https://b/cgi' rel='boinc_scheduler'/>",
                               &found, &error));
    ck_assert_uint_eq(found.count, 2);
    ck_assert_str_eq(found.items[0], "https://a/cgi");
    ck_assert_str_eq(found.items[1], "https://b/cgi");
    strings_free(&found);
}

TEST(an_upload_header_has_one_element_a_line_and_ends_before_the_data)
{
    struct file file = {
        .name = "out", .upload_certificate = "ef\n.", .md5 = "m", .nbytes = 5e9, .max_nbytes = 6e9
    };
    struct buf header = { 0 };
    upload_header_write(&file, 3000000000, &header);
    ck_assert_str_eq(
        strstr(header.data, "<file_upload>"),
        "<file_upload>\n<file_info>\n<name>out</name>\n<xml_signature>\nef\n.\n</xml_signature>\n"
        "<max_nbytes>6000000000</max_nbytes>\n</file_info>\n<nbytes>5000000000</nbytes>\n"
        "<md5_cksum>m</md5_cksum>\n<offset>3000000000</offset>\n<data>\n");
    buf_free(&header);
}

static const struct {
    const char *body;
    int code;
    int64_t size;
} upload_replies[] = {
    { "<status>0</status><file_size>12</file_size>", 0, 12 },
    { "<status>0</status><file_size>-2147483000</file_size>", 0, 0 },
    { "<status>1</status><message>0 bytes < offset</message>", ERR_UPLOAD_TRANSIENT, 0 },
    { "<status>-1</status>", ERR_UPLOAD_PERMANENT, 0 },
    { "", ERR_UPLOAD_TRANSIENT, 0 },
    { "<status>0", ERR_UPLOAD_TRANSIENT, 0 },
};

TEST_LOOP(only_the_handlers_own_refusal_is_permanent, COUNT(upload_replies))
{
    struct buf reply = { 0 };
    struct error error = { 0 };
    int64_t size = -1;
    buf_printf(&reply, "<data_server_reply>%s</data_server_reply>", upload_replies[_i].body);
    upload_reply_read(&reply, &size, &error);
    ck_assert_int_eq(error.code, upload_replies[_i].code);
    ck_assert_int_eq(size, upload_replies[_i].size);
    buf_free(&reply);
}

TEST(an_apps_files_and_status_are_read_leniently)
{
    struct ending ending = { 0 };
    temporary_exit_file_read("120\n", &ending);
    ck_assert(ending.postponed && ending.delay == 120);
    temporary_exit_file_read("999999\nno\x1fmemory\r\nnotice\n", &ending);
    ck_assert_double_eq(ending.delay, 300);
    ck_assert_str_eq(ending.reason, "no memory");
    finish_file_read("-108\n", &ending);
    ck_assert_int_eq(ending.finish_status, -108);
    struct progress status = app_status_read(
        "<current_cpu_time>1.5e1</current_cpu_time>\n<fraction_done>nan</fraction_done>");
    ck_assert(status.cpu_time == 15 && status.fraction == 0);
}
