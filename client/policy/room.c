/* How much more work a project has room for. It may hold what it can finish on time at the rate
 * that it has earned. No app may hold more than it can start within the buffer, and all of it must
 * fit on the disk. */
#include "client/policy/parts.h"

#define SHORT_JOB 0.75  /* an app's jobs are assumed to be from 3/4 to 4/3 of their usual size */
#define WINDOW_USED 0.8 /* with a fuller window, jobs would always be on the verge of urgent */
#define LEAD_PART 0.6   /* of the latency: work that waits for longer is likely to be late */

/* Whether the project is known to send jobs of this queue. */
static bool is_supplied(const struct workload *workload, const struct version_queue *queue,
                        int resource)
{
    return queue_competes(workload, queue, resource) && queue->learnt.latency > 0 &&
           !queue_is_dormant(queue);
}

/* The seconds within which a job that arrives now should be planned to start. */
static double start_window(const struct workload *workload, const struct version_queue *queue)
{
    return deadline_budget(workload, queue, queue->learnt.latency) -
           estimate_typical(workload, queue) * estimate_caution(queue);
}

/* Whether its jobs outlast their deadlines, or need the CPUs that feed the GPUs. */
static bool is_hopeless(const struct workload *workload, const struct version_queue *queue)
{
    double cpus = workload->resources[CPU].count - workload->rr_sim.feeders;
    return estimate_typical(workload, queue) > queue->learnt.latency ||
           (queue->resource == CPU && workload->cpus_limited && queue->cpus > cpus + SLACK);
}

void room_review(const struct workload *workload, struct project_sched *project, int resource)
{
    struct project_resource *rsc = &project->rsc[resource];
    double reach = 0, jobs = 0; /* in one instance-second of the usual mix */
    rsc->window = INFINITY;
    rsc->lead = workload->link_cover;
    rsc->width = 1;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!is_supplied(workload, queue, resource))
            continue;
        double length = estimate_typical(workload, queue), part = queue_supplied_part(queue);
        reach += queue_concurrency(workload, queue) * queue_width(queue);
        jobs += part / (length * queue_width(queue));
        rsc->width = lesser(rsc->width, queue_width(queue));
        if (is_hopeless(workload, queue))
            continue;
        rsc->window = lesser(rsc->window, (start_window(workload, queue) + length) / part);
        rsc->lead = lesser(rsc->lead, LEAD_PART * queue->learnt.latency - length);
    }
    rsc->hopeless = reach > 0 && isinf(rsc->window);
    rsc->length = reach > 0 ? 1 / jobs : 0;
    rsc->reach = lesser(reach > 0 ? reach : INFINITY, workload->resources[resource].count);
}

double room_on_time(const struct project_resource *rsc)
{
    return (rsc->earned > 0 ? WINDOW_USED * rsc->earned * rsc->window : 0) - rsc->work;
}

/* The largest estimated_delay at which a server would still send a job of this size. */
static double server_slack(const struct version_queue *queue, double part_of_usual)
{
    return queue->learnt.latency - part_of_usual * queue->learnt.typical / queue->flops;
}

static bool is_stocked(const struct workload *workload, const struct version_queue *queue,
                       double buffer)
{
    return queue_is_restricted(workload, queue) && queue_backlog(workload, queue) > buffer / 2;
}

/* A request cannot name the apps that it wants. This is an estimated_delay at which the server's
 * deadline check refuses the stocked apps and still passes another, or 0 if there is none. */
static double steering_delay(const struct workload *workload, const struct project_sched *project,
                             int resource, double buffer)
{
    double refused = 0, admitted = 0;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!is_supplied(workload, queue, resource))
            continue;
        if (is_stocked(workload, queue, buffer))
            refused = greater(refused, server_slack(queue, SHORT_JOB));
        else
            admitted = greater(admitted, server_slack(queue, 1 / SHORT_JOB));
    }
    return admitted > refused && project->rsc[resource].backoff_interval <= 0 ? refused : 0;
}

static void cut(struct work_request *request, double seconds, double instances)
{
    request->seconds = lesser(request->seconds, seconds);
    request->instances = lesser(request->instances, instances);
}

/* A gap that only one app's jobs fit is asked for again and again, and each reply may bring jobs of
 * the others too. That must end long before those could be late. */
static bool piles_up(const struct workload *workload, const struct version_queue *queue,
                     double buffer)
{
    return queue->sched->rsc[queue->resource].gap > 0 &&
           queue_backlog(workload, queue) > greater(start_window(workload, queue) / 2, 2 * buffer);
}

/* The server chooses the apps, so the request is cut until the jobs that it is likely to bring for
 * each restricted app would still start within the buffer. */
static void fit_apps(const struct workload *workload, const struct project_sched *project,
                     int resource, struct work_request *request)
{
    double buffer = buffer_high_mark(workload, project, resource);
    request->delay = steering_delay(workload, project, resource, buffer);
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!is_supplied(workload, queue, resource) ||
            !(queue_is_restricted(workload, queue) || piles_up(workload, queue, buffer)))
            continue;
        double backlog = queue_backlog(workload, queue);
        double instances =
            queue_concurrency(workload, queue) * queue_width(queue) / queue_supplied_part(queue);
        double horizon = lesser(buffer, greater(start_window(workload, queue), 0));
        /* Steering has evidently not worked if the backlog has grown to twice the buffer. */
        if (request->delay <= 0 || !is_stocked(workload, queue, buffer) ||
            backlog > 2 * buffer + queue->longest)
            cut(request, instances * (horizon - backlog), instances);
    }
}

/* How many more of the project's jobs may be put on the disk. Buffers leave the reserve free, so
 * that no project's queue can keep another's jobs from an idle device. A project that has no job
 * is tried in any case, since its next may be smaller than its last. */
static double jobs_for_disk(const struct workload *workload, const struct project_sched *project,
                            const struct project_resource *rsc)
{
    double idle = rsc->rr_result.saturated <= IDLE_LEAD ? greater(rsc->gap, 1) : rsc->gap;
    double bytes = greater(project->job_bytes, 1);
    double for_idle = lesser(ceil(idle / rsc->width), floor(workload->disk_free / bytes));
    return greater(floor((workload->disk_free - workload->disk_reserve) / bytes),
                   greater(for_idle, idle > 0 && !project->jobs));
}

enum fetch_reason room_trim(const struct workload *workload, const struct project_sched *project,
                            int resource, struct work_request *request)
{
    const struct project_resource *rsc = &project->rsc[resource];
    double jobs = jobs_for_disk(workload, project, rsc);
    fit_apps(workload, project, resource, request);
    if (request->seconds < 0)
        return FETCH_APP_FULL;
    if (rsc->length > 0)
        cut(request, (jobs - 0.5) * rsc->length, jobs * rsc->width);
    return jobs < 1 ? FETCH_DISK_FULL : FETCH_ALLOWED;
}
