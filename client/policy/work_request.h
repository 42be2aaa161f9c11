/* How much of a resource a project is asked for. */
#pragma once

#include "client/model/model.h"

/* Never empty. */
struct work_request work_request_size(const struct workload *, const struct project_sched *,
                                      int resource);
/* For a project of whose jobs nothing is known yet: only enough to start on. */
struct work_request work_request_first(const struct workload *, const struct project_sched *,
                                       int resource);
