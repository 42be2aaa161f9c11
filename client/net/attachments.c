/* Adds trickle messages and logs to a scheduler request. */
#include "client/net/private.h"

#define TRICKLE_PREFIX "trickle_up_"

enum { TRICKLE_LIMIT = 256 << 10 /* as much as a server stores */, TRICKLES_LIMIT = 8 << 20 };
enum { LOG_LIMIT = 1 << 20 };

struct attachments attachments_plan(const struct project *project)
{
    return (struct attachments){
        .trickle_directory = project->has_trickles ? project_path(project) : NULL,
        .keeps_copies = project->trickle_urls.count > 0,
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
static void add_trickle(struct attachments *attachments, const char *name, struct buf *out)
{
    const char *task = name + strlen(TRICKLE_PREFIX), *last = strrchr(task, '_');
    char *suffix = NULL;
    long time = last ? strtol(last + 1, &suffix, 10) : 0;
    if (!text_equal(suffix, ".xml") && !text_equal(suffix, ".xml.sent"))
        return;
    char *path = text_format("%s/%s", attachments->trickle_directory, name);
    char *sent = text_format("%s%s", path, text_equal(suffix, ".xml") ? ".sent" : "");
    char *task_name = xstrndup(task, (size_t)(last - task));
    struct buf body = { 0 };
    struct error unused;
    if (fs_read_head(path, TRICKLE_LIMIT, &body, &unused) && fs_rename(path, sent, &unused)) {
        size_t start = out->size;
        xml_open(out, "msg_from_host");
        xml_text(out, "result_name", task_name);
        xml_int(out, "time", time);
        add_body(out, &body, "msg_from_host");
        strings_add(&attachments->sent, sent);
        if (attachments->keeps_copies)
            strings_add(&attachments->copies, out->data + start);
    }
    buf_free(&body);
    free(task_name);
    free(sent);
    free(path);
}

static void add_trickles(struct attachments *attachments, struct buf *out)
{
    struct strings names = { 0 };
    struct error unused;
    size_t start = out->size;
    fs_list(attachments->trickle_directory, &names, &unused);
    for (size_t i = 0; i < names.count && out->size - start < TRICKLES_LIMIT; i++)
        if (text_starts(names.items[i], TRICKLE_PREFIX))
            add_trickle(attachments, names.items[i], out);
    strings_free(&names);
}

/* Adds the lines of a log that are later than `after`. Each begins with its time. If the log is
 * long, only its end is read, and the first line of that is skipped as incomplete. */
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

/* Whatever the user has put in this file goes to every scheduler, as under BOINC. */
static void add_client_opaque(struct buf *out)
{
    struct buf text = { 0 };
    struct error unused;
    if (fs_read("client_opaque.txt", LOG_LIMIT, &text, &unused) && !strstr(buf_text(&text), "]]>"))
        buf_printf(out, "<client_opaque>\n<![CDATA[\n%s\n]]>\n</client_opaque>\n", buf_text(&text));
    buf_free(&text);
}

void attachments_add(struct attachments *attachments, struct buf *request)
{
    static const char end[] = "</scheduler_request>\n";
    buf_truncate(request, request->size - strlen(end));
    if (attachments->trickle_directory)
        add_trickles(attachments, request);
    if (attachments->time_log_after)
        add_log("time_stats_log", TIME_LOG_FILE, attachments->time_log_after, request);
    if (attachments->job_log)
        add_log("job_log", attachments->job_log, attachments->job_log_after, request);
    add_client_opaque(request);
    buf_puts(request, end);
}

void attachments_free(struct attachments *attachments)
{
    free(attachments->trickle_directory);
    free(attachments->job_log);
    strings_free(&attachments->sent);
    strings_free(&attachments->copies);
}
