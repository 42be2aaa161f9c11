/* A project may name other servers, in <trickle_up_urls>, that want a copy of each trickle message.
 * The scheduler's answer alone decides whether a message is sent again, so theirs are not read. */
#include "client/net/private.h"

enum { COPIES_MOST = 256 }; /* in flight, so that a server that hangs cannot fill the memory */

struct trickle_copy {
    struct http_call call;
    struct link link;
    struct net *net;
};

static bool ignore_reply(struct http_call *call, const char *data, size_t size)
{
    (void)call, (void)data, (void)size;
    return true;
}

static void on_done(struct http_call *call)
{
    struct trickle_copy *copy = OWNER(call, struct trickle_copy, call);
    if (call->error.code && call->error.code != ERR_CANCELLED)
        log_say(copy->net->client->log, LOG_INFO, NULL,
                _("The copy of a trickle message did not reach %s: %s"), call->url,
                call->error.message);
    list_remove(&copy->net->trickle_copies, &copy->link);
    http_call_reset(call);
    free(copy);
}

void trickle_copies_send(struct net *net, const struct project *project,
                         const struct strings *messages, bool https_only)
{
    const struct strings *urls = &project->trickle_urls;
    for (size_t m = 0; m < messages->count; m++)
        for (size_t u = 0; u < urls->count && net->trickle_copies.count < COPIES_MOST; u++) {
            struct trickle_copy *copy = NEW(struct trickle_copy);
            copy->net = net;
            copy->call.url = xstrdup(urls->items[u]);
            copy->call.limit = SERVER_REPLY_LIMIT;
            copy->call.https_only = https_only; /* since it holds the account key */
            copy->call.receive = ignore_reply;
            copy->call.done = on_done;
            trickle_copy_write(net->client, project, messages->items[m], &copy->call.body);
            list_append(&net->trickle_copies, &copy->link);
            http_start(net->http, &copy->call, &net->client->settings.options);
        }
}

void trickle_copies_close(struct net *net)
{
    LIST_EACH (copy, &net->trickle_copies, struct trickle_copy, link)
        http_cancel(net->http, &copy->call);
    while (net->trickle_copies.count)
        uv_run(net->loop, UV_RUN_ONCE);
}
