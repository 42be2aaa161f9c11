/* Deadlines: how much of the time before one can be relied on, which jobs must run ahead of their
 * turn to meet theirs, and which will be late anyway. */
#include "client/policy/parts.h"

/* The margins before a deadline, as fractions of the job's latency. */
#define CONTACT_PART 0.33  /* at most, for outages of the network or the server */
#define RESERVE_PART 0.125 /* for trouble that the host has not seen before */

/* A further margin for a job that has work to lose, in expected waits. */
#define STARTED_WAITS 1.5

/* A server's estimate may be this many times too high. */
#define OVERESTIMATE_MOST 4

/* A job in the earliest-deadline-first (EDF) order of its resource. */
struct edf_job {
    struct job *job;
    double seconds; /* the wall time that it needs, by a cautious estimate */
};

struct edf_order {
    struct edf_job *items;
    size_t count;
};

/* Caps an expected wait, so that one long absence such as a holiday does not make jobs urgent for
 * weeks afterwards. */
static double capped(const struct workload *workload, double wait)
{
    return lesser(wait, greater(DAY, workload->buffer_min) / 2);
}

double deadline_contact_wait(const struct workload *workload, const struct project_sched *project)
{
    return capped(workload, workload->offline_wait + project->outage.mean);
}

/* Two margins come off first: twice the expected wait to reach the server, and a reserve.
 *
 * The rest allows for a host that is often off or suspended. If a job takes x seconds of wall time
 * on average, and the expected wait for the host to resume is w, then its real time has a standard
 * deviation of sqrt(2 w x). The result is the x for which x plus two standard deviations equals the
 * time left. With w of 1 hour and 24 hours left, that is 13.6 hours. */
double deadline_budget(const struct workload *workload, const struct version_queue *queue,
                       double seconds)
{
    double wait = capped(workload, workload->resources[queue->resource].wait);
    double left = seconds -
                  lesser(2 * deadline_contact_wait(workload, queue->sched),
                         CONTACT_PART * queue->learnt.latency) -
                  RESERVE_PART * queue->learnt.latency;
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
    const struct edf_job *a = left, *b = right;
    return is_due_before(a->job, b->job) ? -1 : a->job != b->job;
}

/* Marks the jobs that would miss their deadlines even if they ran from now on, and moves the
 * unstarted ones to the end of the list. For a started job the host is assumed to stay on. */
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

/* Only running a job can correct a server's estimate. So if no job of the queue has run, and the
 * estimate makes all of them late, the likeliest to be on time gets the benefit of the doubt. */
static void spare_untried(struct version_queue *queue, double availability, double now)
{
    struct list *ready = &queue->jobs[JOB_READY];
    struct job *best = NULL;
    double most = 0;
    if (queue->learnt.samples || queue->jobs[JOB_STARTED].count)
        return;
    LIST_EACH (job, ready, struct job, link) {
        if (!job->late)
            return;
        double part_in_time = (job->deadline - now) / estimate_remaining(job, now);
        if (part_in_time > most) {
            best = job;
            most = part_in_time;
        }
    }
    if (best && most * availability * OVERESTIMATE_MOST >= 1) {
        best->late = false;
        list_remove(ready, &best->link);
        list_insert_before(ready, ready->head, &best->link);
    }
}

/* Lists the resource's jobs in EDF order. A queue is left out if even its first deadline is later
 * than the time needed for all the queued work and a new buffer, since it is in no danger. */
static struct edf_order list_edf_jobs(const struct workload *workload, int resource, double now)
{
    struct edf_order order = { 0 };
    double availability = workload->resources[resource].availability, horizon = 0;
    EACH_QUEUE (queue, workload)
        if (queue->resource == resource)
            horizon = greater(horizon, (queue->drained + queue->longest) * estimate_caution(queue));
    horizon = 2 * horizon + workload->buffer_max + workload->rr_sim.life;
    EACH_QUEUE (queue, workload) {
        if (!queue_competes(workload, queue, resource) ||
            deadline_budget(workload, queue, queue->first_deadline - now) > horizon)
            continue;
        for (size_t q = 0; q < COUNT(queue->jobs); q++)
            LIST_EACH (job, &queue->jobs[q], struct job, link)
                if (!job->late)
                    *ARRAY_ADD(order.items, order.count) =
                        (struct edf_job){ job, estimate_cautious(job, now) / availability };
    }
    if (order.count)
        qsort(order.items, order.count, sizeof *order.items, by_deadline);
    return order;
}

/* Adds a job to an EDF schedule in which `concurrency` such jobs run at once. If it would have to
 * wait for longer than its slack, it and all the jobs that are due before it are urgent. */
static void edf_add(struct edf_schedule *edf, const struct edf_job *entry, double concurrency,
                    double slack)
{
    edf->places += 1 / concurrency;
    if (edf->places > 1 + SLACK && edf->seconds > slack)
        edf->urgent_until = entry->job->deadline;
    edf->seconds += entry->seconds / concurrency;
}

/* Fills each queue's urgent list, critical jobs first. */
static void list_urgent(const struct edf_order *order, const struct edf_schedule *all)
{
    for (int critical = 1; critical >= 0; critical--)
        for (size_t i = 0; i < order->count; i++) {
            struct job *job = order->items[i].job;
            struct version_queue *queue = job->queue;
            double until =
                greater(queue->scratch.edf.urgent_until, queue->sched->scratch.edf.urgent_until);
            if (job->critical == critical &&
                (critical || job->deadline <= greater(until, all->urgent_until)))
                list_append(&queue->urgent, &job->urgent_link);
        }
}

/* Resource shares decide what runs for as long as a later switch to EDF would still meet every
 * deadline. That is checked for the whole resource, and for each app and project that has a
 * max_concurrent limit. */
static void find_urgent(struct workload *workload, int resource, double now)
{
    struct edf_order order = list_edf_jobs(workload, resource, now);
    struct edf_schedule all = { 0 };
    if (!order.count)
        return;
    EACH_QUEUE (queue, workload) {
        queue->scratch.edf = queue->sched->scratch.edf = all;
        queue->scratch.capacity =
            queue_capacity(workload, queue) * cards_mean_speed(workload, queue);
    }
    for (struct edf_job *entry = order.items; entry < order.items + order.count; entry++) {
        struct version_queue *queue = entry->job->queue;
        struct project_sched *project = queue->sched;
        double slack = deadline_budget(workload, queue, entry->job->deadline - now) -
                       entry->seconds - workload->rr_sim.life;
        if (entry->job->state == JOB_STARTED)
            slack -= STARTED_WAITS * (capped(workload, workload->resources[resource].wait) +
                                      deadline_contact_wait(workload, project));
        entry->job->critical = slack < 0;
        edf_add(&all, entry, queue->scratch.capacity, slack);
        if (queue->quota->most)
            edf_add(&queue->scratch.edf, entry, queue->quota->most, slack);
        if (project->quota.most)
            edf_add(&project->scratch.edf, entry, project->quota.most, slack);
    }
    list_urgent(&order, &all);
    free(order.items);
}

void deadlines_review(struct workload *workload, double now)
{
    EACH_QUEUE (queue, workload) {
        while (queue->urgent.head)
            list_remove(&queue->urgent, queue->urgent.head);
        if (!queue->has_late && now + queue->longest < queue->first_deadline)
            continue;
        double availability = workload->resources[queue->resource].availability;
        queue->has_late = false;
        for (enum job_state state = 0; state < JOB_HIDDEN; state++)
            mark_late(queue, state, availability, now);
        spare_untried(queue, availability, now);
    }
    for (int r = 0; r < workload->resource_count && !workload->round_robin_only; r++)
        find_urgent(workload, r, now);
}
