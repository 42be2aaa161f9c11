#include "client/policy/picker.h"

#include <math.h>

#include "client/policy/priority.h"

/* Holding the whole host counts like this part of all recent credit. */
#define LOAD_AS_CREDIT (1.0 / 24)
#define LATE_PENALTY 1e4 /* puts a job that is bound to be late below any backup project's */

/* Moves the cursor to the first job of the lane's rank from `link` on, or else of a later rank. */
static void seek(struct lane *lane, const struct link *link)
{
    static const enum job_queue queues[] = { QUEUE_STARTED, QUEUE_STARTED, QUEUE_READY,
                                             QUEUE_COMING };
    for (;; link = lane->queues[queues[++lane->rank]].head) {
        for (; link; link = link->next) {
            lane->cursor = OWNER(link, struct job, link);
            if (lane->rank >= RANK_READY || lane->cursor->running == (lane->rank == RANK_RUNNING))
                return;
        }
        lane->cursor = NULL;
        if (lane->rank < RANK_RUNNING || lane->rank >= RANK_COMING)
            return;
    }
}

void picker_skip(struct lane *lane)
{
    seek(lane, lane->cursor->link.next);
}

struct picker picker_begin(struct workload *workload, enum rank last_rank)
{
    double credit = 0, shares = 0, host_weight = weight_of_host(workload);
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        credit += supplier->jobs ? supplier->rec : 0;
        shares += supplier->jobs ? supplier->share : 0;
    }
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->recent = credit > 0 ? supplier->rec / credit : 0;
        supplier->share_part = shares > 0 ? supplier->share / shares : 1;
        supplier->quota.used = 0;
        LIST_EACH (lane, &supplier->lanes, struct lane, link) {
            lane->load = LOAD_AS_CREDIT * weight_of_lane(workload, lane) / host_weight;
            lane->quota->used = 0;
            supplier->supplies[lane->resource].load = 0;
            lane->passed = 0;
            lane->rank = RANK_RUNNING;
            lane->cursor = NULL;
            if (!lane->background && lane_is_usable(workload, lane))
                seek(lane, lane->queues[QUEUE_STARTED].head);
        }
    }
    return (struct picker){ workload, last_rank, .round = 1 };
}

static bool goes_before(const struct lane *a, const struct lane *b)
{
    if (a->cursor->late != b->cursor->late)
        return b->cursor->late;
    return a->rank != b->rank ? a->rank < b->rank : a->cursor->order < b->cursor->order;
}

static struct job *first_of(const struct picker *picker, const struct supplier *supplier,
                            int resource, bool unchosen)
{
    const struct lane *first = NULL;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (lane->resource != resource || lane->passed == picker->round)
            continue;
        while (unchosen && lane->cursor && lane->cursor->chosen)
            picker_skip(lane);
        if (lane->cursor && lane->rank <= (int)picker->last_rank &&
            (!first || goes_before(lane, first)))
            first = lane;
    }
    return first ? first->cursor : NULL;
}

struct job *picker_peek(struct picker *picker, int resource, bool unchosen)
{
    struct job *best = NULL;
    double highest = -INFINITY;
    for (size_t i = 0; i < picker->workload->supplier_count; i++) {
        const struct supplier *supplier = picker->workload->suppliers[i];
        if (!supplier->jobs)
            continue;
        double priority =
            priority_of(supplier->recent + supplier->supplies[resource].load, supplier->share_part);
        struct job *job =
            priority > highest ? first_of(picker, supplier, resource, unchosen) : NULL;
        if (job && job->late && job->queue != QUEUE_STARTED)
            priority -= LATE_PENALTY;
        if (job && priority > highest) {
            best = job;
            highest = priority;
        }
    }
    return best;
}

void picker_pass(const struct picker *picker, struct lane *lane)
{
    lane->passed = picker->round;
}

void picker_next_round(struct picker *picker)
{
    picker->round++;
}

void picker_charge(struct picker *picker, const struct job *job, int jobs)
{
    const struct lane *lane = job->lane;
    picker->memory += jobs * job->memory;
    lane->quota->used += jobs;
    lane->supplier->quota.used += jobs;
    if (!lane->background)
        lane->supplier->supplies[lane->resource].load += jobs * lane->load;
}

static double quota_left(const struct quota *quota)
{
    return quota->most ? (double)(quota->most - quota->used) : INFINITY;
}

enum wait_reason picker_obstacle(const struct picker *picker, const struct lane *lane,
                                 double memory)
{
    if (quota_left(lane->quota) <= 0)
        return WAIT_APP_LIMIT;
    if (quota_left(&lane->supplier->quota) <= 0)
        return WAIT_PROJECT_LIMIT;
    return picker->memory + memory > picker->workload->memory + 1 ? WAIT_MEMORY : WAIT_TURN;
}

static bool is_empty(const struct lane *lane)
{
    return !lane->queues[QUEUE_STARTED].count && !lane->queues[QUEUE_READY].count &&
           !lane->queues[QUEUE_COMING].count;
}

/* Only a new job can correct what past ones showed of a lane's memory, so there is room for one. */
double picker_headroom(const struct picker *picker, const struct lane *lane)
{
    double room = lesser(quota_left(lane->quota), quota_left(&lane->supplier->quota));
    if (lane->memory > 0)
        room = lesser(room,
                      greater(floor((picker->workload->memory + 1 - picker->memory) / lane->memory),
                              is_empty(lane)));
    return greater(room, 0);
}
