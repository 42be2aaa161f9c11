/* Temperatures and power, from the system and NVML. They are only read. */
#pragma once

#include "client/host/host.h"

#define CARDS_FLAG "--watch_cards"

/* Starts zeroed. */
struct thermal {
    struct strings addresses; /* each device's PCI address, or "" if hwmon is not to be read */
    char *uuids, *watched; /* "INDEX=UUID" for each NVIDIA card; the list that `nvml` was given */
    struct helper nvml;
    double restart_at;
};

/* 0 for a figure that no working sensor would give. */
static inline double thermal_plausible(double degrees)
{
    return degrees > 0 && degrees < 150 ? degrees : 0;
}

void thermal_choose_cards(struct thermal *, const struct devices *);
/* These can block. One file a platform implements the first two. */
double thermal_read_cpu(void); /* its hottest sensor, or 0 */
struct card_readings thermal_read_card(const char *pci_address);
void thermal_read_cards(struct thermal *, struct readings *);
void thermal_release(struct thermal *);

/* The helper that prints "INDEX DEGREES WATTS" for each card, twice a second. */
int cards_main(const char *uuids);
