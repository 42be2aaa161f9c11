/* Reads a scheduler's reply one child of the root at a time, so that memory does not grow with the
 * XML. A bad element is left out with a note, and the rest of the reply is used. */
#include "client/proto/private.h"

static const char *const raw_elements[] = {
    "global_preferences", "project_preferences", "gui_urls", "trickle_down", "rss_feeds", NULL,
};
static const struct xml_dialect dialect = { "scheduler_reply", unescaped_elements, raw_elements,
                                            false };

/* BOINC's parser looks inside any element that it does not know, such as an <output_template> that
 * the server has failed to strip. */
#define PARENTS                                                                            \
    "app", "app_version", "file_info", "workunit", "result", "result_ack", "result_abort", \
        "result_abort_if_not_started", "project_files", "trickle_up_urls"
static const char *const parents[] = { PARENTS, NULL };
static const char *const outermost[] = { PARENTS,     "code_sign_key", "delete_file_info",
                                         "gui_urls",  "message_ack",   "no_rsc_apps",
                                         "rss_feeds", "trickle_down",  NULL };
static const struct xml_outline outline = { 1, parents, outermost };

enum { TRICKLE_URLS_MOST = 8 };
enum { MESSAGES_MOST = 100, RECORDS_MOST = 1000000, VERSIONS_MOST = 1000 };

struct reply_reader {
    struct xml_reader *xml;
    struct reply *reply;
    size_t records;
};

static bool read_result(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct offered_task offered;
    if (!result_read(node, FROM_SERVER, &offered, error))
        return false;
    *ARRAY_ADD(reply->tasks, reply->task_count) = offered;
    return true;
}

/* Cuts <name>value</name> and its line's end off the front of `*text`. NULL if it is not there. */
static char *take_head(const char **text, const char *open, const char *close)
{
    const char *start = *text + strspn(*text, " \t\r\n");
    const char *end = text_starts(start, open) ? strstr(start, close) : NULL;
    if (!end)
        return NULL;
    *text = end + strlen(close);
    *text += **text == '\n';
    return xstrndup(start + strlen(open), (size_t)(end - start) - strlen(open));
}

/* <result_name> and <time> come first, in either order. The rest is the app's, byte for byte. */
static bool read_trickle(struct reply *reply, const struct xml_node *node, struct error *error)
{
    const char *rest = node->text;
    char *task = take_head(&rest, "<result_name>", "</result_name>");
    char *time = take_head(&rest, "<time>", "</time>");
    struct trickle trickle = { .task = task ? task
                                            : take_head(&rest, "<result_name>", "</result_name>") };
    bool ok = trickle.task && time && text_to_int(time, &trickle.time);
    free(time);
    if (!ok) {
        free(trickle.task);
        return error_set(error, ERR_XML, _("it does not begin with <result_name> and <time>"));
    }
    trickle.body = xstrdup(rest);
    *ARRAY_ADD(reply->trickles, reply->trickle_count) = trickle;
    return true;
}

static void read_message(struct reply *reply, const struct xml_node *node)
{
    struct strings *list =
        text_equal(node->attribute, "notice") ? &reply->notices : &reply->messages;
    struct buf plain = { 0 };
    const char *text = text_unmarked(node->text, &plain);
    reply->too_recent |= strstr(text, "too recent") != NULL; /* servers have no other sign for it */
    if (*text && list->count < MESSAGES_MOST)
        strings_add(list, text);
    buf_free(&plain);
}

static bool read_simple(struct reply *reply, const struct xml_node *node, struct error *error)
{
    const struct field *field = field_find(reply_fields, FROM_SERVER, node->name);
    if (field)
        return field_read(field, reply, node, error);
    field = field_find(account_info_fields, FROM_SERVER, node->name);
    if (field)
        return field_read(field, &reply->account, node, error);
    struct strings *names = xml_is(node, "result_ack")     ? &reply->acks
                            : xml_is(node, "result_abort") ? &reply->aborts
                            : xml_is(node, "result_abort_if_not_started")
                                ? &reply->aborts_if_unstarted
                                : NULL;
    if (names)
        strings_add(names, xml_child_text(node, "name"));
    if (xml_is(node, "no_cpu_apps") && !text_equal(node->text, "0"))
        strings_add(&reply->no_apps, "CPU");
    EACH_GPU_VENDOR (vendor)
        if (vendor->no_apps && xml_is(node, vendor->no_apps) && !text_equal(node->text, "0"))
            strings_add(&reply->no_apps, vendor->type);
    return true;
}

static void note_problem(struct reply *reply, const char *element, struct error *problem)
{
    error_wrap(problem, _("A <%s> in the scheduler's reply is ignored"), element);
    if (reply->problems.count < MESSAGES_MOST)
        strings_add(&reply->problems, problem->text);
}

static void read_trickle_urls(struct reply *reply, const struct xml_node *list)
{
    XML_EACH (node, list)
        if (xml_is(node, "url") && *node->text && reply->trickle_urls.count < TRICKLE_URLS_MOST &&
            !strings_contain(&reply->trickle_urls, node->text))
            strings_add(&reply->trickle_urls, node->text);
}

static bool is_known(const struct xml_node *node)
{
    return xml_name_is_listed(outermost, node->name) || xml_is(node, "message") ||
           field_find(reply_fields, FROM_SERVER, node->name) ||
           field_find(account_info_fields, FROM_SERVER, node->name);
}

static bool read_element(struct reply *reply, const struct xml_node *node, struct error *error)
{
    /* What is missing from it cannot be told, and a task could run with half its description. */
    if (node->unclosed)
        return !is_known(node) || element_is_whole(node, error);
    if (xml_is(node, "file_info")) {
        struct file *file = file_read(node, FROM_SERVER, error);
        return file && (*ARRAY_ADD(reply->files, reply->file_count) = file);
    }
    if (xml_is(node, "app")) {
        struct app *app = app_read(node, FROM_SERVER, error);
        return app && (*ARRAY_ADD(reply->apps, reply->app_count) = app);
    }
    if (xml_is(node, "app_version")) {
        struct version *version = version_read(node, FROM_SERVER, error);
        return version && (*ARRAY_ADD(reply->versions, reply->version_count) = version);
    }
    if (xml_is(node, "workunit"))
        return workunit_read(node, FROM_SERVER, reply, error);
    if (xml_is(node, "result"))
        return read_result(reply, node, error);
    if (xml_is(node, "trickle_down"))
        return read_trickle(reply, node, error);
    if (xml_is(node, "project_files")) {
        reply->has_project_files = true;
        return file_refs_read(&reply->project_files, node, error);
    }
    if (xml_is(node, "trickle_up_urls"))
        read_trickle_urls(reply, node);
    if (xml_is(node, "message"))
        read_message(reply, node);
    return read_simple(reply, node, error);
}

static bool on_element(void *context, const struct xml_node *node, struct error *error)
{
    static const char *const records[] = { "file_info",    "workunit",      "result",
                                           "app",          "app_version",   "message",
                                           "trickle_down", "project_files", NULL };
    struct reply_reader *reader = context;
    bool is_record = xml_name_is_listed(records, node->name);
    /* A record takes far more memory than the few bytes that can declare one. */
    if (is_record && ++reader->records > RECORDS_MOST)
        return error_set(error, ERR_TOO_BIG, _("it holds more than %d records"), RECORDS_MOST);
    if (reader->reply->version_count > VERSIONS_MOST)
        return error_set(error, ERR_TOO_BIG, _("it holds more than %d app versions"),
                         VERSIONS_MOST);
    bool is_empty = is_record && !node->child && !*node->text && !xml_is(node, "project_files");
    struct error problem;
    if (!is_empty && !read_element(reader->reply, node, &problem))
        note_problem(reader->reply, node->name, &problem);
    return true;
}

struct reply_reader *reply_reader_new(const struct project *project)
{
    struct reply_reader *reader = NEW(struct reply_reader);
    reader->reply = reply_new(project);
    reader->xml = xml_reader_new(&dialect);
    xml_reader_forgive(reader->xml, &outline);
    xml_reader_stream(reader->xml, 1, on_element, reader);
    return reader;
}

bool reply_reader_feed(struct reply_reader *reader, const char *data, size_t size,
                       struct error *error)
{
    return xml_reader_feed(reader->xml, data, size, error) ||
           error_wrap(error, _("the reply is broken"));
}

struct reply *reply_reader_finish(struct reply_reader *reader, struct error *error)
{
    if (!xml_reader_finish(reader->xml, NULL, 0, error)) {
        error_wrap(error, _("the reply is broken"));
        return NULL;
    }
    struct reply *reply = reader->reply;
    struct error problem;
    if (!project_prefs_read(reply->project_prefs ? reply->project_prefs : reply->old_project_prefs,
                            reply->account.host_venue, &reply->prefs, &problem) &&
        reply->project_prefs)
        note_problem(reply, "resource_share", &problem);
    reader->reply = NULL;
    return reply;
}

void reply_reader_free(struct reply_reader *reader)
{
    if (!reader)
        return;
    xml_reader_free(reader->xml);
    reply_free(reader->reply);
    free(reader);
}
