#include "sched_sim/chance.h"

#include <math.h>

#define SHORTEST_PERIOD 1e-3

bool chance_of(struct rng *rng, double probability)
{
    return probability > 0 && rng_between(rng, 0, 1) < probability;
}

static double exponential(struct rng *rng)
{
    return -log1p(-rng_between(rng, 0, 1));
}

/* By the Box-Muller transform. */
double chance_normal(struct rng *rng, struct normal normal)
{
    if (normal.std_dev <= 0)
        return normal.mean;
    double radius = sqrt(2 * exponential(rng));
    return normal.mean + normal.std_dev * radius * cos(rng_between(rng, 0, 2 * M_PI));
}

static double period(struct phase *phase)
{
    const struct pattern *pattern = &phase->pattern;
    if (pattern->frac <= 0 || pattern->frac >= 1)
        return INFINITY;
    double mean = pattern->lambda * (phase->up ? 1 : 1 / pattern->frac - 1);
    return greater(mean * exponential(&phase->rng), SHORTEST_PERIOD);
}

struct phase phase_new(struct pattern pattern, struct rng *seeds)
{
    struct phase phase = { pattern, .rng = { rng_next(seeds) } };
    phase.up = chance_of(&phase.rng, pattern.frac);
    phase.left = period(&phase);
    return phase;
}

bool phase_advance(struct phase *phase, double seconds)
{
    bool changed = false;
    for (phase->left -= seconds; phase->left < SHORTEST_PERIOD / 2; changed = true) {
        phase->up = !phase->up;
        phase->left += period(phase);
    }
    return changed;
}
