/* When finished tasks are reported. They also ride with any request that leaves earlier. */
#pragma once

#include "client/policy/workload.h"

/* When a project's backlog calls for a request of its own; INFINITY if it has none. */
double report_time(const struct workload *, const struct supplier *);
