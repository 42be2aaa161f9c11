/* Back-off for each file server, so that the files for a dead one do not take the turns of those
 * for a live one, and so that an overloaded one is not asked for every file of a long queue. */
#include <math.h>

#include "client/core/transfers/transfers.h"

#define SLOW_FAILURE 10.0

enum { FAILURES_TOLERATED = 3, REFUSALS_TOLERATED = 8 };

static bool serves(const struct server *server, const char *url)
{
    return url_origin_length(url) == strlen(server->origin) && text_starts(url, server->origin);
}

static struct server *find_server(const struct transfer *transfer, const char *url)
{
    const struct project *project = transfer->file->project;
    for (size_t i = 0; i < project->server_count; i++)
        if (serves(&project->servers[i], url))
            return &project->servers[i];
    return NULL;
}

static double pause_left(const struct client *client, const struct transfer *transfer, size_t url)
{
    const struct server *server = find_server(transfer, transfer_urls(transfer)->items[url]);
    if (!server)
        return 0;
    return fmax(server->until, server->refusals[transfer_is_upload(transfer)].until) - client->now;
}

double client_server_pause(const struct client *client, const struct project *project, bool upload)
{
    double until = 0;
    for (size_t i = 0; i < project->server_count; i++)
        until = fmax(until,
                     fmax(project->servers[i].until, project->servers[i].refusals[upload].until));
    return fmax(until - client->now, 0);
}

double client_transfer_pause(const struct client *client, const struct transfer *transfer)
{
    double soonest = INFINITY;
    for (size_t url = 0; url < transfer_urls(transfer)->count; url++)
        soonest = fmin(soonest, pause_left(client, transfer, url));
    return isfinite(soonest) ? fmax(soonest, 0) : 0;
}

/* A server that is skipped may have the file, so the transfer must not be given up on the word of
 * the others. */
double server_choose(const struct client *client, struct transfer *transfer)
{
    size_t count = transfer_urls(transfer)->count;
    double soonest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t turn = (transfer->url + i) % count;
        double left = pause_left(client, transfer, turn);
        if (left <= 0) {
            transfer->url = turn;
            return 0;
        }
        transfer->may_recover = true;
        soonest = fmin(soonest, left);
    }
    return soonest;
}

bool server_choose_next(const struct client *client, struct transfer *transfer)
{
    while (++transfer->url < transfer_urls(transfer)->count) {
        if (pause_left(client, transfer, transfer->url) <= 0)
            return true;
        transfer->may_recover = true;
    }
    return false;
}

void server_forgive(struct transfer *transfer)
{
    const struct strings *urls = transfer_urls(transfer);
    for (size_t i = 0; i < urls->count; i++) {
        struct server *server = find_server(transfer, urls->items[i]);
        if (server)
            server->until = server->refusals[transfer_is_upload(transfer)].until = 0;
    }
}

static void end_backoff(struct client *client, struct server *server)
{
    bool was_off = server->failures >= FAILURES_TOLERATED;
    server->failures = 0;
    server->until = 0;
    if (was_off)
        LIST_EACH (other, &client->transfers, struct transfer, link)
            if (serves(server, transfer_url(other)))
                command_retry_transfer(client, other);
}

/* The back-off begins after several failures to connect in a row, or after one that took long. */
static void note_unreachable(struct client *client, struct server *server, bool slow)
{
    if (server->until > client->now)
        return; /* the failures of one round count once */
    if (++server->failures < FAILURES_TOLERATED && slow)
        server->failures = FAILURES_TOLERATED;
    if (server->failures >= FAILURES_TOLERATED)
        server->until = client->now + transfer_pause(client, server->failures - FAILURES_TOLERATED);
}

/* The pause does not grow, since the fault may lie with these files and not with the next. */
static void note_refusal(struct client *client, struct server *server, bool upload)
{
    if (++server->refusals[upload].count < REFUSALS_TOLERATED)
        return;
    server->refusals[upload].count = 0;
    server->refusals[upload].until = client->now + transfer_pause(client, 0);
}

void server_note(struct client *client, const struct transfer *transfer, bool got_further,
                 const struct error *error)
{
    struct project *project = transfer->file->project;
    const char *url = transfer_url(transfer);
    struct server *server = find_server(transfer, url);
    bool upload = transfer_is_upload(transfer);
    bool silent = error->code == ERR_CONNECT || error->code == ERR_NAME_LOOKUP;
    bool refused =
        error->code == ERR_UPLOAD_TRANSIENT || (error->code == ERR_HTTP_TRANSIENT && !got_further);
    if (!server && (silent || refused)) {
        server = ARRAY_ADD(project->servers, project->server_count);
        server->origin = xstrndup(url, url_origin_length(url));
    }
    if (silent) {
        note_unreachable(client, server, client->now - transfer->began > SLOW_FAILURE);
    } else if (refused) {
        note_refusal(client, server, upload);
    } else if (server && !error->code) {
        server->refusals[upload].count = 0;
        end_backoff(client, server);
    }
}
