/* Keeps client_state.xml current while the daemon runs. The loop makes the text a piece at a time,
 * and a worker writes each piece.
 *
 * The whole file is written each time, so there is a budget. A rewrite costs some seconds of it,
 * more for a larger file. A little can be saved up, so that on most hosts the file follows a change
 * within a second, and a long queue stretches the wait instead of wearing the disk. */
#include <math.h>

#include "client/handover/private.h"

#define SETTLING 1.0 /* changes come in bursts, so the first waits for the rest */
#define BYTES_A_SECOND 50e3
#define COST_LEAST 10.0
#define SAVED_MOST 30.0
#define PROGRESS_COSTS 60 /* checkpoints alone are worth a rewrite after so many times its cost */
#define TASK_BYTES 800.0
#define FILE_BYTES 300.0

struct rewrite {
    struct work work;
    struct state_keeper *keeper;
    struct export *export;
    struct draft draft;
    struct buf piece;
    bool is_last, ok;
    struct error error;
};

static struct rewrite *rewrite_new(const struct state_keeper *keeper, bool is_final)
{
    const struct proxy *proxy = &keeper->client->machine.proxy;
    struct rewrite *rewrite = NEW(struct rewrite);
    rewrite->export = export_new(keeper->client, is_final);
    rewrite->draft =
        (struct draft){ .seal.is_final = is_final,
                        .is_secret = proxy->http_user_passwd || proxy->socks5_user_passwd,
                        .keeps_previous = is_final || !keeper->has_written,
                        .file_changed = keeper->file_changed };
    return rewrite;
}

static void rewrite_free(struct rewrite *rewrite, struct log *log)
{
    if (rewrite->draft.kept_edit)
        log_say(
            log, LOG_ALERT, NULL,
            _("%s was edited while Gleaner ran, so the changes are not taken. It is kept as %s. "
              "Stop Gleaner before you edit it"),
            STATE_FILE, rewrite->draft.kept_edit);
    free(rewrite->draft.kept_edit);
    export_free(rewrite->export);
    buf_free(&rewrite->piece);
    free(rewrite);
}

static void make_piece(struct rewrite *rewrite)
{
    buf_truncate(&rewrite->piece, 0);
    rewrite->is_last = !export_write(rewrite->export, &rewrite->piece);
    rewrite->draft.seal.tasks_digest = export_tasks_digest(rewrite->export);
}

static void write_piece(struct work *work)
{
    struct rewrite *rewrite = OWNER(work, struct rewrite, work);
    rewrite->ok = draft_add(&rewrite->draft, &rewrite->piece, &rewrite->error) &&
                  (!rewrite->is_last || draft_install(&rewrite->draft, &rewrite->error));
    if (!rewrite->ok)
        draft_abandon(&rewrite->draft);
}

bool export_state(const struct state_keeper *keeper, struct error *error)
{
    struct rewrite *rewrite = rewrite_new(keeper, true);
    do {
        make_piece(rewrite);
        write_piece(&rewrite->work);
    } while (rewrite->ok && !rewrite->is_last);
    bool ok = rewrite->ok;
    if (!ok)
        *error = rewrite->error;
    rewrite_free(rewrite, keeper->client->log);
    return ok;
}

static double cost_of(double bytes)
{
    return fmax(bytes / BYTES_A_SECOND, COST_LEAST);
}

static void conclude(struct state_keeper *keeper)
{
    struct client *client = keeper->client;
    struct rewrite *rewrite = keeper->rewrite;
    /* A full or failing disk has a notice of its own. */
    if (!rewrite->ok && !keeper->is_failing && rewrite->error.code != ERR_DISK)
        log_say(client->log, LOG_FAULT, NULL, _("%s cannot be kept current: %s"), STATE_FILE,
                rewrite->error.message);
    keeper->is_failing = !rewrite->ok;
    keeper->has_written |= rewrite->ok;
    keeper->file_changed = rewrite->draft.file_changed;
    keeper->paid_until =
        fmax(keeper->paid_until + cost_of(rewrite->draft.size), client->now - SAVED_MOST);
    command_settle_pins(client, rewrite->ok);
    rewrite_free(rewrite, client->log);
    keeper->rewrite = NULL;
}

static void on_piece_written(struct work *work);

static void go_on(struct state_keeper *keeper)
{
    struct rewrite *rewrite = keeper->rewrite;
    make_piece(rewrite);
    if (rewrite->is_last)
        LIST_EACH (task, &keeper->client->slotted, struct task, link)
            if (export_lists_slot(task))
                command_pin_slot(keeper->client, task->slot);
    work_start(keeper->loop, &rewrite->work, write_piece, on_piece_written);
}

static void on_piece_written(struct work *work)
{
    struct rewrite *rewrite = OWNER(work, struct rewrite, work);
    if (rewrite->ok && !rewrite->is_last)
        go_on(rewrite->keeper);
    else
        conclude(rewrite->keeper);
}

static int64_t count_requests(const struct client *client)
{
    int64_t requests = 0;
    EACH_PROJECT (project, client)
        requests += project->rpc_seqno;
    return requests;
}

static void begin(struct state_keeper *keeper)
{
    const struct client *client = keeper->client;
    keeper->changes = client->changes;
    keeper->batch = client->batch;
    keeper->requests = count_requests(client);
    keeper->began = client->now;
    keeper->outdated_since = 0;
    keeper->rewrite = rewrite_new(keeper, false);
    keeper->rewrite->keeper = keeper;
    go_on(keeper);
}

static double expected_cost(const struct client *client)
{
    double bytes = 0;
    EACH_PROJECT (project, client)
        bytes += TASK_BYTES * (double)index_count(&project->tasks) +
                 FILE_BYTES * (double)index_count(&project->files);
    return cost_of(bytes);
}

/* Whether the file's sequence numbers may soon be behind those that servers have seen. A file from
 * an exit, or from BOINC, has no lead at all. */
static bool is_losing_lead(const struct state_keeper *keeper)
{
    return keeper->has_written ? count_requests(keeper->client) > keeper->requests + SEQNO_LEAD / 2
                               : keeper->file_changed > 0;
}

static double due_time(struct state_keeper *keeper)
{
    const struct client *client = keeper->client;
    double cost = expected_cost(client);
    if (!keeper->is_failing && is_losing_lead(keeper))
        return client->now;
    if (keeper->outdated_since <= 0 &&
        (keeper->changes != client->changes || !keeper->has_written || keeper->is_failing))
        keeper->outdated_since = client->now;
    if (keeper->outdated_since > 0)
        return fmax(keeper->outdated_since + SETTLING, keeper->paid_until + cost);
    return keeper->batch == client->batch || !client->slotted.count
               ? INFINITY
               : keeper->began + PROGRESS_COSTS * cost;
}

double state_keeper_review(struct state_keeper *keeper)
{
    const struct client *client = keeper->client;
    if (keeper->rewrite || client->quitting || client->disk_failing)
        return INFINITY;
    double due = due_time(keeper);
    if (due > client->now)
        return due;
    begin(keeper);
    return INFINITY;
}

void state_keeper_open(struct state_keeper *keeper, uv_loop_t *loop, struct client *client)
{
    *keeper = (struct state_keeper){ .loop = loop,
                                     .client = client,
                                     .file_changed = state_file_last_change(),
                                     .paid_until = client->now - SAVED_MOST };
}

bool state_keeper_is_busy(const struct state_keeper *keeper)
{
    return keeper->rewrite != NULL;
}
