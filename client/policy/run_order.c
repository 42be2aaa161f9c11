#include "client/policy/run_order.h"

#include <math.h>

#include "client/policy/picker.h"

struct planner {
    struct run_plan *plan;
    struct workload *workload;
    struct picker picker;
    double cpus, feeder_cpus; /* of CPU jobs, and of GPU jobs */
    double memory;
    double load[RESOURCES_MAX][DEVICES_MAX];
    uint64_t occupied[RESOURCES_MAX]; /* by the jobs that run now */
};

const char *wait_reason_text(enum wait_reason reason)
{
    static const char *const texts[] = {
        [WAIT_TURN] = N_("other tasks go first"),
        [WAIT_SUSPENDED] = N_("computing is suspended"),
        [WAIT_NO_DEVICE] = N_("the GPU that it needs is missing"),
        [WAIT_CPUS] = N_("it needs more CPUs than are free"),
        [WAIT_MEMORY] = N_("it needs more memory than is free"),
    };
    return texts[reason];
}

enum wait_reason run_wait_reason(const struct workload *workload, const struct job *job)
{
    const struct lane *lane = job->lane;
    if (!lane_is_usable(workload, lane))
        return lane->cpus > workload->resources[CPU].count ? WAIT_CPUS : WAIT_NO_DEVICE;
    return workload->resources[lane->resource].suspended ? WAIT_SUSPENDED : job->why;
}

/* The CPUs left for CPU jobs. Unless the user set a limit, the fraction of a CPU that feeds a GPU
 * does not keep a whole one idle. */
static double free_cpus(const struct planner *planner)
{
    double feeders = planner->feeder_cpus;
    return planner->workload->resources[CPU].count - planner->cpus -
           (planner->workload->cpus_limited ? feeders : floor(feeders + SLACK));
}

static bool cpus_fit(const struct planner *planner, const struct lane *lane)
{
    bool limited = planner->workload->cpus_limited;
    if (lane->cpus <= free_cpus(planner) + SLACK)
        return true;
    /* A GPU never waits for a CPU, and a job wider than the host runs alone. */
    return !limited && (lane->resource != CPU || planner->cpus <= 0);
}

static bool has_room(const struct planner *planner, int resource)
{
    const struct resource *kind = &planner->workload->resources[resource];
    if (kind->suspended)
        return false;
    if (resource == CPU)
        return free_cpus(planner) > SLACK;
    for (int device = 0; device < kind->count; device++)
        if (planner->load[resource][device] < 1 - SLACK)
            return true;
    return false;
}

/* Higher is better: where it already runs, then a GPU that is partly taken, so that whole ones
 * stay free, then one that displaces nobody. */
static int appeal(const struct planner *planner, const struct job *job, int device)
{
    int resource = job->lane->resource;
    return 4 * (job->running && job->devices & device_bit(device)) +
           2 * (planner->load[resource][device] > 0) +
           !(planner->occupied[resource] & device_bit(device));
}

static uint64_t find_devices(const struct planner *planner, const struct job *job)
{
    const struct lane *lane = job->lane;
    double each = fmin(lane->gpus, 1);
    uint64_t found = 0;
    for (int needed = (int)ceil(lane->gpus - SLACK); needed > 0; needed--) {
        int best = -1;
        for (int device = 0; device < planner->workload->resources[lane->resource].count; device++)
            if (lane->devices & ~found & device_bit(device) &&
                planner->load[lane->resource][device] + each <= 1 + SLACK &&
                (best < 0 || appeal(planner, job, device) > appeal(planner, job, best)))
                best = device;
        if (best < 0)
            return 0;
        found |= device_bit(best);
    }
    return found;
}

static void choose(struct planner *planner, struct job *job, uint64_t devices)
{
    struct run_plan *plan = planner->plan;
    const struct lane *lane = job->lane;
    if (plan->count == plan->capacity) {
        plan->capacity = 2 * plan->capacity + 16;
        plan->jobs = xrealloc(plan->jobs, plan->capacity * sizeof *plan->jobs);
    }
    plan->jobs[plan->count++] = job;
    job->chosen = true;
    job->assigned = devices;
    planner->memory += job->memory;
    if (lane->background)
        return;
    *(lane->resource == CPU ? &planner->cpus : &planner->feeder_cpus) += lane->cpus;
    for (int device = 0; devices; device++, devices >>= 1)
        if (devices & 1)
            planner->load[lane->resource][device] += fmin(lane->gpus, 1);
    picker_charge(&planner->picker, job, 1);
}

static bool try_job(struct planner *planner, struct job *job)
{
    const struct lane *lane = job->lane;
    if (job->chosen)
        return true;
    uint64_t devices = lane->resource == CPU ? 0 : find_devices(planner, job);
    job->why = WAIT_TURN;
    if (lane->resource != CPU && !devices)
        return false;
    if (!lane->background && !cpus_fit(planner, lane))
        job->why = WAIT_CPUS;
    else if (planner->memory + job->memory > planner->workload->memory)
        job->why = WAIT_MEMORY;
    else
        choose(planner, job, devices);
    return job->chosen;
}

static void take_urgent(struct planner *planner, int resource)
{
    LIST_EACH (job, &planner->workload->forecast.resources[resource].urgent, struct job,
               urgent_link) {
        if (!has_room(planner, resource))
            break;
        if (job->queue != QUEUE_COMING)
            try_job(planner, job);
    }
}

static void take_from_lanes(struct planner *planner, int resource,
                            void (*take)(struct planner *, struct lane *))
{
    const struct workload *workload = planner->workload;
    if (workload->resources[resource].suspended)
        return;
    for (size_t i = 0; i < workload->supplier_count; i++)
        LIST_EACH (lane, &workload->suppliers[i]->lanes, struct lane, link)
            if (lane->resource == resource && lane_is_usable(workload, lane))
                take(planner, lane);
}

static void take_background(struct planner *planner, struct lane *lane)
{
    for (unsigned queue = QUEUE_STARTED; lane->background && queue <= QUEUE_READY; queue++)
        LIST_EACH (job, &lane->queues[queue], struct job, link)
            try_job(planner, job);
}

/* Stopping a job between checkpoints would lose work, so it keeps its place for its whole slice. */
static void take_mid_slice(struct planner *planner, struct lane *lane)
{
    LIST_EACH (job, &lane->queues[QUEUE_STARTED], struct job, link)
        if (job->running && !job->slice_over)
            try_job(planner, job);
}

static void take_by_priority(struct planner *planner, int resource)
{
    /* Memory differs from job to job; the other needs are the whole lane's. */
    enum { TOO_BIG_MOST = 256 };
    int too_big = 0;
    struct job *job = NULL;
    while (has_room(planner, resource) && (job = picker_next(&planner->picker, resource)))
        if (!try_job(planner, job) && (job->why != WAIT_MEMORY || ++too_big > TOO_BIG_MOST))
            picker_close(job->lane);
}

static void clear_choices(struct planner *planner)
{
    const struct workload *workload = planner->workload;
    for (size_t i = 0; i < workload->supplier_count; i++)
        LIST_EACH (lane, &workload->suppliers[i]->lanes, struct lane, link)
            LIST_EACH (job, &lane->queues[QUEUE_STARTED], struct job, link) {
                job->chosen = false;
                job->why = WAIT_TURN;
                if (job->running)
                    planner->occupied[lane->resource] |= job->devices;
            }
}

void run_plan_make(struct run_plan *plan, struct workload *workload)
{
    struct planner planner = { plan, workload, .picker = picker_begin(workload, QUEUE_READY) };
    plan->count = 0;
    plan->idle = 0;
    clear_choices(&planner);
    for (int r = workload->resource_count - 1; r >= CPU; r--) {
        take_from_lanes(&planner, r, take_background);
        take_urgent(&planner, r);
    }
    for (int r = workload->resource_count - 1; r >= CPU; r--) {
        take_from_lanes(&planner, r, take_mid_slice);
        take_by_priority(&planner, r);
        plan->idle |= (unsigned)has_room(&planner, r) << r;
    }
    /* Only started jobs keep the mark, so that the next plan need not search the queue for it. */
    for (size_t i = 0; i < plan->count; i++)
        plan->jobs[i]->chosen = plan->jobs[i]->queue == QUEUE_STARTED;
}

void run_plan_free(struct run_plan *plan)
{
    free(plan->jobs);
    *plan = (struct run_plan){ 0 };
}
