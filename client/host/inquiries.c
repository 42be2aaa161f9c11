#include "client/host/inquiries.h"

#include <math.h>

#include "client/host/thermal.h"

enum { DOUBLINGS_MOST = 8 }; /* of the period, for a card that does not answer */

struct inquiry {
    struct work work;
    struct inquiries *inquiries;
    struct client *client;
    char *uuid, *pci_address;
    bool has_answer;
    struct event event;
};

static void ask(struct work *work)
{
    struct inquiry *inquiry = OWNER(work, struct inquiry, work);
    struct event *event = &inquiry->event;
    if (event->kind == EVENT_TOPOLOGY) {
        char *answer = helper_answer(TOPOLOGY_FLAG, "all");
        event->topology = topology_read(answer);
        inquiry->has_answer = true;
        free(answer);
    } else if (inquiry->uuid) {
        inquiry->has_answer = gpu_read_use(inquiry->uuid, &event->card_use);
    } else {
        event->card_use.part = thermal_read_card(inquiry->pci_address).memory;
        inquiry->has_answer = event->card_use.part > 0;
    }
}

static void on_answer(struct work *work)
{
    struct inquiry *inquiry = OWNER(work, struct inquiry, work);
    if (inquiry->event.kind == EVENT_CARD_USE) {
        struct card_inquiry *card = &inquiry->inquiries->cards[inquiry->event.card_use.device];
        card->busy = false;
        card->failures =
            inquiry->has_answer ? 0 : card->failures + (card->failures < DOUBLINGS_MOST);
    }
    if (inquiry->has_answer)
        client_post(inquiry->client, &inquiry->event);
    inquiry->inquiries->busy--;
    free(inquiry->uuid);
    free(inquiry->pci_address);
    free(inquiry);
}

static void start(uv_loop_t *loop, const struct inquiry *inquiry)
{
    struct inquiry *started = memcpy(NEW(struct inquiry), inquiry, sizeof *inquiry);
    inquiry->inquiries->busy++;
    work_start(loop, &started->work, ask, on_answer);
}

void inquiries_review(struct inquiries *inquiries, uv_loop_t *loop, struct client *client)
{
    const struct devices *devices = &client->machine.devices;
    struct inquiry inquiry = { .inquiries = inquiries, .client = client };
    if (client->quitting)
        return;
    if (!inquiries->asked_topology && client_wants_topology(client)) {
        inquiries->asked_topology = true;
        inquiry.event.kind = EVENT_TOPOLOGY;
        start(loop, &inquiry);
    }
    for (size_t i = 0; i < devices->count && i < CARDS_SENSED; i++) {
        const struct device *device = &devices->items[i];
        struct card_inquiry *card = &inquiries->cards[i];
        bool by_nvml = device->uuid && text_equal(device->type, NVIDIA);
        if (card->busy || !device->usable || !(by_nvml || device->pci_address) ||
            client->now <
                card->asked_at + ldexp(client_card_use_period(client, device), card->failures))
            continue;
        *card = (struct card_inquiry){ client->now, card->failures, true };
        inquiry.event = (struct event){ .kind = EVENT_CARD_USE, .card_use.device = i };
        inquiry.uuid = by_nvml ? xstrdup(device->uuid) : NULL;
        inquiry.pci_address = by_nvml ? NULL : xstrdup(device->pci_address);
        start(loop, &inquiry);
    }
}
