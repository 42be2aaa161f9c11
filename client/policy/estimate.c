/* How long a job will take, from the server's estimate, the job's progress, and the run times of
 * earlier jobs of its app version. */
#include "client/policy/parts.h"

#define SHORTEST 1e-3

#define FIRST_VARIANCE (0.25 * 0.25) /* before any job of a queue has finished */
#define LEAST_WEIGHT 0.1             /* the least weight of the latest job in a running mean */
#define CORRECTION_MOST 100.0

enum { ARRIVALS_REMEMBERED = 50 };

double estimate_static(const struct job *job)
{
    return greater(job->fpops / job->queue->flops, SHORTEST);
}

static double plausible(double correction)
{
    return lesser(greater(correction, 1 / CORRECTION_MOST), CORRECTION_MOST);
}

/* What is learnt is seconds per FLOP, and not the factor itself, because servers keep adjusting an
 * app version's stated FLOPS. */
double estimate_correction(const struct version_queue *queue)
{
    return queue->learnt.samples ? plausible(queue->learnt.pace * queue->flops)
                                 : queue->sched->correction;
}

double estimate_correction_sent(const struct project_sched *project)
{
    return lesser(project->correction, 1);
}

/* The speed of a job that has no card yet. Cards may be shared by different numbers of jobs, so it
 * is the speed at which as many jobs as the queue runs would do the work of all its cards. */
static double shared_speed(const struct version_queue *queue)
{
    if (!queue->shares)
        return 1;
    double work = 0;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
        const struct card_share *share = &queue->shares[__builtin_ctzll(rest)];
        work += share->speed / share->load;
    }
    return work * queue->gpus / __builtin_popcountll(queue->devices);
}

double estimate_speed(const struct job *job)
{
    return job->speed > 0 ? job->speed : shared_speed(job->queue);
}

static double corrected(const struct job *job)
{
    return estimate_static(job) * estimate_correction(job->queue) / estimate_speed(job);
}

double estimate_fraction(const struct job *job, double now)
{
    if (job->fraction > 0)
        return job->fraction;
    double elapsed = job_elapsed(job, now);
    /* This rises at the estimated rate at first, and approaches 1 without ever reaching it. */
    return elapsed > 0 ? -expm1(-elapsed / corrected(job)) : 0;
}

double estimate_remaining(const struct job *job, double now)
{
    double elapsed = job_elapsed(job, now), fraction = estimate_fraction(job, now);
    if (elapsed <= 0 || fraction <= 0)
        return corrected(job) * (1 - lesser(fraction, 1 - SHORTEST));
    if (job->fraction <= 0)
        return greater(elapsed / fraction - elapsed, SHORTEST);
    /* Blends the duration that the progress implies with the static estimate, trusting progress
     * more as the job goes on. Progress alone counts if the app says that it is exact, or once the
     * job has outrun the static estimate. */
    bool trusted = job->queue->fraction_exact || elapsed > corrected(job);
    double weight = trusted ? 1 : fraction * fraction;
    double duration = weight * job->fraction_elapsed / fraction + (1 - weight) * corrected(job);
    return greater(duration - elapsed, greater(elapsed * (1 - fraction) / 100, SHORTEST));
}

static double variance(const struct version_queue *queue)
{
    return queue->learnt.samples ? queue->learnt.variance : FIRST_VARIANCE;
}

double estimate_caution(const struct version_queue *queue)
{
    return 1 + 2 * sqrt(variance(queue));
}

/* The time left if the job goes on as it has so far; 0 if it is too early to say. */
static double by_trend(const struct job *job, double now)
{
    return job->fraction < 0.01 ? 0 : job->fraction_elapsed / job->fraction - job_elapsed(job, now);
}

double estimate_cautious(const struct job *job, double now)
{
    double doubt = (estimate_caution(job->queue) - 1) * (1 - job->fraction);
    return greater(estimate_remaining(job, now) * (1 + doubt), by_trend(job, now));
}

double estimate_hopeful(const struct job *job, double now)
{
    double left = estimate_remaining(job, now) / (1 + sqrt(variance(job->queue)));
    return by_trend(job, now) > 0 ? lesser(left, by_trend(job, now)) : left;
}

double estimate_typical(const struct workload *workload, const struct version_queue *queue)
{
    return queue->learnt.typical / queue->flops * estimate_correction(queue) / shared_speed(queue) /
           workload->resources[queue->resource].availability;
}

static void follow(double *mean, double value)
{
    *mean += (*mean > 0 ? 2 * LEAST_WEIGHT : 1) * (value - *mean);
}

void estimate_note_arrival(const struct job *job, double received)
{
    struct version_queue *queue = job->queue;

    follow(&queue->learnt.typical, job->fpops);
    queue->learnt.latest = job->fpops;
    if (job->deadline > received)
        follow(&queue->learnt.latency, job->deadline - received);
    /* A reply to a request that kept some apps out says nothing about the project's usual mix. */
    if (queue->sched->rsc[queue->resource].steered)
        return;
    LIST_EACH (other, &queue->sched->queues, struct version_queue, link)
        if (other->resource == queue->resource)
            other->learnt.supplied *= 1 - 1.0 / ARRIVALS_REMEMBERED;
    queue->learnt.supplied += estimate_static(job) * queue_width(queue);
}

/* Estimates rise quickly, because an underestimate misses deadlines, and fall slowly, because many
 * apps end early now and then. */
void estimate_correct(const struct job *job, bool for_project)
{
    struct version_queue *queue = job->queue;
    double held = estimate_correction(queue), own = estimate_static(job);
    /* The error is measured against a job of at least the usual size, so that a tiny job, whose
     * time is mostly start-up, hardly moves the estimates. */
    double seen = plausible(held + (job->elapsed * estimate_speed(job) - held * own) /
                                       greater(own, queue->learnt.typical / queue->flops));
    double weight = greater(1.0 / (queue->learnt.samples + 2), LEAST_WEIGHT);
    double pull = seen > held && !queue->learnt.samples   ? 1
                  : seen > held * estimate_caution(queue) ? 0.5
                                                          : weight;
    double learnt = held + pull * (seen - held), error = (seen - held) / greater(learnt, held);
    queue->learnt.variance = variance(queue) + weight * (error * error - variance(queue));
    queue->learnt.pace = learnt / queue->flops;
    queue->learnt.samples += queue->learnt.samples < INT16_MAX;
    if (for_project) {
        double *correction = &queue->sched->correction;
        pull = seen > 1.1 * *correction ? 1 : seen < 0.1 * *correction ? 0.01 : 0.1;
        *correction += pull * (seen - *correction);
    }
}
