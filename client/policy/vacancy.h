/* How much of a resource's free capacity a project's new jobs could take, given its exclusions, its
 * limits and what its app versions are known to need. */
#pragma once

#include "client/policy/picker.h"

struct vacancy {
    int resource;
    double instances;    /* that are free */
    const double *loads; /* of each GPU */
    bool whole_jobs;     /* count only what whole jobs would fill, not what they would overshoot */
};

double vacancy_for(const struct picker *, const struct project_sched *, const struct vacancy *);
