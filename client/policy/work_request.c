/* How much of a resource a project is asked for. */
#include <math.h>

#include "client/policy/parts.h"

enum { LEVEL_STEPS = 40 };

bool project_is_lean(const struct workload *workload, const struct project_sched *project)
{
    return workload->fetch_minimal_work || project->stalled_jobs ||
           share_of(workload, project) <= 0;
}

double project_buffer(const struct workload *workload, const struct project_sched *project)
{
    double until_next_request = project->request_delay > 0 ? project->request_delay + IDLE_LEAD : 0;
    if (workload->fetch_minimal_work)
        return 1;
    double outage = greater(workload->rr_sim.outage, CONTACT_WAITS * project->outage.mean);
    double lean = greater(2 * IDLE_LEAD, lesser(outage, workload->buffer_min));
    return greater(project_is_lean(workload, project) ? lean : workload->buffer_max,
                   until_next_request);
}

static double idle_for(const struct project_resource *rsc)
{
    return greater(rsc->rr_result.idle, rsc->gap);
}

/* The FLOPs that would bring a project up to `level` FLOPs for each unit of its resource share. */
static double flops_below(const struct workload *workload, const struct project_sched *project,
                          double level)
{
    return greater(level * project->share - work_credited(workload, project), 0);
}

/* The fraction of a shortfall that this project gets if it is divided by water-filling: the
 * projects that have had least for their share are topped up until they are equal. If two have
 * equal shares and one is 2 hours behind, a shortfall of 10 hours divides as 6 and 4. The common
 * level is found by bisection. */
static double water_fill_part(const struct workload *workload, const struct project_sched *project,
                              int resource, double seconds)
{
    double flops = seconds * workload->resources[resource].availability *
                   weight_of_instance(workload, resource);
    if (project->share <= 0 || flops <= 0)
        return 1;
    double low = work_credited(workload, project) / project->share;
    double high = low + flops / project->share;
    for (int step = 0; step < LEVEL_STEPS; step++) {
        double level = (low + high) / 2, poured = 0;
        for (size_t i = 0; i < workload->project_count; i++) {
            const struct project_sched *other = workload->projects[i];
            if (other == project ||
                (project_is_source(other, resource) && !other->rsc[resource].why))
                poured += flops_below(workload, other, level);
        }
        *(poured > flops ? &high : &low) = level;
    }
    return flops_below(workload, project, high) / flops;
}

/* The seconds of the shortfall to ask this project for: its water-filling fraction, but not so
 * little that many small requests follow. So it is at least each of these: the project's share of
 * the whole buffer; half the shortfall, unless its share earns less in one REC half-life; and
 * enough to outlast a network outage. With infinite lookahead it is the whole shortfall. A project
 * that gets too much has a lower priority afterwards, which evens it out. */
static double fair_seconds(const struct workload *workload, const struct project_sched *project,
                           int resource)
{
    const struct project_resource *rsc = &project->rsc[resource];
    double shortfall = rsc->rr_result.shortfall;
    if (project_is_lean(workload, project))
        return shortfall;
    double portion = greater(rsc->due * project_buffer(workload, project),
                             lesser(shortfall / 2, rsc->due * workload->rec_half_life));
    if (workload->lookahead == LOOKAHEAD_INFINITE)
        portion = shortfall;
    portion = greater(portion, workload->resources[resource].count * CONTACT_WAITS *
                                   deadline_link_wait(workload));
    return lesser(shortfall, greater(portion, shortfall * water_fill_part(workload, project,
                                                                          resource, shortfall)));
}

/* The server chooses the apps, so the request is cut until the jobs that it is likely to bring for
 * each restricted app would still start within the buffer. */
static void fit_restricted_apps(const struct workload *workload,
                                const struct project_sched *project, int resource,
                                struct work_request *request)
{
    double buffer = project_buffer(workload, project);
    double steering = room_steering_delay(workload, project, resource);
    request->steers = steering > 0;
    request->delay = greater(request->delay, steering);
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        if (queue->resource == resource && queue_is_restricted(workload, queue) &&
            !queue_is_dormant(queue) && !(request->steers && room_is_stocked(workload, queue))) {
            double instances = queue_concurrency(workload, queue) * queue_width(queue) /
                               queue_supplied_part(queue);
            request->seconds =
                lesser(request->seconds, instances * (buffer - queue_backlog(workload, queue)));
            request->instances = lesser(request->instances, instances);
        }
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
    double buffer = project_buffer(workload, project);
    struct work_request request = {
        .seconds = greater(fair_seconds(workload, project, resource),
                           rsc->gap * lesser(buffer, workload->buffer_min)),
        .instances = greater(idle_for(rsc), project_is_lean(workload, project)
                                                ? rsc->opening
                                                : lesser(rsc->due - rsc->queued, rsc->opening)),
        .delay = idle_for(rsc) > 0 ? 0 : workload->rr_sim.busy[resource],
    };
    /* A project with no room is asked only so that no instance idles. It is still asked for up to
     * an hour's work, or every job would need a request of its own. */
    double least = rsc->due * lesser(workload->buffer_min, HOUR);
    request.seconds = lesser(request.seconds, greater(rsc_room(rsc), least));
    /* Until its deadlines are known, a long buffer could be filled with jobs that expire in it. */
    if (isinf(rsc->window))
        request.seconds = lesser(request.seconds, workload->resources[resource].count * DAY);
    fit_restricted_apps(workload, project, resource, &request);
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
    return (struct work_request){
        .seconds = 1,
        .instances = ceil(idle_for(rsc) * rsc->due / workload->resources[resource].count),
        .delay = workload->rr_sim.busy[resource],
    };
}
