/* What the files of the host port share. */
#pragma once

#include "client/host/host.h"

struct settling {
    double due, wait; /* `due` is 0 while there is nothing to give back */
    long faults;      /* of pages, when memory was last given back */
};

/* Gives memory back to the system some time after the daemon has taken more. Returns the seconds
 * until it should be called again. */
double settle_review(struct settling *);

struct host {
    uv_loop_t *loop;
    struct client *client;
    struct file_writer *writer;
    struct rehearsal_runner runner;
    void (*reconfigure)(void *);
    void *context;
    struct search *search; /* NULL unless one is running */
    struct sensors *sensors;
    struct settling settling;
    double opened;
    int gpu_retries;
    bool sought_all_gpus; /* use_all_gpus at the last search */
    bool saw_gpu;         /* a GPU driver has become ready since then */
    bool hurried;         /* the next reading is due now */

    uv_timer_t disk_timer;
    struct work disk_work;
    bool trying_disk, disk_passed;
};

/* Tries the disk now and then, and posts EVENT_DISK_READY at the first success. */
void disk_probe_start(void *host);

/* Takes the readings that the core's watchlist asks for, on a worker, and posts EVENT_READINGS. */

struct sensors *sensors_open(struct host *);
/* Starts a reading if one is due, and returns the seconds until the next. Readings fall on
 * multiples of their period, so that they share wake-ups with other timers. The caller wakes every
 * `tick` seconds anyway, so if that is often enough this returns INFINITY. */
double sensors_review(struct sensors *, double tick);
void sensors_close(struct sensors *);

/* One search for devices: a probe process for each API, side by side. */

enum search_kind {
    SEARCH_FIRST, /* posts EVENT_DEVICES, with whatever the probes that worked have found */
    SEARCH_AGAIN, /* logs, and posts EVENT_MORE_DEVICES, only if it finds more than the client has
                   */
};

void search_start(struct host *, enum search_kind);
/* Ends the probes and the rehearsals. The event follows as soon as they have gone. */
void search_cut_short(struct search *);

/* Tries each card that may be used, and takes from it every API by which tasks would fail. Then it
 * calls `done`, perhaps at once. The list must last until then. A rehearsal is killed after
 * `patience` seconds. */
void gpu_rehearsals_start(struct host *, struct devices *, struct log *, int patience,
                          void (*done)(void *), void *context);
