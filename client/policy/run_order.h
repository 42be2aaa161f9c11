/* Which jobs run, and on which GPUs. */
#pragma once

#include "client/policy/workload.h"

struct run_plan {
    struct job **jobs; /* each has `assigned` set, and a started one `chosen` */
    size_t count, capacity;
    unsigned idle; /* the resources with room left, one bit each */

    double awaited_until[RESOURCES_MAX]; /* how long that room is kept for downloads, or 0 */
};

/* Replaces the plan, and sets each supply's gap. The cost follows the running jobs, not the
 * queue. */
void run_plan_make(struct run_plan *, struct workload *, double now);
void run_plan_free(struct run_plan *);

/* Why a job that the policy can see is not running. */
enum wait_reason run_wait_reason(const struct workload *, const struct job *);
