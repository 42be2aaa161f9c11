/* The round-robin simulation: plays the queue forward, with no new arrivals, to see when each
 * resource runs dry, and how much of that each project could fill. */
#pragma once

#include "client/policy/workload.h"

#define IDLE_LEAD 180.0 /* an instance that falls idle this soon needs work now */

/* Fills workload->forecast and each supply's outlook, and marks the urgent jobs. It takes
 * O(jobs x (log instances + app versions)). */
void forecast_make(struct workload *, double now);

/* When the forecast must be made again; `now` or earlier means at once. A finished job does not
 * outdate it until a fixed part of the queue has finished, which keeps the cost a job constant.
 * The other changes to a long queue share a forecast if they come in quick succession. */
double forecast_expiry(const struct workload *);

/* The seconds until an instance falls idle, by the last forecast. */
double forecast_saturated(const struct workload *, int resource, double now);
/* Likewise for an instance that a new job of this project could use; INFINITY if none ever does. */
double forecast_need(const struct workload *, const struct supply *, double now);

/* Whether the project is asked only for instances that are about to fall idle. */
bool supplier_is_lean(const struct workload *, const struct supplier *);
/* The seconds of work that a request to this project aims at. */
double supplier_buffer(const struct workload *, const struct supplier *);
