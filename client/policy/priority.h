/* Recent estimated credit (REC), and the priority of a project that follows from it. */
#pragma once

#include "client/policy/workload.h"

/* The FLOPS that one instance, one job of a lane, and the whole host count for. */
double weight_of_instance(const struct workload *, int resource);
double weight_of_lane(const struct workload *, const struct lane *);
double weight_of_host(const struct workload *);

/* Credits each project for what it has had running over the last `seconds`, and notes its outages.
 */
void rec_advance(struct workload *, double seconds);

/* The FLOPs that a project has had lately or has queued, and half of its next job: the point at
 * which whole jobs divide most evenly. */
double work_credited(const struct workload *, const struct supplier *);

/* From a project's parts of recent credit and of the shares. Higher goes first; -1 is fair. */
double priority_of(double credit_part, double share_part);
/* A project's share. If every share is zero, all count alike. */
double share_of(const struct workload *, const struct supplier *);
