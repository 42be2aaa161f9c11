/* Hands out jobs in the order that the shares call for: the first job of the project with the
 * highest priority, which falls with each job that it holds. The round-robin simulation and the
 * run order both pick this way, so the forecast agrees with what will happen. */
#pragma once

#include "client/policy/workload.h"

struct picker {
    struct workload *workload;
    enum job_queue last_queue;
    double shares, host_weight;
    bool only_backups;
};

/* Starts over, with the queues up to `last_queue`. One picker at a time uses a workload. */
struct picker picker_begin(struct workload *, enum job_queue last_queue);
/* The next job for a resource, or NULL. Each is offered once. */
struct job *picker_next(struct picker *, int resource);
/* Offers no more jobs from a lane. */
void picker_close(struct lane *);
/* Counts a job for its project, or with -1 stops counting it. */
void picker_charge(struct picker *, const struct job *, double jobs);
