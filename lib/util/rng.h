/* Seeded random numbers (SplitMix64) for back-off and simulation. Secrets come from crypto.h. */
#pragma once

#include "lib/util/base.h"

struct rng {
    uint64_t state; /* any value is a seed */
};

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t mixed = rng->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

/* Uniform in [low, high). */
static inline double rng_between(struct rng *rng, double low, double high)
{
    return low + (high - low) * (double)(rng_next(rng) >> 11) * 0x1p-53;
}
