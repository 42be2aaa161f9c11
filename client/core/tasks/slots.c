/* Slot numbers. A slot is emptied only once the state that no longer needs it is on disk. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define STUCK_RETRY 600.0
#define RESEND_PATIENCE DAY

int slot_take(struct client *client, int wanted)
{
    while (client->first_free_slot < client->slot_count &&
           client->slots[client->first_free_slot].taken)
        client->first_free_slot++;
    size_t slot = wanted == NO_SLOT ? client->first_free_slot : (size_t)wanted;
    while (client->slot_count <= slot)
        (void)ARRAY_ADD(client->slots, client->slot_count);
    client->slots[slot].taken = true;
    TRACE(client, slot_debug, NULL, "[slot] %zu is taken", slot);
    return (int)slot;
}

static void set_free(struct client *client, size_t slot)
{
    client->slots[slot].taken = false;
    if (slot < client->first_free_slot)
        client->first_free_slot = slot;
}

void slot_release(struct client *client, int slot, int64_t after_batch)
{
    client->slots[slot].clear_after = after_batch;
}

static void clear(struct client *client, int slot)
{
    client->slots[slot].clear_after = 0;
    client->slots[slot].keeps_directory =
        client->slots[slot].pinned || client->slots[slot].pinned_next;
    text_set(&client->slots[slot].label, NULL);
    operation_begin(client, NULL);
    client->ports.run.clear(client->ports.run.self, slot);
}

static struct task *task_labelled(const struct client *client, const char *label)
{
    EACH_PROJECT (project, client) {
        size_t length = strlen(project->escaped);
        if (text_starts(label, project->escaped) && label[length] == '/')
            return INDEX_FIND(&project->tasks, label + length + 1, struct task);
    }
    return NULL;
}

static void leave(struct client *client, struct task *task)
{
    list_remove(&client->slotted, &task->link);
    task->slot = NO_SLOT;
    task_lose_progress(client, task);
}

static void move_in(struct client *client, struct task *task, int slot)
{
    task->slot = slot;
    task->slot_unprepared = false;
    list_append(&client->slotted, &task->link);
    record_changed(client, &task->record);
}

static bool is_taken(const struct client *client, int slot)
{
    return (size_t)slot < client->slot_count && client->slots[slot].taken;
}

/* Takes a slot from a task that the store puts in it, if its label names another. The store can be
 * older than the slots, because a start is saved late and commits may be lost. */
static void evict_wrong_task(struct client *client, const struct found_slot *found)
{
    const struct task *owner = task_labelled(client, found->label);
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->slot == found->slot && task != owner) {
            leave(client, task);
            if (!owner || owner->slot != found->slot)
                set_free(client, (size_t)found->slot);
            client_note_lost_state(client);
        }
}

static void take_found(struct client *client, const struct found_slot *found)
{
    struct task *task = task_labelled(client, found->label);
    bool unfinished = task && task->completed <= 0;
    if (!is_taken(client, found->slot)) {
        slot_take(client, found->slot);
        /* A task that was to start over has left this slot, because it could not be emptied. */
        if (unfinished && task->slot == NO_SLOT && !task->reruns) {
            move_in(client, task, found->slot);
        } else {
            slot_release(client, found->slot, client->batch);
            text_set(&client->slots[found->slot].label, task ? NULL : found->label);
        }
    }
    if (!unfinished || task->slot != found->slot)
        return;
    task->has_run |= found->has_run;
    task->slot_unprepared &=
        task->reruns > 0; /* only a task that is to start over needs it emptied */
}

void client_take_slots(struct client *client, const struct found_slot *found, size_t count)
{
    for (size_t i = 0; i < count; i++)
        evict_wrong_task(client, &found[i]);
    for (size_t i = 0; i < count; i++)
        take_found(client, &found[i]);
}

void client_note_lost_state(struct client *client)
{
    client->awaits_resent_until = client->now + RESEND_PATIENCE;
}

void slot_reclaim(struct client *client, struct task *task)
{
    char *label = client->awaits_resent_until > client->now ? task_slot_label(task) : NULL;
    for (size_t i = 0; label && task->slot == NO_SLOT && i < client->slot_count; i++)
        if (text_equal(client->slots[i].label, label)) {
            text_set(&client->slots[i].label, NULL);
            client->slots[i].clear_after = 0;
            task->has_run = true;
            move_in(client, task, (int)i);
        }
    free(label);
}

double slots_review(struct client *client)
{
    double due = INFINITY;
    for (size_t i = 0; i < client->slot_count; i++) {
        const struct slot *slot = &client->slots[i];
        double time = slot->label ? client->awaits_resent_until : slot->clear_at;
        if (!slot->clear_after || !batch_is_durable(client, slot->clear_after))
            continue;
        if (time <= client->now)
            clear(client, (int)i);
        else
            due = fmin(due, time);
    }
    return due;
}

static void note_stuck(struct client *client, int number, const struct error *error)
{
    struct slot *slot = &client->slots[number];
    if (!slot->stuck)
        say(client, NULL, LOG_FAULT, _("Slot %d is out of use, as it cannot be emptied: %s"),
            number, error->message);
    slot->stuck = true;
    slot->clear_at = client->now + STUCK_RETRY;
    slot->clear_after = record_changed(client, &client->machine.record);
}

void slot_give_up(struct client *client, struct task *task, const struct error *error)
{
    note_stuck(client, task->slot, error);
    leave(client, task);
    task_requeue(client, task);
}

void slot_on_cleared(struct client *client, int slot, const struct error *error)
{
    operation_end(client, NULL);
    TRACE(client, slot_debug, NULL, "[slot] %d is %s", slot, error->code ? "stuck" : "empty");
    struct slot *cleared = &client->slots[slot];
    if (error->code) {
        note_stuck(client, slot, error);
    } else if (cleared->pinned || cleared->pinned_next) {
        cleared->is_vacated = true;
    } else if (cleared->keeps_directory) {
        slot_release(client, slot, client->durable_batch);
    } else {
        *cleared = (struct slot){ 0 };
        set_free(client, (size_t)slot);
    }
}

void command_pin_slot(struct client *client, int slot)
{
    client->slots[slot].pinned_next = true;
}

void command_settle_pins(struct client *client, bool replaced)
{
    for (size_t i = 0; i < client->slot_count; i++) {
        struct slot *slot = &client->slots[i];
        slot->pinned = replaced ? slot->pinned_next : slot->pinned;
        slot->pinned_next = false;
        if (slot->is_vacated && !slot->pinned) {
            slot->is_vacated = false;
            slot_release(client, (int)i, client->durable_batch); /* for its directory to go */
        }
    }
}
