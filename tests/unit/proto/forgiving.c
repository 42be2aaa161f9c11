/* Servers paste their replies together from files that people wrote. A fault in one costs at most
 * the record that it is in. */
#include "client/proto/proto.h"
#include "tests/unit/harness.h"

#define FILE_INFO(name) "<file_info>\n<name>" name "</name>\n</file_info>\n"
#define RESULT(name) "<result>\n<name>" name "</name>\n</result>\n"
#define LAST \
    RESULT("last") "<code_sign_key>\nkey\n</code_sign_key>\n<request_delay>7</request_delay>\n"

static struct reply *read_reply(const char *content, size_t piece, struct error *error)
{
    struct project *project = project_new();
    struct reply_reader *reader = reply_reader_new(project);
    char *text = text_format("<scheduler_reply>\n%s</scheduler_reply>\n", content);
    bool ok = true;
    for (size_t at = 0, size = strlen(text); ok && at < size; at += piece)
        ok = reply_reader_feed(reader, text + at, size - at < piece ? size - at : piece, error);
    struct reply *reply = ok ? reply_reader_finish(reader, error) : NULL;
    reply_reader_free(reader);
    project_free(project);
    free(text);
    return reply;
}

static const struct {
    const char *name, *content;
    size_t files, tasks;
    const char *problem;
} replies[] = {
    { "what is left of a template with a declaration",
      ".0\"?>\n<output_template>\n" FILE_INFO("f") RESULT("r") LAST, 1, 2, NULL },
    { "what is left of one with a comment",
      "comment -->\n<output_template>\n" FILE_INFO("f") RESULT("r") LAST, 1, 2, NULL },
    { "a whole template",
      "<?xml version=\"1.0\"?>\n<output_template>" FILE_INFO("f")
          RESULT("r") "</output_template>" LAST,
      1, 2, NULL },
    { "a warning of PHP's", "<br>\n<b>Warning</b>: x<br>\n" RESULT("r") LAST, 0, 2, NULL },
    { "end tags that close nothing",
      "</result>\n<result>\n<name>r</name></file_ref>\n</result>\n</x>" LAST, 0, 2, NULL },
    { "a repeated attribute", "<message a=\"1\" a=\"2\">x</message>" LAST, 0, 1, NULL },
    { "a record with no end", "<file_info>\n<name>f</name>\n" LAST, 0, 1,
      "line 2: <file_info> is never closed" },
    { "a record with no end before the key", LAST "<result>\n<name>r</name>\n" LAST, 0, 2,
      "<result> is never closed" },
    { "a flag with no slash", "<file_info>\n<sticky>\n<name>f</name>\n</file_info>\n" LAST, 0, 1,
      "line 3: <sticky> is never closed" },
    { "a misspelt end tag", "<result>\n<name>r</nmae>\n</result>\n" LAST, 0, 1,
      "<name> is never closed" },
    { "a text with no end in a record",
      "<file_info>\n<url>x\n</file_info>\n<file_info>\n<url>y</url>\n</file_info>\n" LAST, 1, 1,
      "<url> is never closed" },
    { "a message with no end", "<message>x\n" LAST, 0, 1, "<message> is never closed" },
    { "a message about a record", "<message>add <result> to it</message>\n" LAST, 0, 1, NULL },
    { "a number with no end", "<hostid>5\n" LAST, 0, 1, "<hostid> is never closed" },
    { "a last block with no end", LAST "<gui_urls>\n<gui_url>\n", 0, 1,
      "<gui_urls> is never closed" },
};

TEST_LOOP(an_unbalanced_tag_costs_at_most_its_record, COUNT(replies))
{
    struct error error;
    struct reply *reply = read_reply(replies[_i].content, SIZE_MAX / 2, &error);
    ck_assert_msg(reply, "%s: %s", replies[_i].name, error.text);
    ck_assert_msg(reply->file_count == replies[_i].files && reply->task_count == replies[_i].tasks,
                  "%s: %zu files, %zu tasks", replies[_i].name, reply->file_count,
                  reply->task_count);
    ck_assert_str_eq(reply->tasks[reply->task_count - 1].task->name, "last");
    ck_assert_str_eq(reply->code_sign_key, "key");
    ck_assert(reply->request_delay == 7 && !reply->hostid);
    ck_assert_uint_eq(reply->problems.count, replies[_i].problem != NULL);
    if (replies[_i].problem)
        assert_contains(reply->problems.items[0], replies[_i].problem);
    reply_free(reply);
}

TEST_LOOP(a_tag_left_open_before_every_task_is_not_nesting, 2)
{
    struct buf content = { 0 };
    struct error error;
    for (int i = 0; i < 1000; i++)
        buf_puts(&content, "<output_template>\n<message>open\n" RESULT("r"));
    struct reply *reply = read_reply(content.data, _i ? 7 : content.size, &error);
    ck_assert_msg(reply, "%s", error.text);
    ck_assert_uint_eq(reply->task_count, 1000);
    reply_free(reply);
    buf_free(&content);
}

TEST_LOOP(real_nesting_keeps_its_limit, 2)
{
    struct buf content = { 0 };
    struct error error;
    for (int i = 0; i < XML_DEPTH_LIMIT - 1 + _i; i++)
        buf_puts(&content, "<a>");
    struct reply *reply = read_reply(content.data, content.size, &error);
    ck_assert_int_eq(reply == NULL, _i);
    if (!reply)
        assert_contains(error.text, "nested more than 64 deep");
    reply_free(reply);
    buf_free(&content);
}

TEST(a_fault_in_project_preferences_leaves_the_others)
{
    struct project_prefs prefs = { 0 };
    struct error error;
    ck_assert(
        !project_prefs_read("<resource_share>lots</resource_share><br>\n</b><no_cpu>1</no_cpu>"
                            "<project_specific>x</project_specific>",
                            NULL, &prefs, &error));
    ck_assert(prefs.resource_share == 100 && strings_contain(&prefs.no_rsc, "CPU"));
    ck_assert_str_eq(prefs.for_apps, "x");
    fields_free(project_prefs_fields, &prefs);
}

TEST(a_venue_keeps_the_general_share_and_block_that_it_lacks_but_no_barred_resource)
{
    struct project_prefs prefs = { 0 };
    struct error error;
    ck_assert(project_prefs_read("<resource_share>30</resource_share><no_cpu/><no_rsc>ATI</no_rsc>"
                                 "<project_specific>x</project_specific>"
                                 "<venue name=\"work\"><no_cuda/></venue>",
                                 "work", &prefs, &error));
    ck_assert(prefs.resource_share == 30 && text_equal(prefs.for_apps, "x"));
    ck_assert(prefs.no_rsc.count == 1 && text_equal(prefs.no_rsc.items[0], "NVIDIA"));
    fields_free(project_prefs_fields, &prefs);
}

TEST(a_fault_in_a_managers_reply_costs_at_most_its_account)
{
    struct buf text = { 0 };
    struct error error;
    struct manager_reply *reply = NEW(struct manager_reply);
    buf_puts(&text, "<acct_mgr_reply>\n<br>\n<name>Boss</name>\n<repeat_sec>soon</repeat_sec>\n"
                    "<account><url>a</url><resource_share>x</resource_share></account>\n"
                    "<account><url>b</url>\n<account><url>c</url></b></account>\n"
                    "<other><name>not its own</name></other>\n"
                    "<signing_key>key</signing_key>\n</acct_mgr_reply>\n");
    ck_assert(manager_reply_read(&text, reply, &error));
    ck_assert(reply->account_count == 1 && text_equal(reply->accounts[0].url, "c"));
    ck_assert_str_eq(reply->login.name, "Boss");
    ck_assert(reply->repeat_sec == DAY && text_equal(reply->signing_key, "key"));
    ck_assert_uint_eq(reply->problems.count, 3);
    manager_reply_free(reply);
    buf_free(&text);
}

TEST(an_upload_handlers_answer_is_found_among_warnings)
{
    struct buf text = { 0 };
    struct error error;
    int64_t size = 0;
    buf_puts(&text, "<data_server_reply><br><status>0</status></b><file_size>9</file_size></"
                    "data_server_reply>");
    ck_assert(upload_reply_read(&text, &size, &error) && size == 9);
    buf_free(&text);
}
