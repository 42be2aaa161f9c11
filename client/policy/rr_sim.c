/* The round-robin simulation: runs the queued jobs to their ends in simulated time, in the order
 * that the picker gives, and records when and for how long instances are idle. */
#include "client/policy/parts.h"

/* A simulation stays valid for 1/FINISHED_PART of the time that it covers, within these bounds. */
#define LIFE_SHORTEST (HOUR / 4)
#define LIFE_LONGEST HOUR
#define PAUSE_A_JOB 1e-4 /* seconds, which is some hundred times what simulating a job takes */

enum { FINISHED_PART = 32, LONG_QUEUE = 1000 };

/* A job while it runs in the simulation. */
struct sim_job {
    struct heap_node finish;
    const struct job *job;
    uint64_t devices;
};

struct simulation {
    struct workload *workload;
    struct picker picker;
    double now, time; /* `time` counts from `now` */
    double used[RESOURCES_MAX];
    double loads[RESOURCES_MAX][DEVICES_MAX];
    struct heap running;
};

static void occupy(struct simulation *sim, const struct sim_job *simulated, int jobs)
{
    const struct version_queue *queue = simulated->job->queue;
    if (queue->resource == CPU || !sim->workload->resources[queue->resource].suspended)
        sim->used[CPU] += jobs * queue->cpus;
    if (queue->resource != CPU)
        sim->used[queue->resource] += jobs * cards_width(sim->workload, queue, simulated->devices);
    cards_add_load(sim->workload, queue, simulated->devices, jobs, sim->loads[queue->resource]);
    picker_charge(&sim->picker, simulated->job, jobs);
}

/* The least loaded GPUs that the job may use, or none if all are full. Unlike the run plan, this
 * lets a job overfill a GPU: the simulation measures how long the work lasts, and a remainder that
 * no job fits must not count as a shortfall for the whole buffer. */
static uint64_t find_devices(const struct simulation *sim, const struct job *job)
{
    const struct version_queue *queue = job->queue;
    const double *loads = sim->loads[queue->resource];
    if (job->running && job->devices && !(job->devices & ~queue->devices))
        return job->devices;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1)
        if (loads[__builtin_ctzll(rest)] < 1 - SLACK)
            return cards_choose(queue, queue->devices, loads);
    return 0;
}

static void begin_job(struct simulation *sim, const struct job *job, uint64_t devices)
{
    struct workload *workload = sim->workload;
    struct version_queue *queue = job->queue;
    struct project_sched *project = queue->sched;
    struct sim_job *simulated = NEW(struct sim_job);
    *simulated = (struct sim_job){ .job = job, .devices = devices };
    double width = cards_width(workload, queue, devices);
    double left = estimate_remaining(job, sim->now) * estimate_speed(job); /* on the best card */
    double end = sim->time + left / cards_speed(workload, queue, devices) /
                                 workload->resources[queue->resource].availability;
    occupy(sim, simulated, 1);
    heap_set(&sim->running, &simulated->finish, end);
    workload->rr_sim.jobs++;
    queue->drained = sim->time;
    queue->longest = greater(queue->longest, end - sim->time);

    /* Other projects' jobs may not go first after all, so only the project's own count here. */
    double wait = project->rsc[queue->resource].work / workload->resources[queue->resource].count;
    project->next_finish =
        lesser(project->next_finish, sim->now + lesser(end, end - sim->time + wait));
    queue->work += (end - sim->time) * width;
    project->rsc[queue->resource].work += (end - sim->time) * width;
    project->rsc[queue->resource].queued += width;
    project->queued_fpops += left * weight_of_queue(workload, queue);
    workload->rr_sim.feeders += sim->time <= 0 && queue->resource != CPU ? queue->cpus : 0;
}

static void try_job(struct simulation *sim, const struct job *job)
{
    struct version_queue *queue = job->queue;
    uint64_t devices = queue->resource == CPU ? 0 : find_devices(sim, job);
    queue->first_deadline = lesser(queue->first_deadline, job->deadline);
    if (job->memory > sim->workload->memory) {
        picker_skip(queue);
    } else if (picker_obstacle(&sim->picker, queue, job->memory) ||
               (queue->resource != CPU && !devices)) {
        picker_pass(&sim->picker, queue);
    } else {
        picker_skip(queue);
        begin_job(sim, job, devices);
    }
}

/* Starts jobs until every resource is full. GPUs go first, because their jobs take CPU time too.
 * The last job may overfill a resource; it is the run plan that finds instances which no job
 * fits. */
static void fill(struct simulation *sim)
{
    sim->picker.round++;
    for (int r = sim->workload->resource_count - 1; r >= CPU; r--) {
        const struct job *job = NULL;
        while (sim->used[r] < sim->workload->resources[r].count - SLACK &&
               (job = picker_peek(&sim->picker, r, false)))
            try_job(sim, job);
    }
}

/* Adds idle instances to the shortfall of each project whose new jobs could use them. */
static void offer_vacancy(const struct simulation *sim, const struct vacancy *vacancy, double until)
{
    const struct workload *workload = sim->workload;
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        struct project_resource *rsc = &project->rsc[vacancy->resource];
        struct rr_result *rr_result = &rsc->rr_result;
        double horizon = lesser(buffer_high_mark(workload, project, vacancy->resource),
                                batch_end_horizon(workload, project, vacancy->resource, sim->now));
        if (sim->time >= horizon && rr_result->saturated <= sim->time)
            continue;
        double room = vacancy_for(&sim->picker, project, vacancy);
        if (room <= 0)
            continue;
        rr_result->shortfall += room * greater(lesser(until, horizon) - sim->time, 0);
        rr_result->saturated = lesser(rr_result->saturated, sim->time);
        if (sim->time <= 0)
            rr_result->idle = room;
        if (sim->time < horizon)
            rsc->opening = greater(rsc->opening, room);
    }
}

static void advance(struct simulation *sim, double until)
{
    struct workload *workload = sim->workload;
    for (int r = 0; r < workload->resource_count && until > sim->time; r++) {
        struct rr_result *rr_result = &workload->rr_sim.resources[r];
        double idle = workload->resources[r].count - sim->used[r];
        if (idle > SLACK) {
            rr_result->shortfall +=
                idle * greater(lesser(until, workload->buffer_max) - sim->time, 0);
            if (sim->time <= 0)
                rr_result->idle = idle;
            offer_vacancy(sim, &(struct vacancy){ r, idle, sim->loads[r], false, NULL }, until);
        } else if (isfinite(until) && workload->resources[r].count && rr_result->idle <= 0) {
            rr_result->saturated = until;
        }
    }
    sim->time = until;
}

static void reset(struct workload *workload, double now)
{
    workload->rr_sim = (struct rr_sim){ .at = now };
    buffer_review(workload, now);
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        project->queued_fpops = 0;
        project->next_finish = INFINITY;
        for (int r = 0; r < workload->resource_count; r++) {
            struct project_resource *rsc = &project->rsc[r];
            rsc->rr_result = (struct rr_result){ .saturated = INFINITY };
            rsc->queued = rsc->opening = rsc->work = 0;
        }
        LIST_EACH (queue, &project->queues, struct version_queue, link) {
            queue->drained = queue->longest = queue->work = 0;
            /* The simulation will not see its jobs, so any of them may be late. */
            queue->first_deadline =
                queue->background || !queue_is_usable(workload, queue) ? 0 : INFINITY;
        }
    }
}

void rr_sim_run(struct workload *workload, double now)
{
    reset(workload, now);
    struct simulation sim = { workload, picker_begin(workload, RANK_RUNNING), .now = now };
    fill(&sim);
    sim.picker.last_rank = RANK_DOWNLOADING;
    fill(&sim);
    for (struct heap_node *node; (node = heap_pop(&sim.running, INFINITY)); fill(&sim)) {
        struct sim_job *simulated = OWNER(node, struct sim_job, finish);
        advance(&sim, node->key);
        occupy(&sim, simulated, -1);
        free(simulated);
    }
    workload->rr_sim.life = lesser(greater(sim.time / FINISHED_PART, LIFE_SHORTEST), LIFE_LONGEST);
    advance(&sim, INFINITY);
    heap_free(&sim.running);
    deadlines_review(workload, now);
    for (size_t i = 0; i < workload->project_count; i++)
        for (int r = 0; r < workload->resource_count; r++)
            room_review(workload, workload->projects[i], r);
}

/* Finished jobs outdate a simulation only once they are a fixed fraction of those in it, which
 * keeps its cost per job constant. Other changes outdate it at once, except that with a long queue
 * those that come in quick succession share one run. */
double rr_sim_expiry(const struct workload *workload)
{
    const struct rr_sim *rr_sim = &workload->rr_sim;
    if (rr_sim->finished > rr_sim->jobs / FINISHED_PART ||
        (rr_sim->outdated && rr_sim->jobs < LONG_QUEUE))
        return -INFINITY;
    if (rr_sim->outdated)
        return rr_sim->at + PAUSE_A_JOB * (double)rr_sim->jobs;
    return rr_sim->jobs ? rr_sim->at + rr_sim->life : INFINITY;
}

double rr_sim_need(const struct workload *workload, const struct project_resource *rsc, double now)
{
    return rsc->gap > 0 ? 0 : greater(rsc->rr_result.saturated - (now - workload->rr_sim.at), 0);
}
