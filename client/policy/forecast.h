/* The round-robin simulation: plays the queue forward, with no new arrivals, to see when each
 * resource runs dry and which jobs would be late. */
#pragma once

#include "client/policy/workload.h"

/* Fills workload->forecast, in O(jobs x (log instances + projects)). */
void forecast_make(struct workload *, double now);

/* When the forecast must be made again; `now` or earlier means at once. A finished job does not
 * outdate it until a fixed part of the queue has finished, which keeps the cost a job constant. */
double forecast_expiry(const struct workload *);

/* The seconds until an instance falls idle, by the last forecast. */
double forecast_saturated(const struct workload *, int resource, double now);
