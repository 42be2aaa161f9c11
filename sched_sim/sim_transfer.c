/* Emulated transfers, which take a time in proportion to the file's size, and may fail. */
#include "sched_sim/world.h"

struct sim_transfer {
    struct alarm alarm;
    struct transfer *transfer;
};

static void finish(struct world *world, struct transfer *transfer, int code, const char *cause)
{
    struct sim_transfer *sim_transfer = transfer->call;
    struct event event = { .kind = EVENT_TRANSFERRED,
                           .transfer = transfer,
                           .bytes = transfer->file->nbytes };
    if (code)
        error_set(&event.error, code, "%s", cause);
    heap_remove(&world->alarms, &sim_transfer->alarm.node);
    free(sim_transfer);
    transfer->call = NULL;
    client_post(world->client, &event);
}

static void on_arrival(struct world *world, struct alarm *alarm)
{
    struct transfer *transfer = OWNER(alarm, struct sim_transfer, alarm)->transfer;
    struct site *site = world_site(world, transfer->file->project);
    bool fails = chance_of(&site->rng, site->spec->transfer_failure_rate);
    finish(world, transfer, fails ? ERR_HTTP_TRANSIENT : 0, _("the transfer broke off"));
}

void sim_transfer_start(void *self, struct transfer *transfer)
{
    struct sim_transfer *sim_transfer = transfer->call = NEW(struct sim_transfer);
    *sim_transfer = (struct sim_transfer){ .alarm.ring = on_arrival, .transfer = transfer };
    const char *url = text_or_empty(transfer_url(transfer));
    bool is_timed = !transfer_is_upload(transfer) && text_starts(url, URL_SCHEME);
    world_set_alarm(self, &sim_transfer->alarm,
                    is_timed ? strtod(url + strlen(URL_SCHEME), NULL)
                             : transfer->file->nbytes / LINK_SPEED);
}

void sim_transfer_cancel(void *self, struct transfer *transfer)
{
    if (transfer->call)
        finish(self, transfer, ERR_CANCELLED, _("cancelled"));
}
