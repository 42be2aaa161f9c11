/* The daemon's host port. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

struct host;

/* Sets client->ports.host. `reconfigure` is called, perhaps within a step, when the
 * settings should be read again. */
struct host *host_open(uv_loop_t *, struct client *, void (*reconfigure)(void *), void *context);
/* Starts the readings and the searches for late GPUs that are due. Returns the seconds until the
 * next that cannot await a wake-up which comes every `tick` seconds anyway. */
double host_review(struct host *, double tick);
void host_tell_settings(struct host *);
/* Cuts short any search for devices. */
void host_hurry(struct host *);
void host_close(struct host *);
