/* The user's settings for single GPUs: suspension, and how many jobs run on each. They are stored
 * as one line of text a GPU, so they survive a start at which that GPU is missing. */
#include <math.h>

#include "client/core/step.h"

#define UNLIKE_MOST 20.0 /* peak speeds that differ more are likely to be wrong */

/* The start of the GPU's line; the rest is "SUSPENDED JOBS". It uses the UUID or the PCI address if
 * it can, because device numbers shift when a GPU is removed. */
static char *key_of(const struct device *device)
{
    const char *identity = device->uuid ? device->uuid : device->pci_address;
    return identity ? text_format("%s %s: ", device->type, identity)
                    : text_format("%s %d: ", device->type, device->number);
}

static char **line_of(const struct client *client, const char *key)
{
    const struct strings *lines = &client->machine.card_orders;
    for (size_t i = 0; i < lines->count; i++)
        if (text_starts(lines->items[i], key))
            return &lines->items[i];
    return NULL;
}

struct card_terms client_card_terms(const struct client *client, const struct device *device)
{
    const struct device *best = devices_instance(&client->machine.devices, device->type, 0);
    struct card_terms terms = { 0 };
    char *key = key_of(device), **line = line_of(client, key), *rest = NULL;
    if (line) {
        terms.suspended = strtol(*line + strlen(key), &rest, 10) != 0;
        terms.jobs = (int)strtol(rest, NULL, 10);
    }
    free(key);
    if (best && best->peak_flops > 0 && device->peak_flops > 0)
        terms.speed =
            fmin(fmax(device->peak_flops / best->peak_flops, 1 / UNLIKE_MOST), UNLIKE_MOST);
    return terms;
}

void command_set_card(struct client *client, const struct device *device, struct card_terms terms)
{
    char *key = key_of(device), **line = line_of(client, key);
    char *text = text_format("%s%d %d", key, terms.suspended, terms.jobs);
    if (line)
        text_set(line, text);
    else
        strings_add(&client->machine.card_orders, text);
    free(text);
    free(key);
    record_changed(client, &client->machine.record);
    machine_changed(client);
}
