/* Tells on standard error how far a run has come, once it has taken a while. */
#pragma once

#include "lib/util/util.h"

struct meter {
    double runs, runs_done;
    double next_look, next_shown; /* in parts of the whole, and in real seconds */
    bool shown;
};

struct meter meter_new(double runs);
void meter_show(struct meter *, double part_of_run);
void meter_end(const struct meter *);
