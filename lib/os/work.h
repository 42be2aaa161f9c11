/* Runs something that can block on one of libuv's worker threads. */
#pragma once

#include <uv.h>

#include "lib/os/platform.h"

/* Whether the host would now give this process so many more threads and descriptors. */
bool work_has_room(int threads, int descriptors, struct error *);
enum { WORKERS = 12 };
/* Call once, before any work is started. libuv aborts if it cannot make the workers. */
void work_prepare(uv_loop_t *);

/* Embedded in a struct that holds copies of all that `run` needs. */
struct work {
    uv_work_t request;
    void (*run)(struct work *);  /* on a worker */
    void (*done)(struct work *); /* afterwards, on the loop */
};

void work_start(uv_loop_t *, struct work *, void (*run)(struct work *),
                void (*done)(struct work *));

/* Starts a one-shot timer, or for INFINITY stops it. */
void timer_after(uv_timer_t *, uv_timer_cb, double seconds);
/* Closes a handle and then frees its `data`. libuv finishes closing handles in reverse order, so
 * close any other handles inside `data` after this call, not before. */
void handle_close_and_free(void *handle);
