/* The operations that list the event log and the notices. */
#include "client/control/server.h"

static int seqno_asked(const struct call *call)
{
    int seqno = 0;
    text_to_int(xml_child_text(call->request, "seqno"), &seqno);
    return seqno;
}

bool handle_get_messages(struct call *call)
{
    struct buf *out = call->out, plain = { 0 }, shown = { 0 };
    /* Only the web page gets a translation, since scripts parse what boinccmd prints. */
    const char *language = call->exchange->language;
    bool translatable = xml_child_flag(call->request, "translatable");
    int seqno = seqno_asked(call);
    for (const struct log_entry *message; (message = log_after(call->client->log, seqno));) {
        seqno = message->seqno;
        xml_open(out, "msg");
        xml_text(out, "project", message->project);
        xml_int(out, "pri", message->priority);
        xml_int(out, "seqno", seqno);
        buf_truncate(&shown, 0);
        if (language)
            message_show_line(&shown, language, message->message);
        const char *text = language ? buf_text(&shown) : message->text;
        xml_text(out, "body", translatable ? text : text_unmarked(text, &plain));
        xml_int(out, "time", (int64_t)message->time);
        xml_close(out, "msg");
    }
    buf_free(&shown);
    buf_free(&plain);
    return true;
}

bool handle_get_message_count(struct call *call)
{
    xml_int(call->out, "seqno", call->client->log->last_seqno);
    return true;
}

/* Schedulers put links in their notices, since BOINC Manager shows those as HTML. Each becomes
 * "WORDS (URL)". Any other markup stays text. */
static void add_with_links_spelt(struct buf *out, const char *text)
{
    for (const char *open, *close;
         (open = strcasestr(text, "<a ")) && (close = strcasestr(open, "</a>"));
         text = close + strlen("</a>")) {
        const char *words = strchr(open, '>') + 1, *url = strcasestr(open, "href=");
        if (words > close || !url || url > words) {
            buf_add(out, text, (size_t)(close - text) + strlen("</a>"));
            continue;
        }
        url += strlen("href=") + strspn(url + strlen("href="), "\"'");
        int url_length = (int)strcspn(url, "\"' >"), length = (int)(close - words);
        buf_printf(out, "%.*s%.*s", (int)(open - text), text, length, words);
        if (length != url_length || strncmp(words, url, (size_t)length) != 0)
            buf_printf(out, " (%.*s)", url_length, url);
    }
    buf_puts(out, text);
}

char *notice_text(const struct notice *notice, const char *language)
{
    struct buf told = { 0 }, plain = { 0 }, out = { 0 };
    if (notice->message)
        message_show_line(&told, language, notice->message);
    const char *text = text_unmarked(
        notice->message ? buf_text(&told) : text_or_empty(notice->description), &plain);
    (notice->is_html ? buf_puts : add_with_links_spelt)(&out, text);
    buf_free(&told);
    buf_free(&plain);
    return buf_take(&out);
}

/* Managers show a description as HTML, so plain text is escaped once more for that. */
static void write_notice(const struct notice *notice, const struct call *call)
{
    struct buf *out = call->out, html = { 0 };
    char *text = notice_text(notice, call->exchange->language ? call->exchange->language
                                                              : call->session->language);
    xml_escape(&html, text);
    xml_open(out, "notice");
    xml_text(out, "title", notice->title);
    xml_text(out, "description", notice->is_html ? text : html.data);
    if (call->viewer.extended && !notice->is_html)
        xml_text(out, "plain_text", text);
    if (call->viewer.extended && notice->task)
        xml_text(out, "task", notice->task);
    xml_real(out, "create_time", notice->create_time);
    xml_real(out, "arrival_time", notice->arrival_time);
    xml_int(out, "is_private", notice->is_private);
    xml_text(out, "project_name", notice->project_name);
    xml_text(out, "category", notice->category);
    xml_text(out, "link", notice->link);
    xml_int(out, "seqno", notice->seqno);
    xml_close(out, "notice");
    buf_free(&html);
    free(text);
}

/* If a notice has been withdrawn since the caller last asked, the reply begins with one numbered
 * -1, which makes a manager forget its list, and all follow. The variant includes private notices.
 */
bool handle_get_notices(struct call *call)
{
    const struct notices *notices = &call->client->log->notices;
    int seqno = seqno_asked(call), *known = &call->session->notice_removals;
    if (*known && *known != notices->removals + 1) {
        write_notice(&(struct notice){ .seqno = -1, .is_html = true }, call);
        seqno = 0;
    }
    *known = notices->removals + 1;
    INDEX_EACH (notice, &notices->all, struct notice)
        if (notice->seqno > seqno && (call->variant || !notice->is_private))
            write_notice(notice, call);
    return true;
}
