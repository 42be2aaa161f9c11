/* The figures of merit of a finished emulation. Lower is better for each. */
#pragma once

#include "sched_sim/world.h"

enum figure { WASTED, IDLE, SHARE_VIOLATION, MONOTONY, RPCS_PER_JOB, FIGURES };

struct figures {
    double values[FIGURES];
    long rpcs, jobs_finished, deadlines_missed;
};

struct figures figures_of(const struct world *);
/* Instance-seconds of each resource, as the FLOPs that they count for. */
double figures_weigh(const struct world *, const double use[RESOURCES_MAX]);
/* A project's part of the shares, and of all use. */
double figures_share(const struct world *, const struct site *);
double figures_received(const struct world *, const struct site *);
