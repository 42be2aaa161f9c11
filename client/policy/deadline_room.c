#include "client/policy/deadline_room.h"

#include <math.h>

#include "client/policy/deadline.h"
#include "client/policy/policy.h"

#define SHORT_JOB 0.75 /* of an app's usual estimate */

/* Whether the project is known to send jobs of this queue. */
static bool is_supplied(const struct workload *workload, const struct version_queue *queue,
                        int resource)
{
    return queue->resource == resource && !queue->background && queue->learnt.latency > 0 &&
           queue_is_usable(workload, queue) && !queue_is_dormant(queue);
}

static void review_resource(const struct workload *workload, struct project_sched *project,
                            int resource)
{
    struct project_resource *rsc = &project->rsc[resource];
    size_t known = 0, hopeless = 0;
    rsc->window = rsc->room = INFINITY;
    rsc->fits_one = true;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!is_supplied(workload, queue, resource))
            continue;
        double length = estimate_typical(queue) / workload->resources[resource].availability;
        known++;
        if (length > queue->learnt.latency) {
            hopeless++;
            continue;
        }
        /* The time within which the last of its new jobs must start. */
        double window = deadline_budget(workload, queue, queue->learnt.latency) -
                        length * estimate_caution(queue);
        double alone =
            queue_concurrency(workload, queue) * queue_width(queue) * window - queue->work;
        double delay = length / queue_capacity(workload, queue); /* that one job causes */
        double room = lesser(alone, queue_capacity(workload, queue) * queue_width(queue) *
                                        lesser(window - queue->ahead, queue->spare - delay));
        rsc->fits_one &= queue->ahead + length <= queue->learnt.latency && delay <= queue->spare;
        double part = queue_supplied_part(queue);
        rsc->window = lesser(rsc->window, window / part);
        rsc->room = lesser(rsc->room, room / part / estimate_caution(queue));
    }
    rsc->hopeless = known && hopeless == known;
}

void room_review(struct workload *workload)
{
    for (size_t i = 0; i < workload->project_count; i++)
        for (int r = 0; r < workload->resource_count; r++)
            review_resource(workload, workload->projects[i], r);
}

/* A server sends a job if estimated_delay and its own estimate fit the latency. */
static double server_slack(const struct version_queue *queue, double part_of_usual)
{
    return queue->learnt.latency - part_of_usual * queue->learnt.typical / queue->flops;
}

bool room_is_stocked(const struct workload *workload, const struct version_queue *queue)
{
    return queue_is_restricted(workload, queue) &&
           queue_backlog(workload, queue) > project_buffer(workload, queue->sched) / 2;
}

double room_steering_delay(const struct workload *workload, const struct project_sched *project,
                           int resource)
{
    double refused = 0, admitted = 0;
    if (project->rsc[resource].backoff_interval > 0)
        return 0;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!is_supplied(workload, queue, resource))
            continue;
        if (room_is_stocked(workload, queue))
            refused = greater(refused, server_slack(queue, SHORT_JOB));
        else
            admitted = greater(admitted, server_slack(queue, 1 / SHORT_JOB));
    }
    return admitted > refused ? refused : 0;
}

bool room_is_blocked(const struct workload *workload, const struct project_sched *project,
                     int resource)
{
    double buffer = greater(project_buffer(workload, project), workload->buffer_max);
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        double backlog = queue->resource == resource ? queue_backlog(workload, queue) : 0;
        bool unheeded = backlog > 2 * buffer + queue->longest;
        if (backlog > buffer && (unheeded || room_steering_delay(workload, project, resource) <= 0))
            return true;
    }
    return false;
}
