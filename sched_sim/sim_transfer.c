/* Emulated transfers: each takes as long as its file is big, and may fail. */
#include "sched_sim/world.h"

struct async_op {
    struct alarm alarm;
    struct transfer *transfer;
};

static void finish(struct world *world, struct transfer *transfer, int code, const char *cause)
{
    struct async_op *async_op = transfer->call;
    struct event event = { .kind = EVENT_TRANSFERRED,
                           .transfer = transfer,
                           .bytes = transfer->file->nbytes };
    if (code)
        error_set(&event.error, code, "%s", cause);
    heap_remove(&world->alarms, &async_op->alarm.node);
    free(async_op);
    transfer->call = NULL;
    client_post(world->client, &event);
}

static void on_arrival(struct world *world, struct alarm *alarm)
{
    struct transfer *transfer = OWNER(alarm, struct async_op, alarm)->transfer;
    struct site *site = world_site(world, transfer->file->project);
    bool fails = chance_of(&site->rng, site->spec->transfer_failure_rate);
    finish(world, transfer, fails ? ERR_HTTP_TRANSIENT : 0, _("the transfer broke off"));
}

void sim_transfer_start(void *self, struct transfer *transfer)
{
    struct async_op *async_op = transfer->call = NEW(struct async_op);
    *async_op = (struct async_op){ .alarm.ring = on_arrival, .transfer = transfer };
    world_set_alarm(self, &async_op->alarm, transfer->file->nbytes / LINK_SPEED);
}

void sim_transfer_cancel(void *self, struct transfer *transfer)
{
    if (transfer->call)
        finish(self, transfer, ERR_CANCELLED, _("cancelled"));
}
