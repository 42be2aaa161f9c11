/* Tells on standard error how far a run has come, once it has taken a while. */
#pragma once

#include "sched_sim/world.h"

struct meter {
    double runs, runs_done;
    double next_look, next_shown; /* as a fraction of all runs, and as a real time */
    bool shown;
};

struct meter meter_new(double runs);
void meter_observe(void *meter, const struct world *, double until); /* see struct conditions */
void meter_end(const struct meter *);
