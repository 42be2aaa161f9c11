/* How many jobs of an app version the host can run at once, and how much of its project's work they
 * make up. */
#include "client/policy/parts.h"

#define RARE_PART 0.05  /* even a rare app is assumed to make up this much of the next reply */
#define NEARLY_ALL 0.97 /* three jobs of 0.33 fill a GPU */

bool queue_is_usable(const struct workload *workload, const struct version_queue *queue)
{
    if (workload->cpus_limited && queue->cpus > workload->resources[CPU].count + SLACK)
        return false;
    return queue->resource == CPU ||
           __builtin_popcountll(queue->devices) >= ceil(queue->gpus - SLACK);
}

bool queue_competes(const struct workload *workload, const struct version_queue *queue,
                    int resource)
{
    return queue->resource == resource && !queue->background && queue_is_usable(workload, queue);
}

static double within(const struct quota *quota, double jobs)
{
    return quota->most ? lesser(jobs, quota->most) : jobs;
}

double queue_capacity(const struct workload *workload, const struct version_queue *queue)
{
    bool on_cpus = queue->resource == CPU;
    int instances = on_cpus ? workload->resources[CPU].count : __builtin_popcountll(queue->devices);
    double jobs = !on_cpus && queue->gpus < 1 ? instances * floor(1 / queue->gpus + SLACK)
                                              : floor(instances / queue_width(queue) + SLACK);
    if (workload->cpus_limited && queue->cpus > 0)
        jobs = lesser(jobs, floor(workload->resources[CPU].count / queue->cpus + SLACK));
    if (queue->learnt.memory > 0)
        jobs = lesser(jobs, floor(workload->memory / queue->learnt.memory));
    return greater(queue->exclusive && on_cpus ? within(queue->quota, jobs) : jobs, 1);
}

double queue_concurrency(const struct workload *workload, const struct version_queue *queue)
{
    return within(queue->quota, within(&queue->sched->quota, queue_capacity(workload, queue)));
}

bool queue_is_restricted(const struct workload *workload, const struct version_queue *queue)
{
    const struct resource *resource = &workload->resources[queue->resource];
    double instances =
        resource->count -
        __builtin_popcountll(all_devices(resource) & queue->sched->rsc[queue->resource].excluded);
    double jobs = within(&queue->sched->quota, instances / queue_width(queue));
    return !queue->background && queue_is_usable(workload, queue) &&
           queue_concurrency(workload, queue) < NEARLY_ALL * jobs;
}

double queue_backlog(const struct workload *workload, const struct version_queue *queue)
{
    return greater(queue->work / (queue_concurrency(workload, queue) * queue_width(queue)) -
                       queue->longest,
                   0);
}

static double part_supplied(const struct version_queue *queue)
{
    double all = 0;
    LIST_EACH (other, &queue->sched->queues, struct version_queue, link)
        all += other->resource == queue->resource ? other->learnt.supplied : 0;
    return all > 0 ? queue->learnt.supplied / all : 1;
}

double queue_supplied_part(const struct version_queue *queue)
{
    return greater(part_supplied(queue), RARE_PART);
}

bool queue_is_dormant(const struct version_queue *queue)
{
    return queue->work <= 0 && part_supplied(queue) < RARE_PART / 5;
}
