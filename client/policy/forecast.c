#include "client/policy/forecast.h"

#include <math.h>

#include "client/policy/estimate.h"
#include "client/policy/picker.h"
#include "client/policy/priority.h"

enum { FINISHED_PART = 32 };
#define LONGEST_LIFE (HOUR / 4)

struct simulation {
    struct workload *workload;
    struct picker picker;
    double now, time; /* `time` counts from `now` */
    double used[RESOURCES_MAX];
    double late_work[RESOURCES_MAX]; /* instance-seconds */
    struct heap running;
};

static double wall_time_left(const struct simulation *sim, const struct job *job)
{
    return estimate_remaining(job, sim->now) /
           sim->workload->resources[job->lane->resource].availability;
}

static void occupy(struct simulation *sim, const struct job *job, double jobs)
{
    const struct lane *lane = job->lane;
    if (lane->resource == CPU || !sim->workload->resources[lane->resource].suspended)
        sim->used[CPU] += jobs * lane->cpus;
    sim->used[lane->resource] += jobs * lane->gpus;
    picker_charge(&sim->picker, job, jobs);
}

static void begin_job(struct simulation *sim, struct job *job)
{
    const struct lane *lane = job->lane;
    double left = wall_time_left(sim, job);
    occupy(sim, job, 1);
    heap_set(&sim->running, &job->finish, sim->time + left);
    sim->workload->forecast.jobs++;
    lane->supplier->supplies[lane->resource].queued += lane_width(lane);
    lane->supplier->queued_fpops += left * weight_of_lane(sim->workload, lane);
}

/* GPUs go first, because their jobs take CPU time too. The last job may overshoot. */
static void fill(struct simulation *sim)
{
    for (int r = sim->workload->resource_count - 1; r >= CPU; r--) {
        struct job *job = NULL;
        while (sim->used[r] < sim->workload->resources[r].count - SLACK &&
               (job = picker_next(&sim->picker, r)))
            begin_job(sim, job);
    }
}

static double idle_instances(const struct simulation *sim, int resource)
{
    double idle = sim->workload->resources[resource].count - sim->used[resource];
    return idle > SLACK ? idle : 0;
}

static void advance(struct simulation *sim, double until)
{
    double horizon = sim->workload->buffer_max;
    for (int r = 0; r < sim->workload->resource_count; r++) {
        struct outlook *outlook = &sim->workload->forecast.resources[r];
        double idle = idle_instances(sim, r);
        if (idle > 0)
            outlook->shortfall += idle * (fmin(until, horizon) - fmin(sim->time, horizon));
        else if (isfinite(until) && sim->workload->resources[r].count && outlook->idle <= 0)
            outlook->saturated = until;
    }
    sim->time = until;
}

static void end_job(struct simulation *sim, const struct job *job)
{
    const struct lane *lane = job->lane;
    occupy(sim, job, -1);
    if (sim->now + sim->time > job->deadline - sim->workload->buffer_min) {
        lane->supplier->supplies[lane->resource].misses++;
        sim->late_work[lane->resource] += wall_time_left(sim, job) * lane_width(lane);
    }
}

struct job_set {
    struct job **jobs;
    size_t count;
};

static int by_deadline(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    if (a->deadline != b->deadline)
        return a->deadline < b->deadline ? -1 : 1;
    if ((a->queue == QUEUE_STARTED) != (b->queue == QUEUE_STARTED))
        return a->queue == QUEUE_STARTED ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* A project with k late jobs offers its k earliest deadlines, since running those first is what
 * makes room for the rest. */
static void add_urgent(struct job_set *set, const struct workload *workload,
                       const struct supplier *supplier, int resource)
{
    size_t start = set->count, misses = (size_t)supplier->supplies[resource].misses;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (lane->resource != resource || lane->background || !lane_is_usable(workload, lane))
            continue;
        for (size_t q = 0; q < COUNT(lane->queues); q++)
            LIST_EACH (job, &lane->queues[q], struct job, link)
                *ARRAY_ADD(set->jobs, set->count) = job;
    }
    if (set->count > start + misses) {
        qsort(set->jobs + start, set->count - start, sizeof *set->jobs, by_deadline);
        set->count = start + misses;
    }
}

static void list_urgent(struct workload *workload, int resource)
{
    struct job_set set = { 0 };
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (workload->suppliers[i]->supplies[resource].misses)
            add_urgent(&set, workload, workload->suppliers[i], resource);
    if (set.count)
        qsort(set.jobs, set.count, sizeof *set.jobs, by_deadline);
    for (size_t i = 0; i < set.count; i++)
        list_append(&workload->forecast.resources[resource].urgent, &set.jobs[i]->urgent_link);
    free(set.jobs);
}

static void reset(struct workload *workload, double now)
{
    for (int r = 0; r < workload->resource_count; r++) {
        struct list *urgent = &workload->forecast.resources[r].urgent;
        while (urgent->head)
            list_remove(urgent, urgent->head);
    }
    workload->forecast = (struct forecast){ .at = now };
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->queued_fpops = 0;
        for (int r = 0; r < workload->resource_count; r++) {
            supplier->supplies[r].queued = 0;
            supplier->supplies[r].misses = 0;
        }
    }
}

void forecast_make(struct workload *workload, double now)
{
    reset(workload, now);
    struct simulation sim = { workload, picker_begin(workload, QUEUE_COMING), .now = now };
    fill(&sim);
    for (int r = 0; r < workload->resource_count; r++)
        workload->forecast.resources[r].idle = idle_instances(&sim, r);
    for (struct heap_node *node; (node = heap_pop(&sim.running, INFINITY));) {
        advance(&sim, node->key);
        end_job(&sim, OWNER(node, struct job, finish));
        fill(&sim);
    }
    advance(&sim, INFINITY);
    heap_free(&sim.running);

    for (int r = 0; r < workload->resource_count; r++) {
        struct outlook *outlook = &workload->forecast.resources[r];
        int count = workload->resources[r].count;
        list_urgent(workload, r);
        if (count && outlook->urgent.count >= (size_t)count)
            outlook->busy = sim.late_work[r] / count;
    }
}

double forecast_expiry(const struct workload *workload)
{
    const struct forecast *forecast = &workload->forecast;
    if (forecast->outdated || forecast->finished > forecast->jobs / FINISHED_PART)
        return -INFINITY;
    return forecast->jobs ? forecast->at + LONGEST_LIFE : INFINITY;
}

double forecast_saturated(const struct workload *workload, int resource, double now)
{
    const struct forecast *forecast = &workload->forecast;
    return fmax(forecast->resources[resource].saturated - (now - forecast->at), 0);
}
