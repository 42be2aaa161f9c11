/* Random draws, and processes that go up and down. */
#pragma once

#include "sched_sim/scenario.h"

bool chance_of(struct rng *, double probability); /* draws nothing if that is 0 */
double chance_normal(struct rng *, struct normal);

/* The state of one such process. It has a generator of its own, so one seed gives the same ups and
 * downs whatever the policy does. */
struct phase {
    struct pattern pattern;
    struct rng rng;
    bool up;
    double left; /* until it changes, or INFINITY */
};

struct phase phase_new(struct pattern, struct rng *seeds);
/* Returns whether it has changed on the way. */
bool phase_advance(struct phase *, double seconds);
