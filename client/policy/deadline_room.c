/* How much more work each project can be asked for without missing a deadline, or piling up jobs of
 * an app that can use only a few instances. */
#include <math.h>

#include "client/policy/parts.h"

#define SHORT_JOB 0.75  /* an app's jobs are assumed to be from 3/4 to 4/3 of their usual size */
#define WINDOW_USED 0.8 /* with a fuller window, jobs would always be on the verge of urgent */

/* Whether the project is known to send jobs of this queue. */
static bool is_supplied(const struct workload *workload, const struct version_queue *queue,
                        int resource)
{
    return queue_competes(workload, queue, resource) && queue->learnt.latency > 0 &&
           !queue_is_dormant(queue);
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
        /* A job that arrives now must start within `window` seconds. Two things limit the work that
         * can: the instances that this queue may use (`alone`), and the other jobs in the EDF
         * order, both those that go first and those that it would delay. */
        double window = deadline_budget(workload, queue, queue->learnt.latency) -
                        length * estimate_caution(queue);
        double alone =
            queue_concurrency(workload, queue) * queue_width(queue) * window - queue->work;
        /* That one more job causes the others. */
        double delay = length / queue_capacity(workload, queue);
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

double rsc_room(const struct project_resource *rsc)
{
    return lesser(rsc->room, WINDOW_USED * rsc->due * rsc->window - rsc->work);
}

/* The largest estimated_delay at which a server would still send a job of this size. */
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
        /* Steering has evidently not worked if the backlog has grown to twice the buffer. */
        bool unheeded = backlog > 2 * buffer + queue->longest;
        if (backlog > buffer && (unheeded || room_steering_delay(workload, project, resource) <= 0))
            return true;
    }
    return false;
}
