/* Recent estimated credit (REC), and the priority of a project that follows from it. */
#pragma once

#include "client/policy/workload.h"

/* The FLOPS that one instance, one job of a lane, and the whole host count for. */
double weight_of_instance(const struct workload *, int resource);
double weight_of_lane(const struct workload *, const struct lane *);
double weight_of_host(const struct workload *);

/* Credits each project for what it has had running over the last `seconds`. */
void rec_advance(struct workload *, double seconds);

/* From a project's parts of recent credit and of the shares. Higher goes first; -1 is fair. */
double priority_of(double credit_part, double share_part);
/* A project's share. If every share is zero, all count alike. */
double share_of(const struct workload *, const struct supplier *);
