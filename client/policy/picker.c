#include "client/policy/picker.h"

#include <math.h>

#include "client/policy/priority.h"

/* Holding the whole host counts like this part of all recent credit. */
#define LOAD_AS_CREDIT (1.0 / 24)

static struct job *first_from(const struct picker *picker, const struct lane *lane, unsigned queue)
{
    for (; queue <= picker->last_queue; queue++)
        if (lane->queues[queue].head)
            return LIST_FIRST(&lane->queues[queue], struct job, link);
    return NULL;
}

struct picker picker_begin(struct workload *workload, enum job_queue last_queue)
{
    struct picker picker = { workload, last_queue, .host_weight = weight_of_host(workload) };
    double credit = 0;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        credit += supplier->jobs ? supplier->rec : 0;
        picker.shares += supplier->jobs ? supplier->share : 0;
    }
    picker.only_backups = picker.shares <= 0;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->recent = credit > 0 ? supplier->rec / credit : 0;
        supplier->load = 0;
        LIST_EACH (lane, &supplier->lanes, struct lane, link)
            lane->cursor = lane->background || !lane_is_usable(workload, lane)
                               ? NULL
                               : first_from(&picker, lane, QUEUE_STARTED);
    }
    return picker;
}

static bool goes_before(const struct job *a, const struct job *b)
{
    return a->queue != b->queue ? a->queue < b->queue : a->order < b->order;
}

static struct job *first_of(const struct supplier *supplier, int resource)
{
    struct job *first = NULL;
    LIST_EACH (lane, &supplier->lanes, struct lane, link)
        if (lane->resource == resource && lane->cursor &&
            (!first || goes_before(lane->cursor, first)))
            first = lane->cursor;
    return first;
}

struct job *picker_next(struct picker *picker, int resource)
{
    struct job *best = NULL;
    double highest = -INFINITY;
    for (size_t i = 0; i < picker->workload->supplier_count; i++) {
        const struct supplier *supplier = picker->workload->suppliers[i];
        double priority = priority_of(supplier->recent + supplier->load,
                                      picker->only_backups ? 1 : supplier->share / picker->shares);
        struct job *job = priority > highest ? first_of(supplier, resource) : NULL;
        if (job) {
            best = job;
            highest = priority;
        }
    }
    if (best) {
        struct job *next = LIST_NEXT(best, struct job, link);
        best->lane->cursor = next ? next : first_from(picker, best->lane, best->queue + 1U);
    }
    return best;
}

void picker_close(struct lane *lane)
{
    lane->cursor = NULL;
}

void picker_charge(struct picker *picker, const struct job *job, double jobs)
{
    job->lane->supplier->load +=
        jobs * LOAD_AS_CREDIT * weight_of_lane(picker->workload, job->lane) / picker->host_weight;
}
