#include "client/policy/estimate.h"

#include <math.h>

#define SHORTEST 1e-3

#define FIRST_VARIANCE (0.25 * 0.25) /* before any job of a lane has finished */
#define LEAST_WEIGHT 0.1             /* of the latest job in what is learnt */
#define CORRECTION_MOST 100.0

enum { ARRIVALS_REMEMBERED = 50 };

double estimate_static(const struct job *job)
{
    return greater(job->fpops / job->lane->flops, SHORTEST);
}

static double plausible(double correction)
{
    return lesser(greater(correction, 1 / CORRECTION_MOST), CORRECTION_MOST);
}

/* The pace does not depend on the version's stated speed, which servers keep adjusting. */
double estimate_correction(const struct lane *lane)
{
    return lane->samples ? plausible(lane->pace * lane->flops) : lane->supplier->correction;
}

double estimate_correction_sent(const struct supplier *supplier)
{
    return lesser(supplier->correction, 1);
}

double estimate_speed(const struct job *job)
{
    return job->speed > 0 ? job->speed : 1;
}

static double corrected(const struct job *job)
{
    return estimate_static(job) * estimate_correction(job->lane) / estimate_speed(job);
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

static double variance(const struct lane *lane)
{
    return lane->samples ? lane->variance : FIRST_VARIANCE;
}

double estimate_caution(const struct lane *lane)
{
    return 1 + 2 * sqrt(variance(lane));
}

/* The time left if the job goes on as it has so far; 0 if it is too early to say. */
static double by_trend(const struct job *job, double now)
{
    return job->fraction < 0.01 ? 0 : job->fraction_elapsed / job->fraction - job_elapsed(job, now);
}

double estimate_cautious(const struct job *job, double now)
{
    double doubt = (estimate_caution(job->lane) - 1) * (1 - job->fraction);
    return greater(estimate_remaining(job, now) * (1 + doubt), by_trend(job, now));
}

double estimate_hopeful(const struct job *job, double now)
{
    double left = estimate_remaining(job, now) / (1 + sqrt(variance(job->lane)));
    return by_trend(job, now) > 0 ? lesser(left, by_trend(job, now)) : left;
}

double estimate_typical(const struct lane *lane)
{
    return lane->typical / lane->flops * estimate_correction(lane);
}

static void follow(double *mean, double value)
{
    *mean += (*mean > 0 ? 2 * LEAST_WEIGHT : 1) * (value - *mean);
}

void estimate_note_arrival(const struct job *job, double received)
{
    struct lane *lane = job->lane;

    follow(&lane->typical, job->fpops);
    lane->latest = job->fpops;
    if (job->deadline > received)
        follow(&lane->latency, job->deadline - received);
    if (lane->supplier->supplies[lane->resource].steered)
        return;
    LIST_EACH (other, &lane->supplier->lanes, struct lane, link)
        if (other->resource == lane->resource)
            other->supplied *= 1 - 1.0 / ARRIVALS_REMEMBERED;
    lane->supplied += estimate_static(job) * lane_width(lane);
}

/* Estimates rise quickly, because an underestimate misses deadlines, and fall slowly, because many
 * apps end early now and then. */
void estimate_correct(const struct job *job, bool for_project)
{
    struct lane *lane = job->lane;
    double held = estimate_correction(lane), own = estimate_static(job);
    /* A job whose estimate is far below the usual says little about the others. */
    double seen = plausible(held + (job->elapsed * estimate_speed(job) - held * own) /
                                       greater(own, lane->typical / lane->flops));
    double weight = greater(1.0 / (lane->samples + 2), LEAST_WEIGHT);
    double pull = seen > held && !lane->samples          ? 1
                  : seen > held * estimate_caution(lane) ? 0.5
                                                         : weight;
    double learnt = held + pull * (seen - held), error = (seen - held) / greater(learnt, held);
    lane->variance = variance(lane) + weight * (error * error - variance(lane));
    lane->pace = learnt / lane->flops;
    lane->samples += lane->samples < INT16_MAX;
    if (for_project) {
        double *correction = &lane->supplier->correction;
        pull = seen > 1.1 * *correction ? 1 : seen < 0.1 * *correction ? 0.01 : 0.1;
        *correction += pull * (seen - *correction);
    }
}
