#include "sched_sim/world.h"

#include <math.h>

struct site *world_site(const struct world *world, const struct project *project)
{
    const struct sim_project *spec = scenario_project(world->scenario, project);
    return spec ? &world->sites[spec - world->scenario->projects] : NULL;
}

void world_set_alarm(struct world *world, struct alarm *alarm, double after)
{
    heap_set(&world->alarms, &alarm->node, world->now + after);
}

void world_post(struct world *world, struct event event)
{
    client_post(world->client, &event);
}

static void read_master(void *self, struct project *project)
{
    struct event event = { .kind = EVENT_MASTER_READ, .project = project, .schedulers = { 0 } };
    strings_add(&event.schedulers, project->url);
    world_post(self, event);
}

static void save(void *self, const struct record *record)
{
    (void)self, (void)record;
}

static void forget(void *self, const struct record *record)
{
    if (record->kind == RECORD_TASK)
        jobs_forget(self, (const struct task *)record);
}

static void save_account(void *self, const struct project *project)
{
    save(self, &project->record);
}

static void commit(void *self)
{
    world_post(self, (struct event){ .kind = EVENT_COMMITTED });
}

static void find_devices(void *self)
{
    struct devices *devices = &((struct world *)self)->scenario->devices;
    world_post(self, (struct event){ .kind = EVENT_DEVICES, .devices = *devices });
    *devices = (struct devices){ 0 };
}

static void measure_disk(void *self, struct project *project)
{
    struct world *world = self;
    struct site *site = world_site(world, project);
    double bytes = scenario_disk_use(project);
    if (site) {
        world->disk_used += bytes - site->disk_used;
        site->disk_used = bytes;
    }
    struct disk disk = { .total = world->scenario->disk_total,
                         .free = greater(world->scenario->disk_free - world->disk_used, 0),
                         .project = bytes };
    world_post(world, (struct event){ .kind = EVENT_DISK, .project = project, .disk = disk });
}

/* The operations that are left out are never called in an emulation. */
static struct ports ports_of(struct world *world)
{
    return (struct ports){
        .net = { .self = world,
                 .read_master = read_master,
                 .call_scheduler = server_call,
                 .cancel_contact = server_hang_up,
                 .transfer = sim_transfer_start,
                 .cancel_transfer = sim_transfer_cancel },
        .run = jobs_port(world),
        .store = { .self = world,
                   .save = save,
                   .forget = forget,
                   .save_account = save_account,
                   .commit = commit },
        .host = { .self = world, .find_devices = find_devices, .measure_disk = measure_disk },
    };
}

/* Steps the client until it has nothing more to do now, and returns when it next has. */
static double settle(struct world *world)
{
    double due = 0;
    do
        due = client_step(world->client);
    while (due <= world->client->now);
    return due;
}

static bool is_up(const struct world *world, enum host_phase phase)
{
    return world->phases[phase].up;
}

/* Whether time passes for a phase. It passes for none but HOST_ON while the host is off, and not
 * for the GPUs' while the host is inactive. */
static bool is_moving(const struct world *world, enum host_phase phase)
{
    return phase == HOST_ON ||
           (is_up(world, HOST_ON) && (phase != HOST_GPU_ACTIVE || is_up(world, HOST_ACTIVE)));
}

static void apply_phases(struct world *world)
{
    static const enum host_phase gates[ACTIVITIES] = { [ACTIVITY_TASKS] = HOST_ACTIVE,
                                                       [ACTIVITY_GPU] = HOST_GPU_ACTIVE,
                                                       [ACTIVITY_NETWORK] = HOST_CONNECTED };
    bool on = is_up(world, HOST_ON);
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        enum run_mode mode = on && is_up(world, gates[activity]) ? MODE_AUTO : MODE_NEVER;
        if (mode != client_mode(world->client, activity))
            command_set_mode(world->client, activity, mode, 0);
    }
    if (!on || !is_up(world, HOST_CONNECTED))
        command_hang_up(world->client);
    if (!on) {
        settle(world);
        jobs_power_off(world);
    }
}

static void begin(struct world *world)
{
    struct client *client = world->client;
    struct rng seeds = { ~world->conditions.seed };
    for (size_t i = 0; i < HOST_PHASES; i++)
        world->phases[i] = phase_new(world->conditions.is_batch ? (struct pattern){ 1, HOUR }
                                                                : world->scenario->host[i],
                                     &seeds);
    world->site_count = world->scenario->project_count;
    world->sites = xcalloc(world->site_count + 1, sizeof *world->sites);
    for (size_t i = 0; i < world->site_count; i++) {
        struct site *site = &world->sites[i];
        site->spec = &world->scenario->projects[i];
        site->project = site->spec->project;
        site->available = phase_new(site->spec->available, &seeds);
        site->has_work = phase_new(site->spec->has_work, &seeds);
        site->rng.state = rng_next(&seeds);
        world->disk_used += site->disk_used = scenario_disk_use(site->project);
        site->sampled_at = site->day_start = world->now;
    }
    client->ports = ports_of(world);
    world->monitor.client = client;
    if (world->conditions.monitor)
        monitor_enable(&world->monitor);
    client->workload.round_robin_only = world->conditions.round_robin_only;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++)
        command_set_mode(client, activity, activity == ACTIVITY_NETWORK ? MODE_NEVER : MODE_AUTO,
                         0);
    if (world->conditions.is_batch)
        command_allot(client,
                      (struct allotment_terms){ .end = world->start + world->conditions.duration,
                                                .keep_tasks = world->conditions.keep_tasks });
    client_start(client);
    world->last_given = client->last_id;
    client_step(client);
    memcpy(world->first_decision, client->workload.rr_sim.resources, sizeof world->first_decision);
    apply_phases(world);
}

static double next_event(const struct world *world, double due)
{
    double next = lesser(jobs_next_end(world), heap_least(&world->alarms));
    for (enum host_phase phase = 0; phase < HOST_PHASES; phase++)
        if (is_moving(world, phase))
            next = lesser(next, world->now + world->phases[phase].left);
    return is_up(world, HOST_ON) ? lesser(next, due) : next;
}

static void add_cost(struct world *world, double until)
{
    if (!world->client->settings.prices.count || world->client->workload.resources[CPU].suspended)
        return;
    for (double time = world->now; time < until;) {
        double end = lesser(PRICE_SLOT * (floor(time / PRICE_SLOT) + 1), until);
        double price = limits_price(&world->client->settings.prices,
                                    world->client->machine.info.timezone, (time + end) / 2),
               hours = (end - time) / HOUR;
        world->priced_hours += isnan(price) ? 0 : hours;
        world->cost += isnan(price) ? 0 : price * hours;
        time = end;
    }
}

/* Returns whether the host's availability has changed. */
static bool advance(struct world *world, double until)
{
    const struct workload *workload = &world->client->workload;
    double seconds = until - world->now;
    bool changed = false;
    for (int r = 0; r < workload->resource_count; r++)
        world->available[r] += workload->resources[r].suspended ? 0 : seconds;
    add_cost(world, until);
    jobs_advance(world, seconds);
    if (!is_up(world, HOST_ON))
        client_note_sleep(world->client, seconds);
    client_advance(world->client, until);
    world->now = world->client->now;
    /* In reverse order, because whether a phase moves depends on the old state of those before
     * it. */
    for (enum host_phase phase = HOST_PHASES; phase-- > 0;)
        changed |= is_moving(world, phase) && phase_advance(&world->phases[phase], seconds);
    return changed;
}

void world_run(struct world *world, struct scenario *scenario, const struct conditions *conditions)
{
    struct client *client = scenario->client;
    *world =
        (struct world){ scenario, client, *conditions, .start = client->now, .now = client->now };
    double end = world->start + conditions->duration;
    begin(world);
    for (;;) {
        double due = settle(world);
        jobs_review(world);
        double until = greater(lesser(next_event(world, due), end), world->now);
        if (client_has_left(client))
            break;
        if (conditions->observe)
            conditions->observe(conditions->context, world, until);
        bool changed = advance(world, until);
        if (until >= end)
            break;
        jobs_post_events(world);
        for (struct heap_node *node; (node = heap_pop(&world->alarms, world->now));) {
            struct alarm *alarm = OWNER(node, struct alarm, node);
            alarm->ring(world, alarm);
        }
        if (changed) {
            settle(world);
            apply_phases(world);
        }
    }
    for (size_t i = 0; i < world->site_count; i++)
        INDEX_EACH (task, &world->sites[i].project->tasks, struct task)
            jobs_settle(world, task, false);
}

void world_free(struct world *world)
{
    LIST_EACH (transfer, &world->client->transfers, struct transfer, link)
        sim_transfer_cancel(world, transfer);
    for (size_t i = 0; i < world->site_count; i++)
        INDEX_EACH (task, &world->sites[i].project->tasks, struct task)
            jobs_forget(world, task);
    for (size_t i = 0; i < PACES; i++)
        heap_free(&world->paces[i].ends);
    heap_free(&world->reports);
    heap_free(&world->alarms);
    monitor_free(&world->monitor);
    free(world->sites);
}
