#include "client/policy/backoff.h"

#include <math.h>

double backoff_doubling(struct rng *rng, int failures, double least, double most)
{
    return fmin(ldexp(least, failures), most) * rng_between(rng, 0.5, 1);
}

double backoff_contact(struct rng *rng, int failures)
{
    return backoff_doubling(rng, failures, 60, 4 * HOUR);
}

void backoff_resource(struct rng *rng, struct supply *supply, double now)
{
    supply->backoff_interval = fmin(fmax(2 * supply->backoff_interval, 600), DAY);
    supply->backoff_until = now + supply->backoff_interval * rng_between(rng, 0.5, 1.5);
}

void backoff_resource_clear(struct supply *supply)
{
    supply->backoff_interval = 0;
    supply->backoff_until = 0;
}
