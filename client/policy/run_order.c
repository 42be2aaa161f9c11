/* The run plan: which jobs run now, and on which GPUs. The jobs that the user favours take the
 * places that come free. Then urgent jobs go first, then jobs that are in the middle of a time
 * slice, and then the rest by resource share. */
#include "client/policy/parts.h"

/* For this long after it has been stopped, a queue displaces no other to fill a gap. */
#define SETTLING_TIME 60.0

/* Jobs of one queue differ in memory and downloads, so this many that cannot run may be skipped in
 * search of one that can. */
enum { SKIPS_MOST = 256 };

struct planner {
    struct run_plan *plan;
    struct workload *workload;
    struct picker picker;
    struct holdings holdings;
    double now;
    int skips;
    struct version_queue *claimant;    /* for which the CPUs are closed */
    bool starts_over;                  /* since it is to displace those that have them */
    struct version_queue *misfit;      /* whose job was too wide for the CPUs that stay idle */
    double pinned;                     /* the memory that unchosen jobs keep */
    double cpus, feeder_cpus;          /* of CPU jobs, and of GPU jobs */
    uint64_t contested[RESOURCES_MAX]; /* the GPUs of queues that cannot use every GPU */
    double loads[RESOURCES_MAX][DEVICES_MAX];
    double unplaced[RESOURCES_MAX][DEVICES_MAX]; /* the loads of running jobs not yet chosen */
};

enum wait_reason run_wait_reason(const struct workload *workload, const struct job *job)
{
    const struct version_queue *queue = job->queue;
    if (!queue_is_usable(workload, queue))
        return queue->cpus > workload->resources[CPU].count ? WAIT_CPUS : WAIT_NO_DEVICE;
    if (workload->resources[queue->resource].suspended)
        return WAIT_SUSPENDED;
    if ((job->state == JOB_STARTED || job->favoured) && job->why)
        return job->why;
    if (job->memory > workload->memory)
        return WAIT_MEMORY;
    if (job->favoured)
        return WAIT_NEXT;
    return queue->why ? queue->why : job->late ? WAIT_LATE : WAIT_TURN;
}

/* The CPUs left for CPU jobs. Unless the user set a limit, the fraction of a CPU that feeds a GPU
 * does not keep a whole one idle. */
static double free_cpus(const struct planner *planner)
{
    double feeders = planner->feeder_cpus;
    return planner->workload->resources[CPU].count - planner->cpus -
           (planner->workload->cpus_limited ? feeders : (int)(feeders + SLACK));
}

static double free_instances(const struct planner *planner, int resource)
{
    const struct resource *kind = &planner->workload->resources[resource];
    if (kind->suspended)
        return 0;
    if (resource == CPU)
        return free_cpus(planner);
    double sum = 0;
    for (int device = 0; device < kind->count; device++)
        sum += 1 - planner->loads[resource][device];
    return sum;
}

static bool has_room(const struct planner *planner, int resource)
{
    return free_instances(planner, resource) > SLACK;
}

/* CPUs that tuning leaves free are still open to a job that can wait no longer for its deadline. */
static bool cpus_fit(const struct planner *planner, const struct job *job)
{
    const struct version_queue *queue = job->queue;
    bool cannot_wait = job->critical && queue->urgent.head;
    if (queue->resource == CPU && !queue->background && !cannot_wait &&
        holding_barred(&planner->holdings, queue))
        return false;
    if (queue->background || queue->cpus <= free_cpus(planner) + SLACK)
        return true;
    /* A GPU never waits for a CPU, and a job wider than the host runs alone. */
    return !planner->workload->cpus_limited && (queue->resource != CPU || planner->cpus <= 0);
}

/* Scores a GPU for a job; higher is better. In order of importance: the job is in the middle of a
 * slice there; no queue is confined to that GPU; the job is already there; no running job would
 * have to leave; and the GPU is partly taken, so that whole ones stay free. Jobs that tuning lets
 * share a card slow each other, so they go to the emptiest instead. */
static double appeal(const struct planner *planner, const struct job *job, int device)
{
    int resource = job->queue->resource;
    bool its_own = (job->running || job->paused) && job->devices & device_bit(device);
    double load = planner->loads[resource][device];
    double expected = load + planner->unplaced[resource][device];
    bool fits_beside = expected + card_load(planner->workload, job->queue, device) <= 1 + SLACK;
    return 16 * (its_own && !job->slice_over) +
           8 * !(planner->contested[resource] & device_bit(device)) + 4 * its_own +
           2 * fits_beside + (job->queue->shares ? -lesser(expected, 1) : load > 0);
}

/* The most appealing GPUs among those that have room for the job, or none if they are too few. */
static uint64_t find_devices(const struct planner *planner, const struct job *job)
{
    const struct version_queue *queue = job->queue;
    const double *loads = planner->loads[queue->resource];
    double costs[DEVICES_MAX];
    uint64_t with_room = 0;
    for (uint64_t rest = queue->devices & ~holding_barred(&planner->holdings, queue); rest;
         rest &= rest - 1) {
        int device = __builtin_ctzll(rest);
        if (loads[device] + card_load(planner->workload, queue, device) <= 1 + SLACK) {
            with_room |= device_bit(device);
            costs[device] = -appeal(planner, job, device);
        }
    }
    return with_room ? cards_choose(queue, with_room, costs) : 0;
}

static void choose(struct planner *planner, struct job *job, uint64_t devices)
{
    struct run_plan *plan = planner->plan;
    struct version_queue *queue = job->queue;
    if (plan->count == plan->capacity) {
        plan->capacity = 2 * plan->capacity + 16;
        plan->jobs = xrealloc(plan->jobs, plan->capacity * sizeof *plan->jobs);
    }
    plan->jobs[plan->count++] = job;
    job->chosen = true;
    job->assigned = devices;
    queue->sched->rsc[queue->resource].in_turn = true;
    picker_charge(&planner->picker, job, 1);
    planner->pinned -= job->pinned;
    if (queue->background || job->lent)
        return;
    holding_take(&planner->holdings, queue, devices, planner->now);
    *(queue->resource == CPU ? &planner->cpus : &planner->feeder_cpus) += queue->cpus;
    cards_add_load(planner->workload, queue, devices, 1, planner->loads[queue->resource]);
    if (job->running)
        cards_add_load(planner->workload, queue, job->devices, -1,
                       planner->unplaced[queue->resource]);
}

static bool try_job(struct planner *planner, struct job *job)
{
    struct version_queue *queue = job->queue;
    if (job->chosen)
        return true;
    uint64_t devices = queue->resource == CPU ? 0 : find_devices(planner, job);
    job->why = picker_obstacle(&planner->picker, queue,
                               job->memory + (job->resident ? 0 : planner->pinned));
    if (!job->why && (queue->resource == CPU || devices)) {
        if (job->lent || cpus_fit(planner, job))
            choose(planner, job, devices);
        else if (has_room(planner, CPU) || queue->resource != CPU)
            job->why = WAIT_CPUS;
    }
    if (!job->chosen)
        queue->why = job->why;
    return job->chosen;
}

/* Whether the next job of the queue may fare better than one that could not run. */
static bool may_skip(struct planner *planner, const struct job *job)
{
    return (job->state == JOB_DOWNLOADING || job->why == WAIT_MEMORY) &&
           ++planner->skips <= SKIPS_MOST;
}

static struct job *most_urgent(const struct workload *workload, int resource)
{
    struct job *first = NULL;
    EACH_QUEUE (queue, workload)
        if (queue->resource == resource && queue->scratch.next_urgent &&
            (!first || deadline_goes_before(queue->scratch.next_urgent, first)))
            first = queue->scratch.next_urgent;
    return first;
}

/* Whether a CPU job has done more work than the GPUs would lose by waiting for it to end. */
static bool outweighs_gpus(const struct planner *planner, const struct job *job)
{
    const struct workload *workload = planner->workload;
    double cpus = workload->resources[CPU].count * weight_of_instance(workload, CPU);
    return job->state == JOB_STARTED &&
           job_elapsed(job, planner->now) * cpus >=
               estimate_remaining(job, planner->now) * (weight_of_host(workload) - cpus);
}

enum urgency { URGENT, CRITICAL, CRITICAL_BEFORE_GPUS };

static void take_urgent(struct planner *planner, int resource, enum urgency least)
{
    planner->skips = 0;
    for (struct job *job; has_room(planner, resource) &&
                          (job = most_urgent(planner->workload, resource)) &&
                          (job->critical || least == URGENT) &&
                          (least != CRITICAL_BEFORE_GPUS || outweighs_gpus(planner, job));) {
        bool taken = job->state != JOB_DOWNLOADING && try_job(planner, job);
        job->queue->scratch.next_urgent =
            taken || may_skip(planner, job) ? LIST_NEXT(job, struct job, urgent_link) : NULL;
    }
}

static void take_background(struct planner *planner, struct version_queue *queue)
{
    const struct workload *workload = planner->workload;
    if (!queue_is_usable(workload, queue) ||
        (workload->resources[queue->resource].suspended && !workload->background_always))
        return;
    for (unsigned state = JOB_STARTED; state <= JOB_READY; state++)
        LIST_EACH (job, &queue->jobs[state], struct job, link)
            try_job(planner, job);
}

/* A job that has lent its CPUs takes none, so it always goes on running. */
static void take_lent(struct planner *planner, struct version_queue *queue)
{
    if (!planner->workload->resources[queue->resource].suspended &&
        queue_is_usable(planner->workload, queue))
        LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link)
            if (job->lent)
                try_job(planner, job);
}

/* Chooses a running job only if it can keep its GPUs. On another GPU it would restart from its
 * checkpoint anyway, so it has no claim to displace a job there. */
static bool try_in_place(struct planner *planner, struct job *job)
{
    return job->chosen ||
           ((job->queue->resource == CPU || find_devices(planner, job) == job->devices) &&
            try_job(planner, job));
}

/* Stopping a job between checkpoints would lose work, so it keeps its place for its whole slice.
 * If there are too few places, the projects that are furthest ahead lose theirs. */
static void take_mid_slice(struct planner *planner, int resource, bool displacing)
{
    for (size_t i = 0; i < planner->workload->project_count; i++)
        LIST_EACH (queue, &planner->workload->by_priority[i]->queues, struct version_queue, link)
            if (queue_competes(planner->workload, queue, resource))
                LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link)
                    if (job->running && !job->slice_over && !try_in_place(planner, job) &&
                        displacing && (!job->why || job->why == WAIT_CPUS))
                        job->why = WAIT_DISPLACED;
}

/* The instances that the plan has yet to give to jobs in the middle of a slice. */
static double held_mid_slice(const struct planner *planner, int resource)
{
    double held = 0;
    EACH_QUEUE (queue, planner->workload)
        if (queue_competes(planner->workload, queue, resource))
            LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link)
                if (job->running && !job->slice_over && !job->chosen)
                    held += queue_width(queue);
    return held;
}

static void take_favoured_from(struct planner *planner, const struct list *jobs)
{
    LIST_EACH (job, jobs, struct job, link) {
        int resource = job->queue->resource;
        if (!job->favoured)
            return;
        take_urgent(planner, resource, CRITICAL);
        job->why = WAIT_TURN;
        if (job->running ||
            free_instances(planner, resource) > held_mid_slice(planner, resource) + SLACK)
            try_job(planner, job);
    }
}

/* A favoured job yields only to one that can wait no longer for its deadline. It cuts no slice
 * short, unless it is wider than the place that has come free. */
static void take_favoured(struct planner *planner, int resource)
{
    if (planner->workload->resources[resource].suspended)
        return;
    for (unsigned state = JOB_STARTED; state <= JOB_READY; state++)
        EACH_QUEUE (queue, planner->workload)
            if (queue_competes(planner->workload, queue, resource))
                take_favoured_from(planner, &queue->jobs[state]);
}

static struct job *first_waiting(const struct version_queue *queue)
{
    LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link)
        if (!job->running)
            return job;
    return LIST_FIRST(&queue->jobs[JOB_READY], struct job, link);
}

/* Keeps the choice of a wide job for which others were displaced. They take time to exit, and if
 * the choice were made afresh meanwhile they could win their places back, over and over. Returns
 * whether there is such a job. */
static bool take_promised(struct planner *planner, int resource)
{
    bool displacing = false;
    EACH_QUEUE (queue, planner->workload) {
        if (queue->resource != resource || !queue->learnt.promised)
            continue;
        struct job *job = first_waiting(queue);
        queue->learnt.promised =
            job && queue_is_usable(planner->workload, queue) && try_job(planner, job);
        displacing |= queue->learnt.promised;
    }
    return displacing;
}

/* Whether a job of the queue may take the places of narrower ones. A backup's never does. */
static bool may_displace(const struct workload *workload, const struct version_queue *queue)
{
    return share_of(workload, queue->sched) > 0 && !queue_crowds_out(workload, queue);
}

/* Lets a wide job, such as one for 8 CPUs, displace narrower ones in mid-slice, if its project is
 * first and it has waited for a whole slice. Narrow jobs end their slices one at a time, so enough
 * instances would otherwise never be free together. A limited project may be first for good, so its
 * narrow jobs do not count as going before. Returns whether any are displaced. */
static bool take_wide(struct planner *planner, int resource)
{
    const struct workload *workload = planner->workload;
    double narrowest = INFINITY;
    bool displacing = take_promised(planner, resource);
    EACH_QUEUE (queue, workload)
        if (queue->resource == resource && queue->scratch.cursor &&
            queue->scratch.rank == RANK_RUNNING && !queue->shares)
            narrowest = lesser(narrowest, queue_width(queue));
    for (struct job *job; (job = picker_peek(&planner->picker, resource, true));) {
        struct version_queue *queue = job->queue;
        bool is_wide = queue_width(queue) > narrowest + SLACK && !job->late;
        if (!is_wide && !project_is_limited(workload, queue->sched, resource))
            break;
        bool has_waited = job->running || planner->now >= queue->learnt.turned_at + workload->slice;
        if (!is_wide || !has_waited || !may_displace(workload, queue) || !try_job(planner, job))
            picker_pass(&planner->picker, queue);
        else if (!job->running)
            displacing = queue->learnt.promised = true;
    }
    planner->picker.round++;
    return displacing;
}

/* Whether a paused job should wait for its own card, where its siblings run, because another job
 * can take the place that is free. On another card it would restart from its checkpoint. */
static bool waits_in_place(const struct planner *planner, const struct job *job)
{
    const struct version_queue *queue = job->queue;
    if (!job->paused || queue->resource == CPU || !(queue->scratch.holds & job->devices))
        return false;
    uint64_t devices = find_devices(planner, job);
    if (!devices || devices == job->devices)
        return false;
    LIST_EACH (other, &queue->jobs[JOB_STARTED], struct job, link)
        if (!other->chosen && other->paused && other->devices == devices)
            return true;
    LIST_EACH (other, &queue->jobs[JOB_READY], struct job, link)
        if (!other->chosen)
            return !other->late;
    return false;
}

/* The queue's turn has come, and its job has found no place. A GPU that another app has to itself
 * is left to drain. The CPUs are not, since all but one could be idle for as long as a job lasts.
 * As soon as one would be, the jobs on them are displaced. */
static void claim(struct planner *planner, struct version_queue *queue)
{
    struct holdings *holdings = &planner->holdings;
    if (queue->resource != CPU || !planner->claimant) {
        holding_claim(holdings, queue, planner->now - planner->workload->slice);
        planner->claimant = holdings->closed[CPU] ? queue : NULL;
    } else if (queue->scratch.holds || !(queue->exclusive || holdings->held[CPU])) {
        planner->starts_over = planner->claimant->learnt.promised = true;
    }
}

static void take_in_turn(struct planner *planner, int resource)
{
    if (planner->workload->resources[resource].suspended)
        return;
    struct version_queue *passed = NULL;
    bool displacing = take_wide(planner, resource);
    take_mid_slice(planner, resource, displacing);
    planner->skips = 0;
    for (struct job *job;
         has_room(planner, resource) && (job = picker_peek(&planner->picker, resource, true));)
        if (waits_in_place(planner, job) || try_job(planner, job) || may_skip(planner, job)) {
            picker_skip(job->queue);
        } else {
            picker_pass(&planner->picker, job->queue);
            if (job->why && job->why != WAIT_CPUS)
                continue;
            claim(planner, job->queue);
            if (!passed && !job->late && !job->running &&
                may_displace(planner->workload, job->queue))
                passed = job->queue;
        }
    if (resource == CPU && passed && !displacing && has_room(planner, CPU) &&
        passed->cpus > free_cpus(planner))
        planner->misfit = passed;
}

static void begin(struct planner *planner)
{
    struct workload *workload = planner->workload;
    EACH_QUEUE (queue, workload) {
        queue->why = WAIT_TURN;
        queue->scratch.holds = 0;
        queue->sched->rsc[queue->resource].in_turn = false;
        queue->scratch.next_urgent = LIST_FIRST(&queue->urgent, struct job, urgent_link);
        if (queue->resource != CPU && queue->scratch.cursor &&
            queue->devices != all_devices(&workload->resources[queue->resource]))
            planner->contested[queue->resource] |= queue->devices;
        LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link) {
            job->chosen = false;
            job->why = WAIT_TURN;
            if (job->running && !queue->background)
                cards_add_load(workload, queue, job->devices, 1,
                               planner->unplaced[queue->resource]);
        }
    }
}

static void find_gaps(struct planner *planner, int resource)
{
    uint64_t kept = planner->holdings.held[resource] | planner->holdings.closed[resource];
    for (uint64_t rest = kept; rest; rest &= rest - 1) /* no other job could use what is left */
        planner->loads[resource][__builtin_ctzll(rest)] = 1;
    struct vacancy vacancy = { resource,
                               resource == CPU && kept ? 0 : free_instances(planner, resource),
                               planner->loads[resource], true, &planner->holdings };
    planner->plan->idle |= (unsigned)(vacancy.instances > SLACK) << resource;
    gaps_offer(&planner->picker, &vacancy, &planner->plan->awaited_until[resource], planner->now);
}

static struct planner make_plan(struct run_plan *plan, struct workload *workload, double now)
{
    struct planner planner = { plan,
                               workload,
                               picker_begin(workload, RANK_READY),
                               .holdings.tenures = plan->tenures,
                               .now = now,
                               .pinned = workload->pinned_memory };
    int last = workload->resource_count - 1;
    plan->count = 0;
    plan->idle = 0;
    begin(&planner);
    EACH_QUEUE (queue, workload)
        (queue->background ? take_background : take_lent)(&planner, queue);
    for (int r = last; r > CPU; r--) {
        take_favoured(&planner, r);
        take_urgent(&planner, r, URGENT);
    }
    if (!workload->prioritize_gpu)
        take_urgent(&planner, CPU, CRITICAL_BEFORE_GPUS);
    for (int r = last; r > CPU; r--)
        take_in_turn(&planner, r);
    take_favoured(&planner, CPU);
    take_urgent(&planner, CPU, URGENT);
    take_in_turn(&planner, CPU);
    planner.picker.memory += planner.pinned;
    for (int r = last; r >= CPU; r--)
        find_gaps(&planner, r);
    /* Only started jobs stay marked, so that the next plan need not search whole queues to clear
     * the marks. */
    for (size_t i = 0; i < plan->count; i++)
        plan->jobs[i]->chosen = plan->jobs[i]->state == JOB_STARTED;
    return planner;
}

/* A plan is made again if it made a promise too late to keep it. A job that was too wide for the
 * idle CPUs is also promised a place on trial, and keeps it if fewer then idle. That is not tried
 * on GPUs, where a displaced job would lose its work since the last checkpoint. */
void run_plan_make(struct run_plan *plan, struct workload *workload, double now)
{
    struct planner first = make_plan(plan, workload, now);
    struct version_queue *misfit = first.misfit;
    if (!first.starts_over && misfit && !misfit->learnt.promised &&
        now >= misfit->learnt.turned_at + SETTLING_TIME) {
        misfit->learnt.promised = true;
        struct planner trial = make_plan(plan, workload, now);
        first.starts_over = trial.starts_over || trial.feeder_cpus < first.feeder_cpus - SLACK ||
                            trial.cpus < first.cpus + SLACK;
        misfit->learnt.promised &= !first.starts_over;
    }
    if (first.starts_over)
        make_plan(plan, workload, now);
}

void run_plan_free(struct run_plan *plan)
{
    free(plan->jobs);
    *plan = (struct run_plan){ 0 };
}
