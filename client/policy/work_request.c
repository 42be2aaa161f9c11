/* How much of a resource a project is asked for. */
#include "client/policy/parts.h"

#define LOT_TIME (1.25 * HOUR) /* a lot keeps the whole resource busy for this long, */
#define LOT_JOBS 1.5           /* and is more than one job */

static double idle_for(const struct project_resource *rsc)
{
    return greater(rsc->rr_result.idle, rsc->gap);
}

/* The idle time that the project could fill. Jobs are whole, so each instance that falls idle takes
 * one, of which half will on average lie beyond the buffer. A gap that wide jobs leave takes in the
 * places of the project's running jobs as those end. A project with limits can fill little of the
 * idle time itself, but its jobs go ahead of others, which then fill more. */
static double fillable(const struct project_resource *rsc, const struct rr_result *all,
                       double buffer)
{
    double beyond = greater(rsc->opening - 1, 0) * rsc->length / 2;
    double ahead = lesser(rsc->earned * buffer - rsc->work, all->shortfall);
    return greater(greater(rsc->rr_result.shortfall + beyond, (rsc->opening - 0.5) * rsc->length),
                   greater(ahead, rsc->gap > 0 ? (rsc->gap + rsc->running) * buffer : 0));
}

/* The project's part of the buffer, at the rate that it has earned. Each request burdens a server,
 * so a small part is raised to a whole lot, or with infinite lookahead to all that is missing. The
 * project earns less afterwards, which evens that out.
 *
 * A project with no room is asked only so that no instance idles. It is still asked for an hour of
 * its share, and for what lasts its share through an outage of the link. */
static double fair_seconds(const struct workload *workload, const struct project_sched *project,
                           int resource)
{
    const struct project_resource *rsc = &project->rsc[resource];
    double buffer = buffer_high_mark(workload, project, resource);
    if (project_is_lean(workload, project))
        return greater(rsc->rr_result.shortfall, rsc->gap * buffer);
    double lot = greater(workload->resources[resource].count * LOT_TIME, LOT_JOBS * rsc->length);
    double part = workload->lookahead == LOOKAHEAD_INFINITE ? INFINITY : rsc->earned * buffer;
    double rate = greater(rsc->due, rsc->earned);
    double uncovered = rsc->lead - rr_sim_need(workload, rsc, workload->rr_sim.at);
    double least =
        greater(rate * lesser(workload->buffer_min, HOUR), lesser(rate, rsc->reach) * uncovered);
    double missing = fillable(rsc, &workload->rr_sim.resources[resource], buffer);
    return lesser(lesser(missing, greater(part, lot)), greater(room_on_time(rsc), least));
}

/* Converts real seconds of work to seconds as the server will estimate them. */
static double server_seconds(const struct workload *workload, const struct project_sched *project,
                             int resource)
{
    double real = 0, estimated = 0;
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        if (queue->resource == resource) {
            estimated += queue->learnt.supplied;
            real += queue->learnt.supplied * estimate_correction(queue) /
                    (cards_mean_speed(workload, queue) * (queue->shares ? queue->gain : 1));
        }
    return estimate_correction_sent(project) * (1 - workload->resources[resource].overstated) *
           (real > 0 ? estimated / real : 1 / project->correction);
}

struct work_request work_request_size(const struct workload *workload,
                                      const struct project_sched *project, int resource)
{
    const struct project_resource *rsc = &project->rsc[resource];
    struct work_request request = {
        .seconds = fair_seconds(workload, project, resource),
        .instances = greater(idle_for(rsc), project_is_lean(workload, project)
                                                ? rsc->opening
                                                : lesser(rsc->due - rsc->queued, rsc->opening)),
    };
    /* Until its deadlines are known, a long buffer could be filled with jobs that expire in it. */
    if (isinf(rsc->window))
        request.seconds = lesser(request.seconds, workload->resources[resource].count *
                                                      lesser(workload->buffer_max, DAY));
    room_trim(workload, project, resource, &request);
    batch_end_trim(workload, project, resource, &request);
    /* With estimates this far off, a request for a length of time could bring any amount. */
    bool blind = project->correction < 0.02 || project->correction > 80;
    request.seconds =
        blind || workload->fetch_minimal_work
            ? 1
            : greater(request.seconds * server_seconds(workload, project, resource), 1);
    return request;
}

struct work_request work_request_first(const struct workload *workload,
                                       const struct project_sched *project, int resource)
{
    const struct project_resource *rsc = &project->rsc[resource];
    double part = rsc->due / workload->resources[resource].count;
    return (struct work_request){ .seconds = 1, .instances = ceil(idle_for(rsc) * part) };
}
