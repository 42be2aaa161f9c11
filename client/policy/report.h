/* Lookahead: when finished tasks get a request of their own. They also ride with any that leaves
 * earlier. Nothing is queued here, so the mode can change at any time without losing a request. */
#pragma once

#include "client/policy/workload.h"

/* When the project's backlog calls for a request; INFINITY if it has none. Sets `report_why`. */
double report_time(const struct workload *, struct supplier *, double now);
/* Whether an instance is idle that the project might supply once it has its results. */
bool report_is_awaited(const struct workload *, const struct supplier *, double now);

const char *lookahead_name(enum lookahead);
bool lookahead_parse(const char *name, enum lookahead *);
