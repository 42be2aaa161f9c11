/* Takes the readings that the core's watchlist asks for, on a worker, and posts EVENT_READINGS. */
#pragma once

#include <uv.h>

#include "client/core/core.h"

struct sensors;

struct sensors *sensors_open(uv_loop_t *, struct client *);
/* Starts a reading if one is due, and returns the seconds until the next. Readings fall on
 * multiples of their period, so that they share wake-ups with other timers. The caller wakes every
 * `tick` seconds anyway, so if that is often enough this returns INFINITY. */
double sensors_review(struct sensors *, double tick);
void sensors_hurry(struct sensors *); /* makes one due */
/* Whether a GPU driver has become ready since this was last asked. */
bool sensors_saw_gpu(struct sensors *);
void sensors_close(struct sensors *);
