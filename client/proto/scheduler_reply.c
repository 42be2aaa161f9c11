#include "client/proto/proto.h"

static const char *const raw_elements[] = {
    "global_preferences", "project_preferences", "gui_urls", "trickle_down", "rss_feeds", NULL,
};
static const struct xml_dialect dialect = { "scheduler_reply", unescaped_elements, raw_elements,
                                            false };

enum { MESSAGES_MOST = 100, RECORDS_MOST = 1000000, VERSIONS_MOST = 1000 };

struct reply_reader {
    struct xml_reader *xml;
    struct reply *reply;
    size_t records;
};

static bool read_app(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct app *app = app_read(node, FROM_SERVER, error);
    if (app)
        *ARRAY_ADD(reply->apps, reply->app_count) = app;
    return app != NULL;
}

static bool read_file(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct file *file = file_read(node, FROM_SERVER, error);
    if (file)
        *ARRAY_ADD(reply->files, reply->file_count) = file;
    return file != NULL;
}

static bool read_version(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct version *version = version_read(node, FROM_SERVER, error);
    if (version)
        *ARRAY_ADD(reply->versions, reply->version_count) = version;
    return version != NULL;
}

static bool read_workunit(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct workunit workunit;
    if (!workunit_read(node, FROM_SERVER, &workunit, error))
        return false;
    reply_add_workunit(reply, &workunit);
    return true;
}

static bool read_result(struct reply *reply, const struct xml_node *node, struct error *error)
{
    struct offered_task offered;
    if (!result_read(node, FROM_SERVER, &offered, error))
        return false;
    *ARRAY_ADD(reply->tasks, reply->task_count) = offered;
    return true;
}

static bool read_project_files(struct reply *reply, const struct xml_node *node,
                               struct error *error)
{
    reply->has_project_files = true;
    return file_refs_read(&reply->project_files, node, error);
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

/* What follows the two known elements is the app's, byte for byte. */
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

/* Servers mark text for translation as _("text"). */
static bool read_message(struct reply *reply, const struct xml_node *node, struct error *error)
{
    (void)error;
    struct strings *list =
        text_equal(node->attribute, "notice") ? &reply->notices : &reply->messages;
    struct buf text = { 0 };
    bool marked = false;
    for (const char *at = node->text; *at;) {
        const char *marker = marked ? "\")" : "_(\"";
        if (text_starts(at, marker)) {
            at += strlen(marker);
            marked = !marked;
        } else {
            buf_putc(&text, *at++);
        }
    }
    if (text.size && list->count < MESSAGES_MOST)
        strings_add(list, text.data);
    buf_free(&text);
    return true;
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

static bool on_element(void *context, const struct xml_node *node, struct error *error)
{
    static const struct {
        const char *name;
        bool (*read)(struct reply *, const struct xml_node *, struct error *);
    } readers[] = { { "file_info", read_file },       { "workunit", read_workunit },
                    { "result", read_result },        { "app", read_app },
                    { "app_version", read_version },  { "message", read_message },
                    { "trickle_down", read_trickle }, { "project_files", read_project_files } };
    struct reply_reader *reader = context;
    size_t i = 0;
    while (i < COUNT(readers) && !xml_is(node, readers[i].name))
        i++;
    /* A record takes far more memory than the few bytes that can declare an empty one. */
    if (i < COUNT(readers) && ++reader->records > RECORDS_MOST)
        return error_set(error, ERR_TOO_BIG, _("it holds more than %d records"), RECORDS_MOST);
    if (reader->reply->version_count > VERSIONS_MOST)
        return error_set(error, ERR_TOO_BIG, _("it holds more than %d app versions"),
                         VERSIONS_MOST);
    if (i < COUNT(readers) && !node->child && !*node->text && !xml_is(node, "project_files"))
        return true;
    struct error problem;
    if (i < COUNT(readers) ? !readers[i].read(reader->reply, node, &problem)
                           : !read_simple(reader->reply, node, &problem))
        note_problem(reader->reply, node->name, &problem);
    return true;
}

struct reply_reader *reply_reader_new(const struct project *project)
{
    struct reply_reader *reader = NEW(struct reply_reader);
    reader->reply = reply_new(project);
    reader->xml = xml_reader_new(&dialect);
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
        reply->project_prefs) {
        note_problem(reply, "project_preferences", &problem);
        text_set(&reply->project_prefs, NULL);
    }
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
