/* Which records have changed, and when they go to the store. Changes made while a commit is in
 * flight share the next one, so a slow disk means fewer writes and not a backlog. */
#include <math.h>

#include "client/core/step.h"

#define TOUCH_DELAY 300.0
#define RESULT_SPACING 1.0
#define FORGET_DELAY 1.0 /* nothing waits for a deletion, so it can share the next commit */

void record_adopt(struct client *client, struct record *record)
{
    if (!record->id) {
        record->id = ++client->last_id;
        record_changed(client, record);
    } else if (record->id > client->last_id) {
        client->last_id = record->id;
    }
}

struct project *client_project_by_id(const struct client *client, int64_t id)
{
    EACH_PROJECT (project, client)
        if (project->record.id == id)
            return project;
    return NULL;
}

void record_touched(struct client *client, struct record *record)
{
    if (!link_is_listed(&record->unsaved))
        list_append(&client->unsaved, &record->unsaved);
    client->save_by = fmin(client->save_by, client->now + TOUCH_DELAY);
}

int64_t record_changed(struct client *client, struct record *record)
{
    record_touched(client, record);
    client->changes++;
    client->save_by = client->now;
    return client->batch;
}

/* Results that come in quick succession share a commit. */
int64_t record_finished(struct client *client, struct record *record)
{
    double due = client->slotted.count ? client->last_commit + RESULT_SPACING : client->now;
    record_touched(client, record);
    client->changes++;
    client->save_by = fmin(client->save_by, fmax(due, client->now));
    return client->batch;
}

void record_forget(struct client *client, struct record *record)
{
    if (link_is_listed(&record->unsaved))
        list_remove(&client->unsaved, &record->unsaved);
    client->ports.store.forget(client->ports.store.self, record);
    client->changes++;
    client->save_by = fmin(client->save_by, client->now + FORGET_DELAY);
}

void persist_account(struct client *client, struct project *project)
{
    client->ports.store.save_account(client->ports.store.self, project);
    project->account_batch = record_changed(client, &project->record);
}

bool client_has_saved_account(const struct client *client, const struct project *project)
{
    return batch_is_durable(client, project->account_batch);
}

void client_save_all(struct client *client)
{
    record_changed(client, &client->machine.record);
    EACH_PROJECT (project, client) {
        record_changed(client, &project->record);
        INDEX_EACH (app, &project->apps, struct app)
            record_changed(client, &app->record);
        INDEX_EACH (file, &project->files, struct file)
            record_changed(client, &file->record);
        LIST_EACH (version, &project->versions, struct version, link)
            record_changed(client, &version->record);
        INDEX_EACH (task, &project->tasks, struct task)
            record_changed(client, &task->record);
    }
}

double persist_review(struct client *client)
{
    const struct store_port *store = &client->ports.store;
    if (client->committing)
        return INFINITY;
    if (client->save_by > client->now && !(client->quitting && isfinite(client->save_by)))
        return client->save_by;
    /* The machine's averages change all the time, so they are saved with other changes now and
     * then. */
    if (client->now >= client->machine_saved + TOUCH_DELAY) {
        record_touched(client, &client->machine.record);
        client->machine_saved = client->now;
    }
    TRACE(client, statefile_debug, NULL, "[statefile] committing %zu records",
          client->unsaved.count);
    LIST_EACH (record, &client->unsaved, struct record, unsaved) {
        list_remove(&client->unsaved, &record->unsaved);
        store->save(store->self, record);
    }
    client->batch++;
    client->last_commit = client->now;
    client->save_by = INFINITY;
    client->committing = true;
    operation_begin(client, NULL);
    store->commit(store->self);
    return INFINITY;
}

void persist_on_commit(struct client *client)
{
    operation_end(client, NULL);
    client->committing = client->store_failing = false;
    client->durable_batch = client->batch - 1;
}
