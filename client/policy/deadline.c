#include "client/policy/deadline.h"

#include <math.h>

#include "client/policy/estimate.h"

#define OPTIMISM 0.9 /* a job is given up only if it is late even when this much is left */

struct job_set {
    struct job **jobs;
    size_t count;
};

bool deadline_goes_before(const struct job *a, const struct job *b)
{
    if (a->deadline != b->deadline)
        return a->deadline < b->deadline;
    if ((a->queue == QUEUE_STARTED) != (b->queue == QUEUE_STARTED))
        return a->queue == QUEUE_STARTED;
    return a->order < b->order;
}

static int by_deadline(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    return deadline_goes_before(a, b) ? -1 : a != b;
}

static void mark_late(struct lane *lane, enum job_queue queue, double now)
{
    struct list *list = &lane->queues[queue];
    size_t count = list->count;
    LIST_EACH (job, list, struct job, link) {
        if (!count--)
            break;
        job->late = now + OPTIMISM * estimate_remaining(job, now) > job->deadline;
        lane->has_late |= job->late;
        if (job->late && queue != QUEUE_STARTED) {
            list_remove(list, &job->link);
            list_append(list, &job->link);
        }
    }
}

/* A project with k misses offers its k earliest deadlines, since running those first is what makes
 * room for the rest. */
static void list_urgent(struct workload *workload, const struct supplier *supplier, int resource,
                        double now)
{
    struct job_set set = { 0 };
    size_t misses = (size_t)supplier->supplies[resource].misses;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (lane->resource != resource || lane->background || !lane_is_usable(workload, lane))
            continue;
        for (size_t q = 0; q < COUNT(lane->queues); q++)
            LIST_EACH (job, &lane->queues[q], struct job, link)
                *ARRAY_ADD(set.jobs, set.count) = job;
    }
    if (set.count)
        qsort(set.jobs, set.count, sizeof *set.jobs, by_deadline);
    for (size_t i = 0; i < set.count && i < misses; i++) {
        struct job *job = set.jobs[i];
        if (job->late)
            continue;
        list_append(&job->lane->urgent, &job->urgent_link);
        workload->forecast.busy[resource] += estimate_remaining(job, now) * lane_width(job->lane);
    }
    free(set.jobs);
}

void deadlines_review(struct workload *workload, double now)
{
    EACH_LANE (lane, workload) {
        while (lane->urgent.head)
            list_remove(&lane->urgent, lane->urgent.head);
        if (!lane->has_late && now + lane->longest < lane->first_deadline)
            continue;
        lane->has_late = false;
        for (enum job_queue queue = 0; queue < QUEUE_NONE; queue++)
            mark_late(lane, queue, now);
    }
    for (int r = 0; r < workload->resource_count && !workload->round_robin_only; r++) {
        const struct resource *resource = &workload->resources[r];
        double width = 0;
        for (size_t i = 0; i < workload->supplier_count; i++)
            if (workload->suppliers[i]->supplies[r].misses)
                list_urgent(workload, workload->suppliers[i], r, now);
        EACH_LANE (lane, workload)
            width += lane->resource == r ? (double)lane->urgent.count * lane_width(lane) : 0;
        workload->forecast.busy[r] *= width > 0 && width >= resource->count
                                          ? 1 / (resource->count * resource->availability)
                                          : 0;
    }
}
