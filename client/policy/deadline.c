#include "client/policy/deadline.h"

#include <math.h>

#include "client/policy/policy.h"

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

double deadline_contact_wait(const struct workload *workload, const struct project_sched *project)
{
    return capped(workload, workload->offline_wait + project->outage.mean);
}

double deadline_link_wait(const struct workload *workload)
{
    return greater(workload->offline_wait - workload->resources[CPU].wait, 0);
}

/* Computing that takes x on average takes x +- sqrt(2 x wait) on a host that comes and goes. This
 * leaves room for two such deviations, and then for two waits to report. */
double deadline_budget(const struct workload *workload, const struct version_queue *queue,
                       double seconds)
{
    double wait = capped(workload, workload->resources[queue->resource].wait);
    double left = seconds -
                  lesser(2 * deadline_contact_wait(workload, queue->sched),
                         CONTACT_PART * queue->learnt.latency) -
                  lesser(workload->buffer_min, RESERVE_PART * queue->learnt.latency);
    if (wait <= 0 || left <= 0)
        return left;
    double root = sqrt(2 * wait + left) - sqrt(2 * wait);
    return root * root;
}

static bool is_due_before(const struct job *a, const struct job *b)
{
    if (a->deadline != b->deadline)
        return a->deadline < b->deadline;
    if ((a->state == JOB_STARTED) != (b->state == JOB_STARTED))
        return a->state == JOB_STARTED;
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
static void mark_late(struct version_queue *queue, enum job_state state, double availability,
                      double now)
{
    struct list *list = &queue->jobs[state];
    size_t count = list->count;
    LIST_EACH (job, list, struct job, link) {
        if (!count--)
            break;
        double left = estimate_hopeful(job, now) / (state == JOB_STARTED ? 1 : availability);
        job->late = now + left > job->deadline;
        queue->has_late |= job->late;
        if (job->late && state != JOB_STARTED) {
            list_remove(list, &job->link);
            list_append(list, &job->link);
        }
    }
}

static bool competes(const struct workload *workload, const struct version_queue *queue,
                     int resource)
{
    return queue->resource == resource && !queue->background && queue_is_usable(workload, queue);
}

/* Only a job that is due before the queue and a new buffer are surely done can be in danger. */
static struct claims list_claims(const struct workload *workload, int resource, double now)
{
    struct claims claims = { 0 };
    double availability = workload->resources[resource].availability, horizon = 0;
    EACH_QUEUE (queue, workload)
        if (queue->resource == resource)
            horizon = greater(horizon, (queue->drained + queue->longest) * estimate_caution(queue));
    horizon = 2 * horizon + workload->buffer_max + workload->rr_sim.life;
    EACH_QUEUE (queue, workload) {
        if (!competes(workload, queue, resource) ||
            deadline_budget(workload, queue, queue->first_deadline - now) > horizon)
            continue;
        for (size_t q = 0; q < COUNT(queue->jobs); q++)
            LIST_EACH (job, &queue->jobs[q], struct job, link)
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
            struct version_queue *queue = job->queue;
            double until =
                greater(queue->scratch.line.urgent_until, queue->sched->scratch.line.urgent_until);
            if (job->critical != critical ||
                (!critical && job->deadline > greater(until, all->urgent_until)))
                continue;
            list_append(&queue->urgent, &job->urgent_link);
            if (critical)
                line_up(&busy, &claims->items[i],
                        workload->resources[resource].count / queue_width(queue), INFINITY);
        }
    workload->rr_sim.busy[resource] = busy.places >= 1 - SLACK ? busy.seconds : 0;
}

/* Finds where each queue's next new job would stand in the line. */
static void place_new_jobs(struct workload *workload, struct claims *claims, int resource,
                           double length, double now)
{
    for (size_t i = claims->count - 1; i-- > 0;)
        claims->items[i].slack = lesser(claims->items[i].slack, claims->items[i + 1].slack);
    EACH_QUEUE (queue, workload) {
        if (queue->resource != resource)
            continue;
        size_t low = 0, high = claims->count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (claims->items[middle].deadline <= now + queue->learnt.latency)
                low = middle + 1;
            else
                high = middle;
        }
        queue->ahead = low < claims->count ? claims->items[low].ahead : length;
        queue->spare = low < claims->count ? claims->items[low].slack : INFINITY;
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
    EACH_QUEUE (queue, workload) {
        queue->scratch.line = queue->sched->scratch.line = all;
        queue->scratch.capacity =
            queue_capacity(workload, queue) * cards_mean_speed(workload, queue);
    }
    for (struct claim *claim = claims.items; claim < claims.items + claims.count; claim++) {
        struct version_queue *queue = claim->job->queue;
        struct project_sched *project = queue->sched;
        double slack = deadline_budget(workload, queue, claim->deadline - now) - claim->seconds -
                       workload->rr_sim.life;
        claim->job->critical = slack < 0;
        claim->ahead = all.seconds;
        line_up(&all, claim, queue->scratch.capacity, slack);
        /* A long job need not wait in line: it gets an instance of its own once it is critical. */
        claim->slack = claim->job->critical ? INFINITY : slack + claim->seconds - all.seconds;
        if (queue->quota->most)
            line_up(&queue->scratch.line, claim, queue->quota->most, slack);
        if (project->quota.most)
            line_up(&project->scratch.line, claim, project->quota.most, slack);
    }
    list_urgent(workload, &claims, resource, &all);
    place_new_jobs(workload, &claims, resource, all.seconds, now);
    free(claims.items);
}

void deadlines_review(struct workload *workload, double now)
{
    EACH_QUEUE (queue, workload) {
        while (queue->urgent.head)
            list_remove(&queue->urgent, queue->urgent.head);
        if (!queue->has_late && now + queue->longest < queue->first_deadline)
            continue;
        queue->has_late = false;
        for (enum job_state state = 0; state < JOB_HIDDEN; state++)
            mark_late(queue, state, workload->resources[queue->resource].availability, now);
    }
    for (int r = 0; r < workload->resource_count && !workload->round_robin_only; r++)
        find_urgent(workload, r, now);
}
