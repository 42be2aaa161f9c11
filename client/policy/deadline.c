#include "client/policy/deadline.h"

#include <math.h>

#include "client/policy/cards.h"
#include "client/policy/estimate.h"

#define CONTACT_PART 0.33  /* of a job's whole time at most: no margin outlasts every outage */
#define RESERVE_PART 0.125 /* of a job's whole time, for what has never happened yet */

struct claim {
    struct job *job;
    double deadline, seconds; /* of wall time, by a cautious estimate */
    double ahead, slack; /* the wait for the claims before it, and what it could bear beyond that */
};

struct claims {
    struct claim *items;
    size_t count;
};

/* One long absence, such as a holiday, must not rule for weeks. */
static double capped(const struct workload *workload, double wait)
{
    return lesser(wait, greater(DAY, workload->buffer_min) / 2);
}

double deadline_contact_wait(const struct workload *workload, const struct supplier *supplier)
{
    return capped(workload, workload->offline_wait + supplier->outage.mean);
}

double deadline_link_wait(const struct workload *workload)
{
    return greater(workload->offline_wait - workload->resources[CPU].wait, 0);
}

/* Computing that takes x on average takes x +- sqrt(2 x wait) on a host that comes and goes. This
 * leaves room for two such deviations, and then for two waits to report. */
double deadline_budget(const struct workload *workload, const struct lane *lane, double seconds)
{
    double wait = capped(workload, workload->resources[lane->resource].wait);
    double left =
        seconds -
        lesser(2 * deadline_contact_wait(workload, lane->supplier), CONTACT_PART * lane->latency) -
        lesser(workload->buffer_min, RESERVE_PART * lane->latency);
    if (wait <= 0 || left <= 0)
        return left;
    double root = sqrt(2 * wait + left) - sqrt(2 * wait);
    return root * root;
}

static bool is_due_before(const struct job *a, const struct job *b)
{
    if (a->deadline != b->deadline)
        return a->deadline < b->deadline;
    if ((a->queue == QUEUE_STARTED) != (b->queue == QUEUE_STARTED))
        return a->queue == QUEUE_STARTED;
    return a->order < b->order;
}

bool deadline_goes_before(const struct job *a, const struct job *b)
{
    return a->critical != b->critical ? a->critical : is_due_before(a, b);
}

static int by_deadline(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    if (a->deadline != b->deadline)
        return a->deadline < b->deadline ? -1 : 1;
    return is_due_before(a->job, b->job) ? -1 : a->job != b->job;
}

/* A started job gets the benefit of the doubt that the host stays on. */
static void mark_late(struct lane *lane, enum job_queue queue, double availability, double now)
{
    struct list *list = &lane->queues[queue];
    size_t count = list->count;
    LIST_EACH (job, list, struct job, link) {
        if (!count--)
            break;
        double left = estimate_hopeful(job, now) / (queue == QUEUE_STARTED ? 1 : availability);
        job->late = now + left > job->deadline;
        lane->has_late |= job->late;
        if (job->late && queue != QUEUE_STARTED) {
            list_remove(list, &job->link);
            list_append(list, &job->link);
        }
    }
}

static bool competes(const struct workload *workload, const struct lane *lane, int resource)
{
    return lane->resource == resource && !lane->background && lane_is_usable(workload, lane);
}

/* Only a job that is due before the queue and a new buffer are surely done can be in danger. */
static struct claims list_claims(const struct workload *workload, int resource, double now)
{
    struct claims claims = { 0 };
    double availability = workload->resources[resource].availability, horizon = 0;
    EACH_LANE (lane, workload)
        if (lane->resource == resource)
            horizon = greater(horizon, (lane->drained + lane->longest) * estimate_caution(lane));
    horizon = 2 * horizon + workload->buffer_max + workload->forecast.life;
    EACH_LANE (lane, workload) {
        if (!competes(workload, lane, resource) ||
            deadline_budget(workload, lane, lane->first_deadline - now) > horizon)
            continue;
        for (size_t q = 0; q < COUNT(lane->queues); q++)
            LIST_EACH (job, &lane->queues[q], struct job, link)
                if (!job->late)
                    *ARRAY_ADD(claims.items, claims.count) =
                        (struct claim){ job, job->deadline,
                                        .seconds = estimate_cautious(job, now) / availability };
    }
    if (claims.count)
        qsort(claims.items, claims.count, sizeof *claims.items, by_deadline);
    return claims;
}

/* Adds a job to a line in which `concurrency` such jobs run at once. If the jobs before it leave it
 * no slack, all of them are urgent. */
static void line_up(struct line *line, const struct claim *claim, double concurrency, double slack)
{
    line->places += 1 / concurrency;
    if (line->places > 1 + SLACK && line->seconds > slack)
        line->urgent_until = claim->deadline;
    line->seconds += claim->seconds / concurrency;
}

static void list_urgent(struct workload *workload, const struct claims *claims, int resource,
                        const struct line *all)
{
    struct line busy = { 0 };
    for (int critical = 1; critical >= 0; critical--)
        for (size_t i = 0; i < claims->count; i++) {
            struct job *job = claims->items[i].job;
            struct lane *lane = job->lane;
            double until = greater(lane->line.urgent_until, lane->supplier->line.urgent_until);
            if (job->critical != critical ||
                (!critical && job->deadline > greater(until, all->urgent_until)))
                continue;
            list_append(&lane->urgent, &job->urgent_link);
            if (critical)
                line_up(&busy, &claims->items[i],
                        workload->resources[resource].count / lane_width(lane), INFINITY);
        }
    workload->forecast.busy[resource] = busy.places >= 1 - SLACK ? busy.seconds : 0;
}

/* Finds where each lane's next new job would stand in the line. */
static void place_new_jobs(struct workload *workload, struct claims *claims, int resource,
                           double length, double now)
{
    for (size_t i = claims->count - 1; i-- > 0;)
        claims->items[i].slack = lesser(claims->items[i].slack, claims->items[i + 1].slack);
    EACH_LANE (lane, workload) {
        if (lane->resource != resource)
            continue;
        size_t low = 0, high = claims->count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (claims->items[middle].deadline <= now + lane->latency)
                low = middle + 1;
            else
                high = middle;
        }
        lane->ahead = low < claims->count ? claims->items[low].ahead : length;
        lane->spare = low < claims->count ? claims->items[low].slack : INFINITY;
    }
}

/* Shares rule for as long as running the earliest deadlines first would still meet them all, on the
 * whole resource and within each limit. A job that has no slack of its own is critical. */
static void find_urgent(struct workload *workload, int resource, double now)
{
    struct claims claims = list_claims(workload, resource, now);
    struct line all = { 0 };
    if (!claims.count)
        return;
    EACH_LANE (lane, workload) {
        lane->line = lane->supplier->line = all;
        lane->capacity = lane_capacity(workload, lane) * cards_mean_speed(workload, lane);
    }
    for (struct claim *claim = claims.items; claim < claims.items + claims.count; claim++) {
        struct lane *lane = claim->job->lane;
        struct supplier *supplier = lane->supplier;
        double slack = deadline_budget(workload, lane, claim->deadline - now) - claim->seconds -
                       workload->forecast.life;
        claim->job->critical = slack < 0;
        claim->ahead = all.seconds;
        line_up(&all, claim, lane->capacity, slack);
        /* A long job need not wait in line: it gets an instance of its own once it is critical. */
        claim->slack = claim->job->critical ? INFINITY : slack + claim->seconds - all.seconds;
        if (lane->quota->most)
            line_up(&lane->line, claim, lane->quota->most, slack);
        if (supplier->quota.most)
            line_up(&supplier->line, claim, supplier->quota.most, slack);
    }
    list_urgent(workload, &claims, resource, &all);
    place_new_jobs(workload, &claims, resource, all.seconds, now);
    free(claims.items);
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
            mark_late(lane, queue, workload->resources[lane->resource].availability, now);
    }
    for (int r = 0; r < workload->resource_count && !workload->round_robin_only; r++)
        find_urgent(workload, r, now);
}
