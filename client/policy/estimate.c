#include "client/policy/estimate.h"

#include <math.h>

#define SHORTEST 1e-3

enum { ARRIVALS_REMEMBERED = 50 };

double estimate_static(const struct job *job)
{
    return greater(job->fpops / job->lane->flops, SHORTEST);
}

double estimate_correction(const struct lane *lane)
{
    return lane->supplier->correction;
}

static double corrected(const struct job *job)
{
    return estimate_static(job) * estimate_correction(job->lane);
}

double estimate_fraction(const struct job *job, double now)
{
    if (job->fraction > 0)
        return job->fraction;
    double elapsed = job_elapsed(job, now);
    return elapsed > 0 ? -expm1(-elapsed / corrected(job)) : 0; /* R9 */
}

double estimate_remaining(const struct job *job, double now)
{
    double elapsed = job_elapsed(job, now), fraction = estimate_fraction(job, now);
    if (elapsed <= 0 || fraction <= 0)
        return corrected(job) * (1 - lesser(fraction, 1 - SHORTEST));
    if (job->fraction <= 0)
        return greater(elapsed / fraction - elapsed, SHORTEST);
    /* R10, R11. The static estimate is worthless once the job has outrun it. */
    bool trusted = job->lane->fraction_exact || elapsed > corrected(job);
    double weight = trusted ? 1 : fraction * fraction;
    double duration = weight * job->fraction_elapsed / fraction + (1 - weight) * corrected(job);
    return greater(duration - elapsed, greater(elapsed * (1 - fraction) / 100, SHORTEST));
}

void estimate_note_arrival(const struct job *job)
{
    struct lane *lane = job->lane;
    LIST_EACH (other, &lane->supplier->lanes, struct lane, link)
        if (other->resource == lane->resource)
            other->supplied *= 1 - 1.0 / ARRIVALS_REMEMBERED;
    lane->supplied += corrected(job) * lane_width(lane);
    lane->memory = job->memory;
}

/* Rises at once, because an underestimate misses deadlines, and falls slowly. */
void estimate_correct(const struct job *job)
{
    double *correction = &job->lane->supplier->correction;
    double seen = job->elapsed / estimate_static(job);
    double pull = seen > 1.1 * *correction ? 1 : seen < 0.1 * *correction ? 0.01 : 0.1;
    *correction = lesser(greater(*correction + pull * (seen - *correction), 0.01), 100);
}
