/* Which tasks wait for which transfers. A task has one wait for its own files, and shares one for
 * its app version's files, so memory grows with tasks plus files and not with their product. */
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

static bool must_move(const struct file *file, bool upload)
{
    return upload ? file->present && !file->uploaded && file->upload_urls.count : !file->present;
}

static size_t count_to_move(const struct file_refs *refs, bool upload)
{
    size_t count = 0;
    for (size_t i = 0; i < refs->count; i++)
        count += must_move(refs->items[i].file, upload);
    return count;
}

static struct wait *wait_new(struct client *client, const struct file_refs *refs, bool upload)
{
    struct wait *wait = xcalloc(1, sizeof *wait + refs->count * sizeof *wait->needs);
    wait->count = refs->count;
    for (size_t i = 0; i < refs->count; i++) {
        struct need *need = &wait->needs[i];
        if (!must_move(refs->items[i].file, upload))
            continue;
        need->wait = wait;
        need->transfer = transfer_of(client, refs->items[i].file, upload);
        need->stalled = transfer_is_stalled(need->transfer);
        list_append(&need->transfer->needs, &need->link);
        wait->unmet++;
        wait->stalled += need->stalled;
    }
    return wait;
}

/* A task whose download is stalled must not count as work on hand. */
static void stall(struct client *client, struct task *task)
{
    task->stalled++;
    task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
}

static void join(struct client *client, struct task *task, enum wait_kind kind, struct wait *wait)
{
    if (!task->waiters)
        task->waiters = xcalloc(WAIT_KINDS, sizeof *task->waiters);
    task->waiters[kind] = (struct waiter){ .task = task, .wait = wait };
    list_append(&wait->waiters, &task->waiters[kind].link);
    task->unmet++;
    if (wait->stalled)
        stall(client, task);
}

void wait_for_files(struct client *client, struct task *task, const struct file_refs *refs,
                    bool upload)
{
    if (count_to_move(refs, upload))
        join(client, task, WAIT_FOR_FILES, wait_new(client, refs, upload));
}

/* Since the wait began, a file may have been lost, or the version given others. */
static bool is_current(const struct wait *wait, const struct file_refs *refs, size_t missing)
{
    if (!wait || wait->count != refs->count || wait->unmet != missing)
        return false;
    for (size_t i = 0; i < wait->count; i++)
        if (wait->needs[i].transfer && wait->needs[i].transfer->file != refs->items[i].file)
            return false;
    return true;
}

void wait_for_program(struct client *client, struct task *task)
{
    struct version *version = task->version;
    size_t missing = count_to_move(&version->files, false);
    if (!missing)
        return;
    if (!is_current(version->wait, &version->files, missing))
        version->wait = wait_new(client, &version->files, false);
    join(client, task, WAIT_FOR_PROGRAM, version->wait);
}

static void unlink_need(struct client *client, struct need *need)
{
    struct wait *wait = need->wait;
    list_remove(&need->transfer->needs, &need->link);
    need->transfer = NULL;
    wait->unmet--;
    if (need->stalled && !--wait->stalled)
        LIST_EACH (waiter, &wait->waiters, struct waiter, link) {
            waiter->task->stalled--;
            task_requeue(client, waiter->task);
        }
}

/* The last to leave a wait ends it, and the transfers that were only for it. */
static void leave(struct client *client, struct waiter *waiter)
{
    struct wait *wait = waiter->wait;
    struct task *task = waiter->task;
    list_remove(&wait->waiters, &waiter->link);
    waiter->wait = NULL;
    task->stalled -= wait->stalled > 0;
    if (wait->waiters.count)
        return;
    if (task->version->wait == wait)
        task->version->wait = NULL;
    for (size_t i = 0; i < wait->count; i++) {
        struct transfer *transfer = wait->needs[i].transfer;
        if (!transfer)
            continue;
        unlink_need(client, &wait->needs[i]);
        if (!transfer->standalone)
            transfer_unwant(client, transfer);
    }
    free(wait);
}

void wait_drop(struct client *client, struct task *task)
{
    for (size_t kind = 0; task->waiters && kind < WAIT_KINDS; kind++)
        if (task->waiters[kind].wait)
            leave(client, &task->waiters[kind]);
    free(task->waiters);
    task->waiters = NULL;
    task->unmet = 0;
}

void wait_on_stall(struct client *client, struct transfer *transfer)
{
    LIST_EACH (need, &transfer->needs, struct need, link) {
        if (!need->stalled && !need->wait->stalled++)
            LIST_EACH (waiter, &need->wait->waiters, struct waiter, link)
                stall(client, waiter->task);
        need->stalled = true;
    }
}

void wait_on_end(struct client *client, struct need *need, const struct error *error)
{
    struct wait *wait = need->wait;
    const struct file *file = need->transfer->file;
    unlink_need(client, need);
    if (wait->unmet && !error)
        return;
    LIST_EACH (waiter, &wait->waiters, struct waiter, link) {
        struct task *task = waiter->task;
        leave(client, waiter);
        if (error)
            task_transfer_failed(client, task, file, error);
        else
            task_need_met(client, task);
    }
}
