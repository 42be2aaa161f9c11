#include "client/policy/forecast.h"

#include <math.h>

#include "client/policy/cards.h"
#include "client/policy/closing.h"
#include "client/policy/deadline.h"
#include "client/policy/estimate.h"
#include "client/policy/priority.h"
#include "client/policy/room.h"
#include "client/policy/vacancy.h"

#define LIFE_SHORTEST (HOUR / 4)
#define LIFE_LONGEST HOUR
#define PAUSE_A_JOB 1e-4 /* some hundred times what simulating it takes */

enum { FINISHED_PART = 32, LONG_QUEUE = 1000 };

/* A job while it runs in the simulation. */
struct run {
    struct heap_node finish;
    const struct job *job;
    uint64_t devices;
    struct run *next_spare;
};

struct simulation {
    struct workload *workload;
    struct picker picker;
    double now, time; /* `time` counts from `now` */
    double used[RESOURCES_MAX];
    double loads[RESOURCES_MAX][DEVICES_MAX];
    struct heap running;
    struct run *spare;
};

bool supplier_is_lean(const struct workload *workload, const struct supplier *supplier)
{
    return workload->fetch_minimal_work || supplier->stalled_jobs ||
           share_of(workload, supplier) <= 0;
}

double supplier_buffer(const struct workload *workload, const struct supplier *supplier)
{
    double until_next_request =
        supplier->request_delay > 0 ? supplier->request_delay + IDLE_LEAD : 0;
    if (workload->fetch_minimal_work)
        return 1;
    double outage = greater(workload->forecast.outage, CONTACT_WAITS * supplier->outage.mean);
    double lean = greater(2 * IDLE_LEAD, lesser(outage, workload->buffer_min));
    return greater(supplier_is_lean(workload, supplier) ? lean : workload->buffer_max,
                   until_next_request);
}

static void occupy(struct simulation *sim, const struct run *run, int jobs)
{
    const struct lane *lane = run->job->lane;
    if (lane->resource == CPU || !sim->workload->resources[lane->resource].suspended)
        sim->used[CPU] += jobs * lane->cpus;
    if (lane->resource != CPU)
        sim->used[lane->resource] += jobs * cards_width(sim->workload, lane, run->devices);
    for (uint64_t devices = run->devices; devices; devices &= devices - 1)
        sim->loads[lane->resource][__builtin_ctzll(devices)] +=
            jobs * card_load(sim->workload, lane, __builtin_ctzll(devices));
    picker_charge(&sim->picker, run->job, jobs);
}

/* The least loaded GPUs that the job may use, or none if even the first of them is full. */
static uint64_t find_devices(const struct simulation *sim, const struct job *job)
{
    const struct lane *lane = job->lane;
    const double *loads = sim->loads[lane->resource];
    uint64_t found = 0;
    if (job->running && job->devices && !(job->devices & ~lane->devices))
        return job->devices;
    for (int needed = (int)ceil(lane->gpus - SLACK); needed > 0; needed--) {
        int best = -1;
        for (uint64_t rest = lane->devices & ~found; rest; rest &= rest - 1)
            if (best < 0 || loads[__builtin_ctzll(rest)] < loads[best])
                best = __builtin_ctzll(rest);
        if (best < 0 || (!found && loads[best] >= 1 - SLACK))
            return 0;
        found |= device_bit(best);
    }
    return found;
}

static void begin_job(struct simulation *sim, const struct job *job, uint64_t devices)
{
    struct workload *workload = sim->workload;
    struct lane *lane = job->lane;
    struct supplier *supplier = lane->supplier;
    struct run *run = sim->spare ? sim->spare : NEW(struct run);
    sim->spare = run->next_spare;
    *run = (struct run){ .job = job, .devices = devices };
    double width = cards_width(workload, lane, devices);
    double left = estimate_remaining(job, sim->now) * estimate_speed(job); /* on the best card */
    double end = sim->time + left / cards_speed(workload, lane, devices) /
                                 workload->resources[lane->resource].availability;
    occupy(sim, run, 1);
    heap_set(&sim->running, &run->finish, end);
    workload->forecast.jobs++;
    lane->drained = sim->time;
    lane->longest = greater(lane->longest, end - sim->time);

    lane->work += (end - sim->time) * width;
    supplier->supplies[lane->resource].work += (end - sim->time) * width;
    supplier->supplies[lane->resource].queued += width;
    supplier->queued_fpops += left * weight_of_lane(workload, lane);
    supplier->next_finish = lesser(supplier->next_finish, sim->now + end);
}

static void try_job(struct simulation *sim, const struct job *job)
{
    struct lane *lane = job->lane;
    uint64_t devices = lane->resource == CPU ? 0 : find_devices(sim, job);
    lane->first_deadline = lesser(lane->first_deadline, job->deadline);
    if (job->memory > sim->workload->memory) {
        picker_skip(lane);
    } else if (picker_obstacle(&sim->picker, lane, job->memory) ||
               (lane->resource != CPU && !devices)) {
        picker_pass(&sim->picker, lane);
    } else {
        picker_skip(lane);
        begin_job(sim, job, devices);
    }
}

/* GPUs go first, because their jobs take CPU time too. The last job may overshoot: what no job
 * fits is the run plan's to find. */
static void fill(struct simulation *sim)
{
    picker_next_round(&sim->picker);
    for (int r = sim->workload->resource_count - 1; r >= CPU; r--) {
        const struct job *job = NULL;
        while (sim->used[r] < sim->workload->resources[r].count - SLACK &&
               (job = picker_peek(&sim->picker, r, false)))
            try_job(sim, job);
    }
}

static double idle_seconds(double from, double until, double horizon)
{
    return lesser(until, horizon) - lesser(from, horizon);
}

static void offer_vacancy(const struct simulation *sim, const struct vacancy *vacancy, double until)
{
    const struct workload *workload = sim->workload;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        struct supply *supply = &supplier->supplies[vacancy->resource];
        struct outlook *outlook = &supply->outlook;
        double horizon = lesser(supplier_buffer(workload, supplier),
                                closing_horizon(workload, supplier, vacancy->resource, sim->now));
        if (sim->time >= horizon && outlook->saturated <= sim->time)
            continue;
        double room = vacancy_for(&sim->picker, supplier, vacancy);
        if (room <= 0)
            continue;
        outlook->shortfall += room * idle_seconds(sim->time, until, horizon);
        outlook->saturated = lesser(outlook->saturated, sim->time);
        if (sim->time <= 0)
            outlook->idle = room;
        if (sim->time < horizon)
            supply->opening = greater(supply->opening, room);
    }
}

static void advance(struct simulation *sim, double until)
{
    struct workload *workload = sim->workload;
    for (int r = 0; r < workload->resource_count && until > sim->time; r++) {
        struct outlook *outlook = &workload->forecast.resources[r];
        double idle = workload->resources[r].count - sim->used[r];
        if (idle > SLACK) {
            outlook->shortfall += idle * idle_seconds(sim->time, until, workload->buffer_max);
            if (sim->time <= 0)
                outlook->idle = idle;
            offer_vacancy(sim, &(struct vacancy){ r, idle, sim->loads[r], false }, until);
        } else if (isfinite(until) && workload->resources[r].count && outlook->idle <= 0) {
            outlook->saturated = until;
        }
    }
    sim->time = until;
}

static double outage_left(const struct workload *workload, double now)
{
    double left = INFINITY;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        if (supplier->share > 0 && !supplier->suspended && !supplier->no_new_work)
            left = lesser(left, supplier->contact_failing ? supplier->contact_after - now : 0);
    }
    return isfinite(left) ? left : 0;
}

static void reset(struct workload *workload, double now)
{
    workload->forecast = (struct forecast){ .at = now, .outage = outage_left(workload, now) };
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->queued_fpops = supplier->next_fpops = 0;
        supplier->next_finish = INFINITY;
        for (int r = 0; r < workload->resource_count; r++) {
            struct supply *supply = &supplier->supplies[r];
            supply->outlook = (struct outlook){ .saturated = INFINITY };
            supply->queued = supply->opening = 0;
            supply->work = 0;
        }
        LIST_EACH (lane, &supplier->lanes, struct lane, link) {
            lane->drained = lane->longest = lane->work = lane->ahead = 0;
            lane->spare = INFINITY;
            supplier->next_fpops += estimate_typical(lane) * weight_of_lane(workload, lane) /
                                    (double)supplier->lanes.count;
            /* The simulation will not see its jobs, so any of them may be late. */
            lane->first_deadline =
                lane->background || !lane_is_usable(workload, lane) ? 0 : INFINITY;
        }
    }
}

void forecast_make(struct workload *workload, double now)
{
    reset(workload, now);
    struct simulation sim = { workload, picker_begin(workload, RANK_RUNNING), .now = now };
    fill(&sim);
    sim.picker.last_rank = RANK_COMING;
    fill(&sim);
    for (struct heap_node *node; (node = heap_pop(&sim.running, INFINITY)); fill(&sim)) {
        struct run *run = OWNER(node, struct run, finish);
        advance(&sim, node->key);
        occupy(&sim, run, -1);
        run->next_spare = sim.spare;
        sim.spare = run;
    }
    workload->forecast.life =
        lesser(greater(sim.time / FINISHED_PART, LIFE_SHORTEST), LIFE_LONGEST);
    advance(&sim, INFINITY);
    for (struct run *run; (run = sim.spare); free(run))
        sim.spare = run->next_spare;
    heap_free(&sim.running);
    deadlines_review(workload, now);
    room_review(workload);
}

double forecast_expiry(const struct workload *workload)
{
    const struct forecast *forecast = &workload->forecast;
    if (forecast->finished > forecast->jobs / FINISHED_PART ||
        (forecast->outdated && forecast->jobs < LONG_QUEUE))
        return -INFINITY;
    if (forecast->outdated)
        return forecast->at + PAUSE_A_JOB * (double)forecast->jobs;
    return forecast->jobs ? forecast->at + forecast->life : INFINITY;
}

static double aged(const struct workload *workload, const struct outlook *outlook, double now)
{
    return greater(outlook->saturated - (now - workload->forecast.at), 0);
}

double forecast_saturated(const struct workload *workload, int resource, double now)
{
    return aged(workload, &workload->forecast.resources[resource], now);
}

double forecast_need(const struct workload *workload, const struct supply *supply, double now)
{
    return supply->gap > 0 ? 0 : aged(workload, &supply->outlook, now);
}
