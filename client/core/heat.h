/* Holds the CPU and each card below the user's limits on heat and power, by having tasks rest. */
#pragma once

#include "client/core/guest.h"

/* It deals in parts of the time that tasks rest, so a zeroed one holds nothing back. */
struct governor {
    double rest;
    double settled;  /* what the error so far calls for */
    double unsensed; /* the seconds since its last reading */
};

struct card_governors {
    struct governor heat, power;
};

struct heat {
    struct governor cpu;
    struct card_governors cards[CARDS_SENSED]; /* in the order of the machine's devices */
    double usual_cpu_rest, usual_gpu_rest;
    bool told[3]; /* that each limit lacks a sensor */
    bool holding; /* any of them back */
};

/* Which setting holds a device back, and to what part of the time. The name is NULL if none does.
 */
struct restraint {
    const char *setting;
    double part;
};

struct device;
struct restraint client_restraint(const struct client *, const struct device *); /* NULL: the CPU */
