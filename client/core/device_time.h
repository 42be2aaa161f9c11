/* How each device has spent its time since the client started. Each GPU is a device. All CPUs
 * together are one, so with 3 of 4 busy, each second counts as 3/4 busy. */
#pragma once

#include "client/model/model.h"

struct client;

enum device_state {
    DEVICE_BUSY,
    DEVICE_INITIAL_IDLE, /* before its first task */
    DEVICE_STARVED,      /* no work on hand */
    DEVICE_WAITING,      /* work on hand that is not ready */
    DEVICE_SUSPENDED,
    DEVICE_STATES
};

struct time_part {
    enum device_state state;
    const char *cause; /* of waiting or a suspension, else NULL; static and untranslated */
    double seconds;
};

/* One device's time. The parts are ordered by state, and add up to device_time's `elapsed`. */
struct device_times {
    int resource, instance;
    bool has_worked;
    struct time_part *parts;
    size_t part_count;
};

struct device_time {
    double elapsed;
    struct device_times *devices; /* a card that was taken out of use keeps its own */
    size_t device_count;
    int known[RESOURCES_MAX]; /* how many devices of each resource are listed */
};

const struct device_times *device_time_find(const struct device_time *, int resource, int instance);
const char *device_state_key(enum device_state); /* such as "initial_idle" */
/* "CPU" or such as "NVIDIA 0". The caller frees it. */
char *device_title(const struct client *, int resource, int instance);
/* A message such as "97.0% busy, 3.0% waiting (downloads)". */
void device_time_describe_one(const struct device_time *, const struct device_times *,
                              struct buf *);
/* That description for every device, each after its title, and separated by `between`. */
void device_time_describe(const struct client *, const char *between, struct buf *);
