/* Fetches master pages and calls schedulers. */

#include "client/net/private.h"

struct exchange {
    struct http_call call;
    struct net *net;
    struct project *project;
    struct reply_reader *reader;
    struct attachments attachments;
    struct work work;
    struct event event;
    bool upgraded; /* HTTPS is tried in place of the plain HTTP that the project named */
};

static struct exchange *exchange_of(struct http_call *call)
{
    return OWNER(call, struct exchange, call);
}

/* The account key goes to the schedulers that the master page names, so if the project is on HTTPS,
 * both the page and the schedulers must be. */
static bool needs_https(const struct client *client, const struct project *project)
{
    return url_is_https(project->moved_to ? project->moved_to : project->url) &&
           !project_is_listed(project, &client->settings.plain_http);
}

static struct exchange *exchange_new(struct net *net, struct project *project, int64_t limit,
                                     void (*done)(struct http_call *))
{
    struct exchange *exchange = NEW(struct exchange);
    exchange->net = net;
    exchange->project = project;
    exchange->call.limit = limit;
    exchange->call.done = done;
    exchange->call.https_only = needs_https(net->client, project);
    project->contact.call = &exchange->call;
    return exchange;
}

static void exchange_end(struct exchange *exchange)
{
    struct event *event = &exchange->event;
    event->project = exchange->project;
    event->error = exchange->call.error;
    event->bytes = exchange->call.wire_up + exchange->call.wire_down;
    exchange->project->contact.call = NULL;
    client_post(exchange->net->client, event);
    reply_reader_free(exchange->reader);
    attachments_free(&exchange->attachments);
    http_call_reset(&exchange->call);
    free(exchange);
}

static void on_master(struct http_call *call)
{
    struct event *event = &exchange_of(call)->event;
    event->kind = EVENT_MASTER_READ;
    if (call->error.code ||
        !master_page_read(buf_text(&call->reply), &event->schedulers, &call->error))
        error_wrap(&call->error, _("Cannot read the project's page %s"), call->url);
    exchange_end(exchange_of(call));
}

void net_read_master(void *self, struct project *project)
{
    struct net *net = self;
    struct exchange *exchange = exchange_new(net, project, SERVER_REPLY_LIMIT, on_master);
    exchange->call.url = xstrdup(project->moved_to ? project->moved_to : project->url);
    http_start(net->http, &exchange->call, &net->client->settings.options);
}

static bool add_attachments(struct http_call *call)
{
    attachments_add(&exchange_of(call)->attachments, &call->body);
    return true;
}

static void remove_sent_trickles(struct work *work)
{
    const struct strings *sent = &OWNER(work, struct exchange, work)->attachments.sent;
    struct error unused;
    for (size_t i = 0; i < sent->count; i++)
        fs_remove(sent->items[i], &unused);
}

static void on_trickles_removed(struct work *work)
{
    exchange_end(OWNER(work, struct exchange, work));
}

static bool receive_reply(struct http_call *call, const char *data, size_t size)
{
    return reply_reader_feed(exchange_of(call)->reader, data, size, &call->error);
}

static void on_reply(struct http_call *call)
{
    struct exchange *exchange = exchange_of(call);
    struct event *event = &exchange->event;
    event->kind = EVENT_REPLY;
    if (!call->error.code)
        event->reply = reply_reader_finish(exchange->reader, &call->error);
    if (!event->reply && exchange->upgraded && !call->status)
        error_wrap(
            &call->error,
            _("The scheduler offers only plain HTTP, which would expose your account key. To "
              "accept that, set <allow_plain_http/> for this project in gleaner.xml. Trying "
              "HTTPS"));
    else if (!event->reply)
        error_wrap(&call->error, _("Scheduler request to %s failed"), call->url);
    else
        event->reply->server_time = call->date;

    if (call->error.code != ERR_CANCELLED)
        trickle_copies_send(exchange->net, exchange->project, &exchange->attachments.copies,
                            call->https_only);
    if (event->reply && event->reply->message_ack && exchange->attachments.sent.count)
        work_start(exchange->net->loop, &exchange->work, remove_sent_trickles, on_trickles_removed);
    else
        exchange_end(exchange);
}

void net_call_scheduler(void *self, struct project *project)
{
    struct net *net = self;
    struct exchange *exchange = exchange_new(net, project, SCHEDULER_REPLY_LIMIT, on_reply);
    struct http_call *call = &exchange->call;
    const char *url = project->schedulers.items[project->contact.url];
    exchange->upgraded = call->https_only && text_starts(url, "http://");
    exchange->reader = reply_reader_new(project);
    call->url = exchange->upgraded ? text_format("https%s", url + strlen("http")) : xstrdup(url);
    exchange->attachments = attachments_plan(project);
    call->begin = add_attachments;
    call->receive = receive_reply;
    scheduler_request_write(net->client, project, &call->body);
    http_start(net->http, call, &net->client->settings.options);
}
