/* Slot numbers. A slot is emptied only once the state that no longer needs it is on disk. */
#include "client/core/internal.h"
#include "client/core/trace.h"

int slot_take(struct client *client, int wanted)
{
    size_t slot = wanted == NO_SLOT ? 0 : (size_t)wanted;
    while (wanted == NO_SLOT && slot < client->slot_count && client->slots[slot].taken)
        slot++;
    while (client->slot_count <= slot)
        (void)ARRAY_ADD(client->slots, client->slot_count);
    client->slots[slot].taken = true;
    TRACE(client, slot_debug, NULL, "[slot] %zu is taken", slot);
    return (int)slot;
}

void slot_release(struct client *client, int slot, int64_t after_batch)
{
    client->slots[slot].clear_after = after_batch;
}

static void clear(struct client *client, int slot)
{
    client->slots[slot].clear_after = 0;
    operation_begin(client, NULL);
    client->ports.run.clear(client->ports.run.self, slot);
}

void client_note_slot(struct client *client, int slot, struct task *task)
{
    bool unfinished = task && task->completed <= 0;
    if ((size_t)slot >= client->slot_count || !client->slots[slot].taken) {
        slot_take(client, slot);
        if (!unfinished || task->slot != NO_SLOT) {
            clear(client, slot);
            return;
        }
        task->slot = slot;
        list_append(&client->slotted, &task->link);
        record_changed(client, &task->record);
    }
    /* It has run there, so the slot was prepared, unless it is to start over. */
    if (unfinished && task->slot == slot && !task->disk_reruns)
        task->slot_unprepared = false;
}

void slots_review(struct client *client)
{
    for (size_t slot = 0; slot < client->slot_count; slot++)
        if (client->slots[slot].clear_after &&
            batch_is_durable(client, client->slots[slot].clear_after))
            clear(client, (int)slot);
}

void slot_on_cleared(struct client *client, int slot, const struct error *error)
{
    operation_end(client, NULL);
    client->slots[slot].taken = error->code != 0;
    TRACE(client, slot_debug, NULL, "[slot] %d is %s", slot, error->code ? "stuck" : "empty");
    if (error->code)
        say(client, NULL, LOG_FAULT, _("Slot %d is out of use, as it cannot be emptied: %s"), slot,
            error->text);
}
