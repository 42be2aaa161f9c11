/* Transfers: their states, their order and their retries. wait.c has the tasks that wait. */
#include <assert.h>
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

#define QUICK_PAUSE 1.0
#define PROGRESS_UNSIZED 1e6
#define INCOMING_MOST 1e12 /* sums of whole numbers up to this stay exact */

enum { QUICK_TRIES_MOST = 4, PROGRESS_STEPS = 1000 };

bool transfer_is_stalled(const struct transfer *transfer)
{
    return transfer->state == TRANSFER_WAITING && transfer->failures &&
           !transfer_is_upload(transfer);
}

static void count_moving(struct client *client, const struct transfer *transfer, int change)
{
    struct project *project = transfer->file->project;
    if (transfer->state != TRANSFER_MOVING)
        return;
    int uploads = transfer_is_upload(transfer) ? change : 0;
    project->transfers_moving += change;
    project->uploads_moving += uploads;
    client->transfers_moving += change;
    client->uploads_moving += uploads;
}

static void leave_state(struct client *client, struct transfer *transfer)
{
    struct project *project = transfer->file->project;
    if (transfer_is_upload(transfer) &&
        (link_is_listed(&transfer->queue_link) || transfer->state == TRANSFER_MOVING))
        uploads_count(&project->sched.uploads, -1, client->now);
    if (link_is_listed(&transfer->queue_link))
        list_remove(&project->transfers[transfer->class], &transfer->queue_link);
    heap_remove(&client->retries, &transfer->retry);
    count_moving(client, transfer, -1);
}

static void transfer_enter(struct client *client, struct transfer *transfer,
                           enum transfer_state state)
{
    struct project *project = transfer->file->project;
    assert(state != TRANSFER_MOVING || transfer->state == TRANSFER_QUEUED);
    if (transfer_is_upload(transfer) && state != TRANSFER_WAITING)
        uploads_count(&project->sched.uploads, 1, client->now);
    leave_state(client, transfer);
    transfer->state = state;
    if (state == TRANSFER_QUEUED)
        list_append(&project->transfers[transfer->class], &transfer->queue_link);
    count_moving(client, transfer, 1);
}

struct transfer *transfer_of(struct client *client, struct file *file, bool upload)
{
    if (file->transfer)
        return file->transfer;
    struct transfer *transfer = file->transfer = NEW(struct transfer);
    transfer->file = file;
    transfer->class = upload ? TRANSFER_UP : TRANSFER_DOWN;
    transfer->created = client->now;
    transfer->incoming = upload ? 0 : fmin(fmax(round(file->nbytes), 0), INCOMING_MOST);
    file->project->disk_incoming += transfer->incoming;
    /* The transfer waits for the store, whose batch may delete an older file of this name, or hold
     * the record of this output. */
    transfer->batch = client->batch - 1;
    if (link_is_listed(&file->record.unsaved))
        transfer->batch = (upload ? record_finished : record_changed)(client, &file->record);
    list_append(&client->transfers, &transfer->link);
    transfer_enter(client, transfer, TRANSFER_QUEUED);
    return transfer;
}

void transfer_want(struct client *client, struct file *file, bool upload)
{
    transfer_of(client, file, upload)->standalone = true;
}

/* Ends a transfer and tells each task that waits for it. `error` is NULL for success. */
static void conclude(struct client *client, struct transfer *transfer, const struct error *error)
{
    struct file *file = transfer->file;
    leave_state(client, transfer);
    list_remove(&client->transfers, &transfer->link);
    file->transfer = NULL;
    file->first_failure = file->failure_time = 0;
    text_set(&file->failure, NULL);
    file->project->disk_incoming -= transfer->incoming;
    if (transfer->standalone && transfer_is_upload(transfer))
        early_output_on_uploaded(client, file, error ? error->code : 0);
    file->users++; /* a discarded task is freed at once, and its files with it */
    while (transfer->needs.head)
        wait_on_end(client, LIST_FIRST(&transfer->needs, struct need, link), error);
    free(transfer);
    file->users--;
    project_tidy_file(client, file);
}

void transfer_unwant(struct client *client, struct transfer *transfer)
{
    transfer->standalone = false;
    if (transfer->needs.count || transfer->file->transfer != transfer)
        return;
    if (transfer->state == TRANSFER_MOVING)
        client->ports.net.cancel_transfer(client->ports.net.self, transfer);
    else
        conclude(client, transfer, NULL);
}

void transfer_hurry(struct task *task)
{
    struct list *queues = task->project->transfers;
    size_t place = 0;
    for (struct transfer *transfer; !task->hurried && (transfer = task_awaited(task, &place));) {
        if (transfer->state == TRANSFER_QUEUED && transfer->class == TRANSFER_DOWN) {
            list_remove(&queues[TRANSFER_DOWN], &transfer->queue_link);
            transfer->class = TRANSFER_URGENT;
            list_append(&queues[TRANSFER_URGENT], &transfer->queue_link);
        }
    }
    task->hurried = true;
}

void command_retry_transfer(struct client *client, struct transfer *transfer)
{
    server_forgive(transfer);
    if (transfer->state == TRANSFER_WAITING)
        transfer_enter(client, transfer, TRANSFER_QUEUED);
}

static void transfer_give_up(struct client *client, struct transfer *transfer,
                             const struct error *error)
{
    say(client, transfer->file->project, transfer->needs.count ? LOG_ALERT : LOG_INFO,
        transfer_is_upload(transfer) ? _("Giving up on upload of %s: %s")
                                     : _("Giving up on download of %s: %s"),
        transfer->file->name, error->message);
    conclude(client, transfer, error);
}

void command_abort_transfer(struct client *client, struct transfer *transfer)
{
    struct error error;
    error_set(&error, ERR_CANCELLED, _("the user cancelled it"));
    transfer->aborted = true;
    if (transfer->state == TRANSFER_MOVING)
        client->ports.net.cancel_transfer(client->ports.net.self, transfer);
    else
        transfer_give_up(client, transfer, &error);
}

void transfers_cancel(struct client *client, bool uploads_too)
{
    if (client->transfers_moving)
        LIST_EACH (transfer, &client->transfers, struct transfer, link)
            if (transfer->state == TRANSFER_MOVING &&
                (uploads_too || !transfer_is_upload(transfer)))
                client->ports.net.cancel_transfer(client->ports.net.self, transfer);
}

static void wait_for(struct client *client, struct transfer *transfer, double seconds)
{
    transfer_enter(client, transfer, TRANSFER_WAITING);
    heap_set(&client->retries, &transfer->retry, client->now + seconds);
    if (transfer_is_stalled(transfer))
        wait_on_stall(client, transfer);
}

static void start(struct client *client, struct transfer *transfer)
{
    const struct file *file = transfer->file;
    bool upload = transfer_is_upload(transfer);
    struct error error = { 0 };
    if (!transfer_urls(transfer)->count)
        error_set(&error, ERR_URL, _("the project gave no URL for it"));
    else if (!upload && file->must_be_signed && !file->signature)
        error_set(&error, ERR_UNSIGNED, _("it is part of an app, and the project did not sign it"));
    if (error.code) {
        transfer_give_up(client, transfer, &error);
        return;
    }
    double wait = server_choose(client, transfer);
    if (wait > 0) {
        transfer->failures += !transfer->failures;
        wait_for(client, transfer, wait);
        return;
    }
    TRACE(client, file_xfer_debug, file->project, "[file_xfer] %s: attempt %d", file->name,
          transfer->failures + transfer->mismatches + 1);
    transfer->began = client->now;
    transfer->checks_signature = file->must_be_signed;
    transfer->outdated = false;
    transfer_enter(client, transfer, TRANSFER_MOVING);
    operation_begin(client, file->project);
    client->ports.net.transfer(client->ports.net.self, transfer);
}

/* As in BOINC, a limit holds for each direction by itself, so slow downloads hold up no result. */
static bool has_room(size_t class, int moving, int uploads, int most)
{
    int alike = class == TRANSFER_UP ? uploads : moving - uploads;
    return alike < most || !alike;
}

/* The next transfer of a class that may start, taking the projects in turn. */
static struct transfer *next_of_class(struct client *client, size_t class)
{
    int most = client->settings.options.max_file_xfers_per_project;
    size_t count = client_project_count(client);
    for (size_t i = 1; i <= count; i++) {
        size_t turn = (client->transfer_turn + i) % count;
        struct project *project = client_project(client, turn);
        struct transfer *first =
            LIST_FIRST(&project->transfers[class], struct transfer, queue_link);
        if (first && batch_is_durable(client, first->batch) &&
            has_room(class, project->transfers_moving, project->uploads_moving, most)) {
            client->transfer_turn = turn;
            return first;
        }
    }
    return NULL;
}

double transfers_review(struct client *client)
{
    if (!client->transfers.count || client_suspend_reason(client, ACTIVITY_NETWORK))
        return INFINITY;
    for (struct heap_node *node; (node = heap_pop(&client->retries, client->now));)
        transfer_enter(client, OWNER(node, struct transfer, retry), TRANSFER_QUEUED);
    int most = client->settings.options.max_file_xfers;
    for (size_t class = 0; class < TRANSFER_CLASSES; class ++) {
        if ((client->disk_failing || allotment_is_leaving(&client->allotment)) &&
            class != TRANSFER_UP)
            continue;
        struct transfer *transfer = NULL;
        while (has_room(class, client->transfers_moving, client->uploads_moving, most) &&
               (transfer = next_of_class(client, class)))
            start(client, transfer);
    }
    return heap_least(&client->retries);
}

static void add_to_average(struct average_rate *average, double bytes, double now)
{
    const double memory = 7 * DAY / M_LN2; /* for a half-life of a week */
    average->rate = average->rate * exp(fmin(average->time - now, 0) / memory) + bytes / memory;
    average->time = now;
}

static void succeed(struct client *client, struct transfer *transfer, double bytes, double changed)
{
    struct file *file = transfer->file;
    bool upload = transfer_is_upload(transfer);
    double *speed = upload ? &client->machine.bwup : &client->machine.bwdown;
    double seconds = client->now - transfer->began;
    if (seconds > 0) {
        double weight = *speed > 0 ? bytes / (bytes + 1e7) : 1; /* small files measure latency */
        *speed += weight * (bytes / seconds - *speed);
    }
    add_to_average(upload ? &client->machine.average_up : &client->machine.average_down, bytes,
                   client_wall_now(client));
    if (file->of_project)
        file->project->files_downloaded = client_wall_now(client);
    if (client->log->flags.file_xfer)
        say(client, file->project, LOG_INFO,
            upload ? _("Finished upload of %s") : _("Finished download of %s"), file->name);
    file->uploaded |= upload;
    /* An output that is no longer present is deleted by the store. */
    file->present = !upload || file->sticky || file->users > 1 || file->is_users ||
                    file->of_project || file->of_prefs;
    file->checked = changed;
    disk_note(client, file->project, transfer->incoming);
    if (upload && transfer->standalone) /* its task goes on, and needs the room */
        record_changed(client, &file->record);
    else
        record_touched(client, &file->record); /* if this is lost, the next attempt finds it done */
    conclude(client, transfer, NULL);
}

double transfer_pause(struct client *client, int doublings)
{
    const struct retries *retries = &client->settings.options.retries;
    return backoff_doubling(&client->rng, doublings, retries->pers_retry_delay_min,
                            retries->pers_retry_delay_max);
}

static void back_off(struct client *client, struct transfer *transfer, const struct error *error)
{
    struct file *file = transfer->file;
    text_set(&file->failure, error->message);
    file->failure_time = client_wall_now(client);
    record_touched(client, &file->record);
    if (file->first_failure <= 0) {
        file->first_failure = client->now;
    } else if (client->now - file->first_failure >
               client->settings.options.retries.file_xfer_giveup_period +
                   greater(client->machine.clock_doubt, 0)) {
        transfer_give_up(client, transfer, error);
        return;
    }
    double seconds = transfer_pause(client, transfer->failures++);
    say(client, file->project, LOG_INFO,
        transfer_is_upload(transfer) ? _("Upload of %s failed: %s; next try in %.0f seconds")
                                     : _("Download of %s failed: %s; next try in %.0f seconds"),
        file->name, error->message, seconds);
    wait_for(client, transfer, seconds);
}

static bool is_permanent(int code)
{
    return code == ERR_HTTP_PERMANENT || code == ERR_UPLOAD_PERMANENT || code == ERR_NOT_FOUND ||
           code == ERR_URL || code == ERR_FILE_NAME;
}

/* Returns whether the attempt got at least a thousandth of the file further than earlier ones. If
 * it did, its broken connections are forgotten, which can therefore happen only so many times. */
static bool note_progress(struct transfer *transfer, double reached)
{
    double size = transfer->file->nbytes;
    if (reached < transfer->reached + (size > 0 ? size / PROGRESS_STEPS : PROGRESS_UNSIZED))
        return false;
    transfer->reached = reached;
    transfer->cuts = 0;
    return true;
}

void transfer_on_end(struct client *client, const struct event *event)
{
    struct transfer *transfer = event->transfer;
    const struct error *error = &event->error;
    double bytes = event->bytes;
    bool got_further = note_progress(transfer, event->offset + bytes);
    operation_end(client, transfer->file->project);
    transfer->seconds += client->now - transfer->began;
    server_note(client, transfer, got_further, error);
    bool is_void = !error->code && (transfer->outdated ||
                                    transfer->file->must_be_signed != transfer->checks_signature);
    if (!error->code && !is_void) {
        succeed(client, transfer, bytes, event->changed);
    } else if (!transfer->needs.count && !transfer->standalone) {
        conclude(client, transfer, NULL);
    } else if (transfer->aborted) {
        transfer_enter(client, transfer, TRANSFER_QUEUED);
        command_abort_transfer(client, transfer);
    } else if (error->code == ERR_CANCELLED || is_void) {
        transfer_enter(client, transfer, TRANSFER_QUEUED);
    } else if (error_is_mismatch(error->code)) {
        /* A proxy or a bad link can garble a file that is sound on the server. */
        transfer->url++;
        if (++transfer->mismatches < QUICK_TRIES_MOST)
            wait_for(client, transfer, QUICK_PAUSE * (transfer->mismatches - 1));
        else
            transfer_give_up(client, transfer, error);
    } else if (error->code == ERR_DISK) {
        disk_on_fault(client, error);
        back_off(client, transfer, error);
    } else if (error->code == ERR_HTTP_TRANSIENT && bytes > 0 &&
               ++transfer->cuts < QUICK_TRIES_MOST) {
        /* The server is there, and the link broke on the way. */
        wait_for(client, transfer, QUICK_PAUSE * (transfer->cuts - 1));
    } else {
        /* For a download, ERR_NOT_FOUND means that its partial file is missing here, and says
         * nothing about the server. */
        bool permanent = is_permanent(error->code) &&
                         (error->code != ERR_NOT_FOUND || transfer_is_upload(transfer));
        transfer->may_recover = !permanent || (transfer->url && transfer->may_recover);
        if (server_choose_next(client, transfer))
            transfer_enter(client, transfer, TRANSFER_QUEUED);
        else if (transfer->may_recover)
            back_off(client, transfer, error);
        else
            transfer_give_up(client, transfer, error);
    }
}
