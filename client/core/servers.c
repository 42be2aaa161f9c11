/* Back-off for each file server, so that the files for a dead one do not take the turns of those
 * for a live one. It begins only when a server cannot be reached again and again, or slowly. */
#include <math.h>

#include "client/core/internal.h"
#include "client/policy/backoff.h"

#define SLOW_FAILURE 10.0

enum { FAILURES_TOLERATED = 3 };

static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://");
    host = host ? host + 3 : url;
    return (size_t)(host - url) + strcspn(host, "/");
}

static bool serves(const struct server *server, const char *url)
{
    return origin_length(url) == strlen(server->origin) && text_starts(url, server->origin);
}

static struct server *find_server(const struct transfer *transfer, const char *url)
{
    const struct project *project = transfer->file->project;
    for (size_t i = 0; i < project->server_count; i++)
        if (serves(&project->servers[i], url))
            return &project->servers[i];
    return NULL;
}

double server_choose(const struct client *client, struct transfer *transfer)
{
    const struct strings *urls = transfer_urls(transfer);
    double soonest = INFINITY;
    for (size_t i = 0; i < urls->count; i++) {
        size_t turn = (transfer->url + i) % urls->count;
        const struct server *server = find_server(transfer, urls->items[turn]);
        if (!server || server->until <= client->now) {
            transfer->url = turn;
            return 0;
        }
        soonest = fmin(soonest, server->until);
    }
    return soonest - client->now;
}

void server_forgive(struct transfer *transfer)
{
    const struct strings *urls = transfer_urls(transfer);
    for (size_t i = 0; i < urls->count; i++) {
        struct server *server = find_server(transfer, urls->items[i]);
        if (server)
            server->until = 0;
    }
}

static void welcome_back(struct client *client, struct server *server)
{
    bool was_off = server->failures >= FAILURES_TOLERATED;
    server->failures = 0;
    server->until = 0;
    if (was_off)
        LIST_EACH (other, &client->transfers, struct transfer, link)
            if (serves(server, transfer_url(other)))
                transfer_retry(client, other);
}

void server_note(struct client *client, const struct transfer *transfer, const struct error *error)
{
    struct project *project = transfer->file->project;
    const char *url = transfer_url(transfer);
    struct server *server = find_server(transfer, url);
    bool slow = client->now - transfer->began > SLOW_FAILURE;
    if (server && !error->code)
        welcome_back(client, server);
    if (error->code != ERR_CONNECT && error->code != ERR_NAME_LOOKUP)
        return;
    if (!server) {
        server = ARRAY_ADD(project->servers, project->server_count);
        server->origin = xstrndup(url, origin_length(url));
    }
    if (server->until > client->now)
        return; /* the failures of one round count once */
    if (++server->failures < FAILURES_TOLERATED && slow)
        server->failures = FAILURES_TOLERATED;
    const struct retries *retries = &client->settings.options.retries;
    if (server->failures >= FAILURES_TOLERATED)
        server->until =
            client->now + backoff_doubling(&client->rng, server->failures - FAILURES_TOLERATED,
                                           retries->pers_retry_delay_min,
                                           retries->pers_retry_delay_max);
}
