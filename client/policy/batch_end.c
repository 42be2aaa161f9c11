/* Fits work to the end of a batch job's time: which jobs can still finish, and how much more may be
 * fetched. */
#include "client/policy/parts.h"

#define MARGIN_PART 0.02 /* of the allotment's length */
#define MARGIN_MOST 600.0
#define OVERRUN 1.5       /* a started job may seem to need this many times the time left */
#define TREND_KNOWN 0.02  /* the fraction done from which a job's rate of progress is believed */
#define SHRUNK 0.5        /* a job this much smaller than usual shows that the size has changed */
#define STOCKED_PART 0.5  /* only this much of the time left is filled, as estimates may be low */
#define RESTOCK_PART 0.25 /* more is fetched once the work on hand covers less than this */

double batch_end_margin(double seconds, double last)
{
    return greater(lesser(MARGIN_PART * seconds, MARGIN_MOST), last);
}

bool batch_end_rules_out(const struct workload *workload, const struct job *job, double now)
{
    double left = greater(workload->batch_end - now, 0);
    double availability = workload->resources[job->queue->resource].availability;
    if (!workload->batch_end_is_final || job->queue->background)
        return false;
    if (!job->running && job_elapsed(job, now) <= 0)
        return estimate_remaining(job, now) / availability > left;
    return job->fraction >= TREND_KNOWN &&
           estimate_hopeful(job, now) / availability > OVERRUN * left + MARGIN_MOST;
}

/* How long the queue's next job will take, or 0 if that does not matter or is not known. */
static double length_of(const struct workload *workload, const struct version_queue *queue,
                        int resource)
{
    bool counts = workload->batch_end_is_final && queue_competes(workload, queue, resource) &&
                  !queue_is_dormant(queue);
    /* The mean would take many jobs to follow a project that has turned to much shorter ones. */
    bool has_shrunk =
        queue->learnt.latest > 0 && queue->learnt.latest < SHRUNK * queue->learnt.typical;
    double part = has_shrunk ? queue->learnt.latest / queue->learnt.typical : 1;
    return counts ? part * estimate_typical(workload, queue) : 0;
}

/* The seconds left in which a job of the project's quickest app could start and still finish. */
static double window_of(const struct workload *workload, const struct project_sched *project,
                        int resource, double now)
{
    double shortest = INFINITY;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        double length = length_of(workload, queue, resource);
        shortest = length > 0 ? lesser(shortest, length) : shortest;
    }
    return workload->batch_end - now - (isfinite(shortest) ? shortest : 0);
}

enum fetch_reason batch_end_reason(const struct workload *workload,
                                   const struct project_sched *project, int resource, double now)
{
    if (workload->batch_end <= 0)
        return FETCH_ALLOWED;
    double window = window_of(workload, project, resource, now);
    double need = rr_sim_need(workload, &project->rsc[resource], now);
    /* The job lengths that an earlier batch job learnt may be out of date, so the project is asked
     * once even if they say that nothing fits. */
    if (window <= 0)
        return now < workload->batch_end && project->answered_at <= 0 ? FETCH_ALLOWED
                                                                      : FETCH_NO_TIME;
    double mark = greater(RESTOCK_PART * window, IDLE_LEAD + project->request_delay);
    return need >= lesser(mark, window) && !project->background ? FETCH_TIME_FILLED : FETCH_ALLOWED;
}

double batch_end_horizon(const struct workload *workload, const struct project_sched *project,
                         int resource, double now)
{
    if (workload->batch_end <= 0)
        return INFINITY;
    double window = greater(window_of(workload, project, resource, now), 0);
    return lesser(greater(STOCKED_PART * window, 2 * (IDLE_LEAD + project->request_delay)), window);
}

/* The estimated_delay that makes a server refuse jobs longer than `left` seconds, or 0.
 *
 * A request cannot state a time limit. But a server sends a job only if estimated_delay + the jobs
 * already in the reply + the job's own estimate <= its latency, so a delay of latency - left has
 * the same effect. The server adds up the reply's jobs as if they ran one after another, so the
 * length of one more job that fits is allowed. Such a delay also refuses any unknown app with a
 * shorter latency, so it is used only when some app's jobs take over half the time left. */
static double refusing_delay(const struct workload *workload, const struct project_sched *project,
                             int resource, double left)
{
    double fitting = INFINITY, others = INFINITY;
    bool is_tight = false;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        double length = length_of(workload, queue, resource);
        if (length <= 0 || queue->learnt.latency <= 0)
            continue;
        bool fits = length <= left;
        double *delay = fits ? &fitting : &others;
        *delay = lesser(*delay, queue->learnt.latency -
                                    (left + (fits ? length : 0)) / estimate_correction(queue));
        is_tight |= 2 * length > left;
    }
    return !is_tight ? 0 : isfinite(fitting) ? fitting : others;
}

void batch_end_trim(const struct workload *workload, const struct project_sched *project,
                    int resource, struct work_request *request)
{
    if (workload->batch_end <= 0)
        return;
    const struct project_resource *rsc = &project->rsc[resource];
    double now = workload->rr_sim.at;
    double horizon = batch_end_horizon(workload, project, resource, now);
    double delay = refusing_delay(workload, project, resource, workload->batch_end - now);
    request->seconds =
        lesser(request->seconds, greater(rsc->rr_result.shortfall, rsc->gap * horizon));
    if (horizon <= 0)
        request->instances = lesser(request->instances, 1);
    request->delay = greater(request->delay, delay);
}

/* Whether the reason will still hold however long the client waits. */
static bool is_lasting(enum fetch_reason why)
{
    return why == FETCH_NO_TIME || why == FETCH_NO_DEVICE || why == FETCH_PREFERENCES ||
           why == FETCH_EXCLUDED || why == FETCH_NO_APPS || why == FETCH_TOO_SLOW;
}

double batch_end_next_request(const struct workload *workload, double now)
{
    double soonest = INFINITY;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *project = workload->projects[i];
        double free_at = greater(greater(project->contact_after, project->failing_until), now);
        if (project->asking_since != 0)
            return now;
        for (int r = 0; r < workload->resource_count; r++) {
            double time = greater(free_at, project->rsc[r].backoff_until);
            if (!project->suspended && !project->no_new_work && !is_lasting(project->rsc[r].why) &&
                (time <= now || window_of(workload, project, r, time) > 0))
                soonest = lesser(soonest, time);
        }
    }
    return soonest;
}
