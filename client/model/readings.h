/* What the host port senses of the machine and its user. */
#pragma once

#include "lib/util/util.h"

enum sense {
    SENSE_INPUT = 1,
    SENSE_LOAD = 2,
    SENSE_POWER = 4,
    SENSE_PROGRAMS = 8,
    SENSE_MEMORY = 16,
    SENSE_CPU_HEAT = 64,
    SENSE_CARDS = 128, /* their heat and power */
    SENSE_GPUS = 32,   /* drivers that become ready */
};

enum { CARDS_SENSED = 64 };

/* Degrees Celsius, and mean watts over the readings' span. 0 is unknown. */
struct card_readings {
    float temperature, watts;
    float memory; /* the part that is in use, where the kernel says so */
};

/* If zeroed, these readings suspend nothing. */
struct readings {
    double span; /* the seconds since the last readings */

    bool has_input; /* there has been keyboard or mouse input, `idle` seconds ago */
    bool sees_input;
    bool blind;            /* the host has a keyboard or a mouse that cannot be watched */
    bool has_no_terminals; /* and no terminals to watch in their place */
    bool needs_polling;    /* input at a terminal can be seen only by polling */
    double idle;

    bool has_load;
    double load; /* the part of all the CPUs that other programs used in the span */

    bool has_battery, on_batteries;
    double charge; /* in percent */

    char program[64], gpu_program[64]; /* the name of an exclusive app that is running */
    double memory_total, memory_available;

    double cpu_temperature;                   /* 0 is unknown */
    struct card_readings cards[CARDS_SENSED]; /* in the order of the machine's devices */
};

/* What the host port should sense, and how often. */
struct watchlist {
    unsigned senses; /* of enum sense */
    double period;
    double load_limit; /* a load that is known to be lower need not be exact */
};
