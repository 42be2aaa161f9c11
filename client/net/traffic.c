/* Watches every HTTP call. It counts the bytes in daily_xfer_history.xml, logs the call, and warns
 * of a file server whose certificate is not trusted. */

#include "client/net/private.h"
#include "client/net/route.h"

#define HISTORY_FILE "daily_xfer_history.xml"
#define SAVE_PERIOD 600.0
#define SAVE_PERIOD_UNDER_CAP 10.0 /* a crash must not let much slip past the cap */

enum { HISTORY_LIMIT = 1 << 20 };

static const struct field day_fields[] = {
    FIELD(struct traffic_day, when, IN_FILE),
    FIELD(struct traffic_day, up, IN_FILE),
    FIELD(struct traffic_day, down, IN_FILE),
    { 0 },
};

void traffic_load(struct client *client)
{
    static const struct xml_dialect dialect = { .root = "daily_xfers" };
    struct buf text = { 0 };
    struct error error;
    if (fs_read(HISTORY_FILE, HISTORY_LIMIT, &text, &error) && text.size) {
        struct xml_reader *reader = xml_reader_new(&dialect);
        const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &error);
        if (!root) {
            log_say(client->log, LOG_FAULT, NULL, _("%s: %s. It is kept as %s"), HISTORY_FILE,
                    error.message, HISTORY_FILE ".kept");
            fs_rename(HISTORY_FILE, HISTORY_FILE ".kept", &error);
        }
        XML_EACH (node, root) {
            struct traffic_day day = { 0 };
            if (fields_read(day_fields, IN_FILE, &day, node, &error) && day.when > 0)
                command_count_traffic(client, day);
        }
        xml_reader_free(reader);
    }
    buf_free(&text);
}

void traffic_write(const struct traffic *traffic, struct buf *out)
{
    xml_open(out, "daily_xfers");
    for (size_t i = 0; i < traffic->count; i++)
        fields_write_in("dx", day_fields, IN_FILE, &traffic->days[i], out);
    xml_close(out, "daily_xfers");
}

void traffic_save(struct net *net)
{
    struct buf text = { 0 };
    if (!net->traffic_unsaved)
        return;
    traffic_write(&net->client->traffic, &text);
    file_writer_replace(net->writer, HISTORY_FILE, &text);
    net->traffic_unsaved = false;
    net->traffic_saved = net->client->now;
}

/* A query or a user name can hold a key, so neither is logged. */
static char *url_for_log(const char *text)
{
    static const CURLUPart secret[] = { CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY };
    CURLU *url = url_parse(text);
    for (size_t i = 0; i < COUNT(secret); i++)
        curl_url_set(url, secret[i], NULL, 0);
    return url_take_part(url, CURLUPART_URL);
}

static void log_call(const struct client *client, const struct http_call *call)
{
    struct log *log = client->log;
    char *url = url_for_log(call->url);
    char *proxy = proxy_url(proxy_choose(&client->settings.options, &client->machine.proxy));
    if (log->flags.http_debug)
        log_say(log, LOG_INFO, NULL, "[http] %s %s: status %ld %s",
                call->body.size ? "POST" : "GET", url, call->status,
                call->error.code ? call->error.message : "");
    if (log->flags.http_xfer_debug)
        log_say(log, LOG_INFO, NULL, "[http_xfer] %s: %.0f bytes sent, %.0f received", url,
                call->wire_up, call->wire_down);
    if (log->flags.proxy_debug)
        log_say(log, LOG_INFO, NULL, "[proxy] %s: the proxy is %s", url, proxy ? proxy : "not set");
    free(proxy);
    free(url);
}

static void warn_of_distrust(struct net *net, const struct http_call *call)
{
    char *server = url_for_log(call->url);
    server[url_origin_length(server)] = '\0';
    if (!strings_contain(&net->distrusted, server)) {
        strings_add(&net->distrusted, server);
        log_say(net->client->log, LOG_ALERT, NULL, _("No file can be exchanged with %s: %s"),
                server, call->error.message);
    }
    free(server);
}

void traffic_note(void *context, const struct http_call *call)
{
    struct net *net = context;
    struct client *client = net->client;
    const struct log_flags *flags = &client->log->flags;
    if (flags->http_debug || flags->http_xfer_debug || flags->proxy_debug)
        log_call(client, call);
    if (call->distrusted && call->is_transfer)
        warn_of_distrust(net, call);
}

void traffic_count(void *context, double up, double down)
{
    struct net *net = context;
    struct client *client = net->client;
    command_count_traffic(client, (struct traffic_day){ .up = up, .down = down });
    net->traffic_unsaved = true;
    bool capped = client->settings.prefs.daily_xfer_limit_mb > 0;
    if (client->now > net->traffic_saved + (capped ? SAVE_PERIOD_UNDER_CAP : SAVE_PERIOD))
        traffic_save(net);
}
