/* Emulated processes. Only this file knows a job's true size; the client sees the server's estimate
 * and the progress that the job reports. Work is in seconds at full speed. */
#include <math.h>

#include "sched_sim/past.h"
#include "sched_sim/world.h"

#define INSTANT 1e-4      /* ends this close together are one event */
#define FIRST_REPORT 60.0 /* after a start */
#define POLL_PERIOD 10.0
#define SMALLEST_PART 0.05 /* a random size or period is at least this fraction of its mean */

/* On a host with many CPUs, jobs end on the ticks of a clock. Each event costs the client a look at
 * every running job, and the number of events then no longer grows with the CPUs. */
#define TICK_LONGEST 120.0

enum { REPORTS_A_JOB = 4, MANY_CPUS = 128, TICKS_A_JOB = 16 };

struct sim_job {
    struct task *task;
    struct site *site;
    const struct sim_app *app;
    double total, done, saved; /* its work: in all, so far, and at its last checkpoint */
    double checkpoint_period;
    double fails_at, postpones_at;

    struct pace *pace;        /* NULL unless it runs */
    double mark, feeder_mark; /* the times of its pace and of PACE_FEEDER at the last catch_up */
    double cpus, gpus;
    double speed;           /* on its cards, which may be weak or shared */
    double used[2];         /* of the CPU, and of its GPU type */
    struct progress status; /* what the next poll will find, from the time `age` */
    bool is_alive, awaits_checkpoint, was_polled;
    struct heap_node end, report;
    struct alarm slice;
};

static void on_slice(struct world *, struct alarm *);

static double draw(struct rng *rng, struct normal normal)
{
    return greater(chance_normal(rng, normal), SMALLEST_PART * normal.mean);
}

static struct sim_job *job_of(struct world *world, struct task *task)
{
    if (task->process)
        return task->process;
    struct sim_job *job = task->process = NEW(struct sim_job);
    struct site *site = job->site = world_site(world, task->project);
    const struct sim_app *app = job->app = scenario_app(site->spec, task->version->app);
    struct normal usual = past_job_size(app, task->version);
    double error =
        app->run_count ? usual.mean / app->fpops_est : 1; /* of a real host's estimates */
    double size = task->record.id <= world->last_given && task->job.fpops > 0
                      ? task->job.fpops * error
                      : draw(&site->rng, usual);
    job->task = task;
    job->total = greater(size / task->job.queue->flops, 10 * INSTANT);
    job->saved = job->total * lesser(task->checkpoint.fraction, 1);
    job->checkpoint_period = draw(&site->rng, app->checkpoint_period);
    job->fails_at = chance_of(&site->rng, app->error_rate)
                        ? rng_between(&site->rng, job->saved, job->total)
                        : INFINITY;
    job->slice.ring = on_slice;
    return job;
}

/* When CPUs are overcommitted, the jobs that feed GPUs get theirs first. */
static void set_rates(struct world *world)
{
    double count = world->client->workload.resources[CPU].count;
    double left = greater(count - world->feeder_cpus, 0);
    world->paces[PACE_GPU].rate = 1;
    world->paces[PACE_CPU].rate = world->cpus > left + SLACK ? left / world->cpus : 1;
    world->paces[PACE_FEEDER].rate = left > 0 ? 1 : count / world->feeder_cpus;
}

static void count_running(struct world *world, struct sim_job *job, int change)
{
    struct tally *tally = &job->site->tally;
    double computed = world->available[CPU];
    if (!tally->running)
        tally->idle_cubes += pow(computed - tally->stopped_at, 3);
    world->sharing_changed |= job->task->version->tuning.of_device || job->app->sharing.points;
    tally->running += change;
    tally->stopped_at = computed;
    *(job->pace == &world->paces[PACE_CPU] ? &world->cpus : &world->feeder_cpus) +=
        change * job->cpus;
    set_rates(world);
}

/* Brings a running job's work and use up to the present. */
static void catch_up(struct world *world, struct sim_job *job)
{
    if (!job->pace)
        return;
    double *used = job->site->tally.used, feeder_time = world->paces[PACE_FEEDER].time;
    double seconds = job->pace->time - job->mark;
    double cpu = job->cpus * (job->gpus > 0 ? feeder_time - job->feeder_mark : seconds);
    job->done += seconds * job->speed;
    job->site->tally.fpops += seconds * job->speed * job->task->job.queue->flops;
    job->mark = job->pace->time;
    job->feeder_mark = feeder_time;
    job->used[0] += cpu;
    job->used[1] += job->gpus * seconds;
    used[CPU] += cpu;
    used[job->task->job.queue->resource] += job->gpus * seconds;
}

/* The time of a tick near the job's end, which is as often before it as after it on average. */
static double on_tick(struct world *world, const struct sim_job *job, double end)
{
    if (world->client->workload.resources[CPU].count <= MANY_CPUS || job->app->sharing.points)
        return end;
    double tick = TICK_LONGEST;
    while (tick > job->total / TICKS_A_JOB)
        tick /= 2;
    return greater(tick * floor(end / tick + rng_between(&job->site->rng, 0, 1)), job->mark);
}

static void set_speed(struct world *world, struct sim_job *job, double speed)
{
    double stop = lesser(job->total, lesser(job->fails_at, job->postpones_at));
    job->speed = speed;
    heap_set(&job->pace->ends, &job->end,
             on_tick(world, job, job->mark + (stop - job->done) / speed));
}

static void resume(struct world *world, struct sim_job *job)
{
    const struct workload *workload = &world->client->workload;
    const struct version_queue *queue = job->task->job.queue;
    uint64_t devices = job->task->job.devices;
    job->pace = &world->paces[queue->resource == CPU && !queue->background ? PACE_CPU : PACE_GPU];
    job->cpus = queue->background ? 0
                : queue->resource != CPU && job->app->sharing.gpu_cpu_use > 0
                    ? job->app->sharing.gpu_cpu_use
                    : job->task->version->tuning.cpus;
    job->gpus =
        queue->background || queue->resource == CPU ? 0 : cards_width(workload, queue, devices);

    job->mark = job->pace->time;
    job->feeder_mark = world->paces[PACE_FEEDER].time;
    job->awaits_checkpoint = false;
    job->status = (struct progress){ 0 };
    set_speed(world, job, cards_speed(workload, queue, devices));
    heap_set(&world->reports, &job->report, world->now + FIRST_REPORT);
    world_set_alarm(world, &job->slice, workload->slice);
    count_running(world, job, 1);
}

static void halt(struct world *world, struct sim_job *job)
{
    if (!job->pace)
        return;
    catch_up(world, job);
    heap_remove(&job->pace->ends, &job->end);
    heap_remove(&world->reports, &job->report);
    heap_remove(&world->alarms, &job->slice.node);
    count_running(world, job, -1);
    job->pace = NULL;
}

static double last_checkpoint(const struct sim_job *job)
{
    double period = job->checkpoint_period;
    double at = period > 0 ? period * floor((job->done + INSTANT) / period) : job->done;
    return greater(lesser(at, job->done), job->saved);
}

static struct progress status_of(const struct sim_job *job, double work)
{
    bool on_gpu = job->task->job.queue->resource != CPU;
    return (struct progress){
        .cpu_time = on_gpu && job->done > 0 ? job->used[0] * work / job->done : work,
        .fraction =
            sharing_fraction(&job->app->sharing, (uint64_t)job->task->record.id, work, job->total)
    };
}

/* Checkpoints are too many to be events, so the client hears of the last one now and then. */
static void report(struct world *world, struct sim_job *job, bool with_checkpoint)
{
    catch_up(world, job);
    bool saves = with_checkpoint && last_checkpoint(job) > job->saved;
    if (saves)
        job->saved = last_checkpoint(job);
    double work = saves ? job->saved : job->done;
    struct progress progress =
        world->is_polling && job->pace ? (struct progress){ 0 } : status_of(job, work);
    progress.checkpoint_cpu_time = saves ? work : 0;
    progress.age = (job->done - work) / job->speed;
    progress.memory = job->app->working_set;
    world_post(world,
               (struct event){ .kind = EVENT_PROGRESS, .task = job->task, .progress = progress });
}

static void on_slice(struct world *world, struct alarm *alarm)
{
    struct sim_job *job = OWNER(alarm, struct sim_job, slice);
    double period = job->checkpoint_period;
    catch_up(world, job);
    job->awaits_checkpoint = period > 0 && !job->awaits_checkpoint && job->pace->rate > 0;
    if (job->awaits_checkpoint) {
        world_set_alarm(world, alarm,
                        (period - fmod(job->done, period)) / job->pace->rate / job->speed);
    } else {
        report(world, job, true);
        world_set_alarm(world, alarm, world->client->workload.slice);
    }
}

static void end_process(struct world *world, struct sim_job *job, struct ending ending)
{
    halt(world, job);
    if (!ending.finished && !ending.code) {
        double *lost = job->site->tally.lost;
        report(world, job, true);
        double seconds = (job->done - job->saved) / job->speed;
        job->site->tally.fpops -= (job->done - job->saved) * job->task->job.queue->flops;
        lost[CPU] += job->cpus * seconds;
        lost[job->task->job.queue->resource] += job->gpus * seconds;
    }
    if (ending.finished && job->task->job.queue->resource != CPU)
        ending.cpu_time = job->used[0] - job->task->run_cpu_base;
    job->is_alive = false;
    world_post(world, (struct event){ .kind = EVENT_EXITED, .task = job->task, .ending = ending });
}

static void start(void *self, struct task *task)
{
    struct world *world = self;
    struct sim_job *job = job_of(world, task);
    job->done = job->saved;
    job->is_alive = true;
    job->postpones_at =
        chance_of(&job->site->rng, job->app->temporary_exit_rate) ? job->done + 1 : INFINITY;
    resume(world, job);
    world_post(world, (struct event){ .kind = EVENT_STARTED, .task = task, .pid = 1 });
}

static void signal_job(void *self, struct task *task, enum task_signal signal)
{
    struct sim_job *job = task->process;
    if (!job->is_alive)
        return;
    if (signal == SIGNAL_PAUSE)
        halt(self, job);
    else if (signal == SIGNAL_RESUME)
        resume(self, job);
    else
        end_process(self, job, (struct ending){ .kind = ENDED_BY_ITSELF });
}

static void stage(void *self, struct task *task, bool fresh)
{
    (void)fresh;
    world_post(self, (struct event){ .kind = EVENT_STAGED, .task = task, .staged.bad = { 0 } });
}

static void collect(void *self, struct task *task)
{
    const struct sim_job *job = task->process;
    struct event event = { .kind = EVENT_COLLECTED, .task = task, .outputs = { 0 } };
    if (task->outputs.count)
        event.outputs.files = xcalloc(task->outputs.count, sizeof *event.outputs.files);
    for (size_t i = 0; job && i < task->outputs.count; i++)
        event.outputs.files[i].size = job->app->upload_seconds * LINK_SPEED;
    world_post(self, event);
}

static void clear(void *self, int slot)
{
    world_post(self, (struct event){ .kind = EVENT_SLOT_CLEARED, .slot = slot });
}

struct run_port jobs_port(struct world *world)
{
    return (struct run_port){ .self = world,
                              .stage = stage,
                              .start = start,
                              .signal = signal_job,
                              .collect = collect,
                              .clear = clear };
}

/* The jobs that share the job's device, itself too. */
static double sharers_of(const struct world *world, const struct sim_job *job)
{
    const struct job *own = &job->task->job;
    double jobs = 0;
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        const struct sim_job *other = task->process;
        if (other && other->pace == job->pace &&
            task->job.queue->resource == own->queue->resource && task->job.devices == own->devices)
            jobs += own->devices || other->app == job->app ? 1 : job->app->sharing.neighbour_weight;
    }
    return jobs;
}

static void post_card_use(struct world *world, const struct task *task)
{
    const struct devices *devices = &world->client->machine.devices;
    const struct device *card =
        devices_instance(devices, task->version->gpu_type, __builtin_ctzll(task->job.devices));
    struct card_use use = { .device = (size_t)(card - devices->items) };
    LIST_EACH (other, &world->client->slotted, struct task, link) {
        const struct sim_job *job = other->process;
        if (job && job->is_alive && other->job.queue->resource == task->job.queue->resource &&
            other->job.devices == task->job.devices)
            use.part += job->app->sharing.gpu_memory_part;
    }
    if (use.part > 0)
        world_post(world, (struct event){ .kind = EVENT_CARD_USE, .card_use = use });
}

/* As with a real app, a poll finds the status that was written within a second of the last one. */
static void on_poll(struct world *world, struct alarm *alarm)
{
    uint64_t cards_read[RESOURCES_MAX] = { 0 };
    (void)alarm;
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        struct sim_job *job = task->process;
        if (!job || !job->pace)
            continue;
        struct progress found = job->status;
        found.age = world->now - found.age;
        if (found.cpu_time > 0 && found.age < POLL_PERIOD)
            world_post(world,
                       (struct event){ .kind = EVENT_PROGRESS, .task = task, .progress = found });
        job->was_polled = true;
        if (task->job.devices & ~cards_read[task->job.queue->resource])
            post_card_use(world, task);
        cards_read[task->job.queue->resource] |= task->job.devices;
    }
}

/* Polls would be too many events, so there are some only while the tuner needs them. */
static bool needs_polls(const struct sim_job *job)
{
    LIST_EACH (tuning, &job->task->version->tuning.kinds, struct tuning, link)
        if (tuning->running > 0 &&
            (tuning->trial.is_on || tuner_task_seconds(tuning) <= 0 ||
             (job->app->sharing.gpu_memory_part > 0 && tuning->card_memory <= 0)))
            return true;
    return false;
}

static void share_devices(struct world *world)
{
    const struct sim_job *last = NULL;
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        struct sim_job *job = task->process;
        if (!job || !job->pace || !job->app->sharing.points)
            continue;
        const struct resource *resource =
            &world->client->workload.resources[task->job.queue->resource];
        double card =
            task->job.devices ? resource->cards[__builtin_ctzll(task->job.devices)].speed : 0;
        bool as_last = last && last->task->version == task->version &&
                       last->task->job.devices == task->job.devices;
        double speed = as_last ? last->speed
                               : (card > 0 ? card : 1) *
                                     sharing_speed(&job->app->sharing, sharers_of(world, job));
        catch_up(world, job);
        set_speed(world, job, speed);
        last = job;
    }
}

/* The job writes it at the speed that it has once the client has acted on the poll. */
static void write_status(struct world *world, struct sim_job *job)
{
    catch_up(world, job);
    double later = rng_between(&job->site->rng, 0, 1) * job->speed * job->pace->rate;
    job->status = status_of(job, lesser(job->done + later, job->total - INSTANT));
    job->status.age = world->now + 0.5;
}

void jobs_review(struct world *world)
{
    if (!world->sharing_changed && !world->client->tuning.has_trials && !world->is_polling)
        return;
    if (world->sharing_changed)
        share_devices(world);
    world->sharing_changed = world->is_polling = false;
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        struct sim_job *job = task->process;
        if (job && job->pace && job->was_polled)
            write_status(world, job);
        if (job)
            job->was_polled = false;
        world->is_polling = world->is_polling || (job && job->pace && needs_polls(job));
    }
    world->poll.ring = on_poll;
    if (world->is_polling && !world->poll.node.place)
        world_set_alarm(world, &world->poll, POLL_PERIOD);
}

double jobs_next_end(const struct world *world)
{
    double next = INFINITY;
    for (const struct pace *pace = world->paces; pace < world->paces + PACES; pace++)
        if (pace->ends.count && pace->rate > 0)
            next = lesser(next, world->now + (heap_least(&pace->ends) - pace->time) / pace->rate);
    return next;
}

void jobs_advance(struct world *world, double seconds)
{
    for (size_t i = 0; i < PACES; i++)
        world->paces[i].time += world->paces[i].rate * seconds;
}

static void reach_end(struct world *world, struct sim_job *job)
{
    struct ending ending = { .kind = ENDED_BY_ITSELF };
    if (job->postpones_at < lesser(job->total, job->fails_at)) {
        ending.postponed = true;
        ending.delay = job->app->temporary_exit_delay;
    } else if (job->fails_at < job->total) {
        ending.code = 1;
        job->site->tally.jobs_failed++;
    } else {
        ending.finished = true;
        job->site->tally.jobs_finished++;
    }
    end_process(world, job, ending);
}

void jobs_post_events(struct world *world)
{
    struct heap_node *node = NULL;
    for (struct pace *pace = world->paces; pace < world->paces + PACES; pace++)
        while ((node = heap_pop(&pace->ends, pace->time + INSTANT)))
            reach_end(world, OWNER(node, struct sim_job, end));
    while ((node = heap_pop(&world->reports, world->now))) {
        struct sim_job *job = OWNER(node, struct sim_job, report);
        report(world, job, !job->awaits_checkpoint && job->slice.node.key > world->now);
        heap_set(&world->reports, node,
                 world->now + greater(job->total / REPORTS_A_JOB, FIRST_REPORT));
    }
}

void jobs_power_off(struct world *world)
{
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        struct sim_job *job = task->process;
        if (job && job->is_alive && (job->pace || job->checkpoint_period > 0))
            end_process(world, job, (struct ending){ .kind = ENDED_INTERRUPTED });
    }
}

void jobs_settle(struct world *world, const struct task *task, bool reported)
{
    struct tally *tally = &world_site(world, task->project)->tally;
    struct sim_job *job = task->process;
    bool late = world->now > task->job.deadline;
    if (job)
        halt(world, job);
    if (task->completed > 0)
        tally->max_report_delay = greater(tally->max_report_delay, world->now - task->completed);
    tally->deadlines_missed += late;
    tally->deadlines_met += reported && !late && !task->failure;
    if ((late || task->exit_status == EXIT_ABORTED_BY_USER) && job) { /* or given back */
        tally->wasted[CPU] += job->used[0];
        tally->wasted[task->job.queue->resource] += job->used[1];
    }
}

void jobs_forget(struct world *world, const struct task *task)
{
    if (task->process)
        halt(world, task->process);
    free(task->process);
}
