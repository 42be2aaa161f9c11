#include "client/net/enclosures.h"

#include "client/proto/logs.h"
#include "lib/fs.h"
#include "lib/xml_write.h"

#define TRICKLE_PREFIX "trickle_up_"

enum { TRICKLE_LIMIT = 256 << 10 /* a server's own */, TRICKLES_LIMIT = 8 << 20 };
enum { LOG_LIMIT = 1 << 20 };

struct enclosures enclosures_plan(const struct project *project)
{
    return (struct enclosures){
        .trickle_directory = project->has_trickles ? project_path(project) : NULL,
        .job_log = project->send_job_log ? job_log_path(project) : NULL,
        .job_log_after = project->send_job_log,
        .time_log_after = project->send_time_stats_log,
    };
}

/* The server keeps the bytes as they are, so only what would end the element early is changed. */
static void add_body(struct buf *out, const struct buf *body, const char *element)
{
    for (size_t i = 0; i < body->size; i++) {
        const char *at = body->data + i;
        buf_add(out, *at ? at : " ", 1);
        if (text_starts(at, "</") && text_starts(at + 2, element))
            buf_putc(out, ' ');
    }
    buf_puts(out, body->size && body->data[body->size - 1] != '\n' ? "\n" : "");
    xml_close(out, element);
}

/* The name is trickle_up_TASK_TIME.xml, with .sent once it has been in a request. */
static void add_trickle(struct enclosures *enclosures, const char *name, struct buf *out)
{
    const char *task = name + strlen(TRICKLE_PREFIX), *last = strrchr(task, '_');
    char *suffix = NULL;
    long time = last ? strtol(last + 1, &suffix, 10) : 0;
    if (!text_equal(suffix, ".xml") && !text_equal(suffix, ".xml.sent"))
        return;
    char *path = text_format("%s/%s", enclosures->trickle_directory, name);
    char *sent = text_format("%s%s", path, text_equal(suffix, ".xml") ? ".sent" : "");
    char *task_name = xstrndup(task, (size_t)(last - task));
    struct buf body = { 0 };
    struct error unused;
    if (fs_read_head(path, TRICKLE_LIMIT, &body, &unused) && fs_rename(path, sent, &unused)) {
        xml_open(out, "msg_from_host");
        xml_text(out, "result_name", task_name);
        xml_int(out, "time", time);
        add_body(out, &body, "msg_from_host");
        strings_add(&enclosures->sent, sent);
    }
    buf_free(&body);
    free(task_name);
    free(sent);
    free(path);
}

static void add_trickles(struct enclosures *enclosures, struct buf *out)
{
    struct strings names = { 0 };
    struct error unused;
    size_t start = out->size;
    fs_list(enclosures->trickle_directory, &names, &unused);
    for (size_t i = 0; i < names.count && out->size - start < TRICKLES_LIMIT; i++)
        if (text_starts(names.items[i], TRICKLE_PREFIX))
            add_trickle(enclosures, names.items[i], out);
    strings_free(&names);
}

/* Each line begins with its time. */
static void add_log(const char *element, const char *path, int after, struct buf *out)
{
    struct buf text = { 0 };
    struct error unused;
    fs_read_tail(path, LOG_LIMIT, &text, &unused);
    const char *line = buf_text(&text);
    for (bool cut = text.size == LOG_LIMIT; *line && (cut || strtod(line, NULL) <= after);
         cut = false)
        line += strcspn(line, "\n"), line += *line == '\n';
    xml_lines(out, element, line);
    buf_free(&text);
}

void enclosures_add(struct enclosures *enclosures, struct buf *request)
{
    static const char end[] = "</scheduler_request>\n";
    buf_truncate(request, request->size - strlen(end));
    if (enclosures->trickle_directory)
        add_trickles(enclosures, request);
    if (enclosures->time_log_after)
        add_log("time_stats_log", TIME_LOG_FILE, enclosures->time_log_after, request);
    if (enclosures->job_log)
        add_log("job_log", enclosures->job_log, enclosures->job_log_after, request);
    buf_puts(request, end);
}

void enclosures_settle(const struct enclosures *enclosures)
{
    struct error unused;
    for (size_t i = 0; i < enclosures->sent.count; i++)
        fs_remove(enclosures->sent.items[i], &unused);
}

void enclosures_free(struct enclosures *enclosures)
{
    free(enclosures->trickle_directory);
    free(enclosures->job_log);
    strings_free(&enclosures->sent);
}
