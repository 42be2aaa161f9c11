/* How long to wait after a failure. */
#include "client/policy/parts.h"

double backoff_doubling(struct rng *rng, int failures, double least, double most)
{
    return fmin(ldexp(least, failures), most) * rng_between(rng, 0.5, 1);
}

double backoff_contact(struct rng *rng, int failures)
{
    return backoff_doubling(rng, failures, 60, 4 * HOUR);
}

void backoff_clear_resources(struct project_sched *project)
{
    for (size_t r = 0; r < RESOURCES_MAX; r++)
        project->rsc[r].backoff_interval = project->rsc[r].backoff_until = 0;
}
