/* Temperatures and power, from hwmon and NVML. They are only read. */
#pragma once

#include "client/core/guest.h"
#include "client/core/host.h"
#include "client/host/helper.h"

#define CARDS_FLAG "--watch_cards"

/* Starts zeroed. */
struct thermal {
    struct strings addresses; /* on the PCI bus, of each of the machine's devices */
    char *uuids, *watched;    /* "PLACE=UUID" for each NVIDIA card; those that `nvml` was given */
    struct helper nvml;
    double restart_at;
};

void thermal_choose_cards(struct thermal *, const struct devices *);
/* These can block. */
double thermal_read_cpu(void); /* its hottest sensor, or 0 */
void thermal_read_cards(struct thermal *, struct readings *);
void thermal_release(struct thermal *);

/* The helper that prints "PLACE DEGREES WATTS" for each card, twice a second. */
int cards_main(const char *uuids);
