#include "client/policy/work_request.h"

#include <math.h>

#include "client/policy/deadline.h"
#include "client/policy/deadline_room.h"
#include "client/policy/policy.h"

enum { LEVEL_STEPS = 40 };

static double idle_for(const struct project_resource *rsc)
{
    return greater(rsc->rr_result.idle, rsc->gap);
}

/* What brings a project up to `level` FLOPs for each unit of its share. */
static double lacking(const struct workload *workload, const struct project_sched *project,
                      double level)
{
    return greater(level * project->share - work_credited(workload, project), 0);
}

/* The shortfall is poured over the projects that could fill it, so that those who have had least
 * for their share end level. Returns this project's part. */
static double level_part(const struct workload *workload, const struct project_sched *project,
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
                poured += lacking(workload, other, level);
        }
        *(poured > flops ? &high : &low) = level;
    }
    return lacking(workload, project, high) / flops;
}

/* Its level part of the shortfall. Requests have a cost too, so it is no less than its share of the
 * whole buffer, than what lasts the link's usual outage, or than half, unless that is more than its
 * share earns in a half-life. With infinite lookahead it is all. Priority evens that out later. */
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
    return lesser(shortfall,
                  greater(portion, shortfall * level_part(workload, project, resource, shortfall)));
}

/* The server picks the apps, so a request must be small enough that what it brings of a restricted
 * app still fits that app's buffer. */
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

/* What the server counts for each second that its jobs will really take. */
static double server_seconds(const struct workload *workload, const struct project_sched *project,
                             int resource)
{
    double real = 0, estimated = 0;
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        if (queue->resource == resource) {
            estimated += queue->learnt.supplied;
            real += queue->learnt.supplied * estimate_correction(queue) /
                    cards_mean_speed(workload, queue);
        }
    return estimate_correction_sent(project) * (1 - workload->resources[resource].untold) *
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
    /* With no room it is asked only so as not to idle; a little more saves a request for each job.
     */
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
