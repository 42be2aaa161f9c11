/* Years of crashes, faults and user commands, after which every task must be accounted for. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/fs.h"
#include "tests/unit/chaos/world.h"

static struct world *world;

static void save(void *self, const struct record *record)
{
    (void)self;
    world->real_store.save(world->real_store.self, record);
}

static void forget(void *self, const struct record *record)
{
    (void)self;
    world->real_store.forget(world->real_store.self, record);
}

static struct task *task_numbered(int number)
{
    char name[32];
    snprintf(name, sizeof name, "task%d", number);
    for (size_t i = 0; i < client_project_count(world->client); i++) {
        struct task *task = INDEX_FIND(&client_project(world->client, i)->tasks, name, struct task);
        if (task)
            return task;
    }
    return NULL;
}

/* Replaces the client with one that knows only what is on disk. */
static void boot(void)
{
    struct error error;
    struct client *old = world->client,
                  *client = client_new(old->log, rng_next(&world->rng), world->now);
    struct host_info info = { .p_ncpus = CPUS, .m_nbytes = 16e9, .d_total = 1e12, .d_free = 1e12 };
    struct event devices = { .kind = EVENT_DEVICES, .devices = old->machine.devices };
    struct ports ports = client->ports = old->ports;
    old->machine.devices = (struct devices){ 0 };
    for (size_t i = 0; i < old->event_count; i++)
        if (old->events[i].kind == EVENT_DEVICES)
            devices.devices = old->events[i].devices,
            old->events[i].devices = (struct devices){ 0 };
    if (world->store)
        store_close(world->store);
    uv_run(&world->loop, UV_RUN_DEFAULT);
    client_free(old);
    world->stage->client = world->client = client;
    world->stage->request_count = world->pending_count = 0;
    world->store = store_open(&world->loop, client, STORE_FILE, &error);
    ck_assert_msg(world->store, "%s", error.text);
    world->real_store = client->ports.store;
    client->ports.store = ports.store;
    client->ports.store.save = save;
    client->ports.store.forget = forget;

    strings_add(&info.platforms, "test");
    client_describe_host(client, &info);
    for (int slot = 0; slot < SLOTS_MOST; slot++)
        if (world->tenants[slot])
            client_note_slot(client, slot, task_numbered(world->tenants[slot]));
    client_start(client);
    client_post(client, &devices);
    for (int p = 0; p < PROJECTS; p++) {
        char url[32];
        snprintf(url, sizeof url, "https://p%d.test/", p);
        command_take_account(client,
                             &(struct account){ url, "key", .prefs.resource_share = 50.0 * p });
    }
}

static struct pending *pending_for(const void *subject)
{
    for (size_t i = 0; i < world->pending_count; i++)
        if (world->pending[i].request.subject == subject)
            return &world->pending[i];
    static struct pending answered; /* the event is on its way to the core */
    return &answered;
}

static double work_left(const struct task *task)
{
    const struct truth *truth = truth_of(world, task);
    return fmax(truth->spec.seconds - truth->saved, 1);
}

static void take_request(struct request request)
{
    double delay = rng_between(&world->rng, 0, request.kind == TRANSFER ? 300 : 3);
    if (request.kind == CANCEL) {
        pending_for(request.subject)->cancelled = true;
    } else if (request.kind == SIGNAL) {
        struct pending *run = pending_for(request.subject);
        run->stopping |= request.detail >= SIGNAL_QUIT;
        run->paused = request.detail == SIGNAL_PAUSE;
        run->due = run->paused ? INFINITY
                               : world->now + (run->stopping || !run->request.subject
                                                   ? delay
                                                   : work_left(request.subject));
    } else {
        if (request.kind == START) {
            const struct task *task = request.subject;
            int number = (int)(truth_of(world, task) - world->tasks);
            ck_assert_msg(!truth_of(world, task)->finished, "%s is done again", task->name);
            world->tenants[task->slot] = number;
            delay = work_left(task);
        }
        *ARRAY_ADD(world->pending, world->pending_count) =
            (struct pending){ request, world->now, world->now + delay };
    }
}

static void check_host(void)
{
    double cpus = 0, gpus = 0, memory = 0;
    bool slots[SLOTS_MOST] = { 0 }, sound = world->client->busy == (int)world->pending_count;
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        sound &= !slots[task->slot];
        slots[task->slot] = true;
        if (task->job.running) {
            cpus += task->job.lane->resource == CPU ? task->job.lane->cpus : 0;
            gpus += task->job.lane->gpus;
            memory += task->job.memory;
        }
    }
    if (!sound || cpus > CPUS || gpus > GPUS + SLACK || memory > world->client->workload.memory)
        ck_abort_msg("%g CPUs, %g GPUs, %g bytes; %d in flight, and %zu asked for", cpus, gpus,
                     memory, world->client->busy, world->pending_count);
}

static void excuse_all(const struct project *project)
{
    INDEX_EACH (task, &project->tasks, struct task)
        truth_of(world, task)->excused = true;
}

static void meddle(void)
{
    struct client *client = world->client;
    struct project *project =
        client_project(client, rng_next(&world->rng) % client_project_count(client));
    struct task *task = task_numbered(world->stage->jobs_made - (int)(rng_next(&world->rng) % 10));
    bool on = rng_next(&world->rng) % 4 == 0;
    uint64_t action = rng_next(&world->rng) % 100;
    if (action < 20 && task && on) {
        command_suspend_task(client, task, true);
    } else if (action < 20) {
        INDEX_EACH (each, &project->tasks, struct task)
            command_suspend_task(client, each, false);
    } else if (action < 25 && task) {
        truth_of(world, task)->excused = true;
        command_abort_task(client, task);
    } else if (action < 45) {
        command_suspend_project(client, project, on);
    } else if (action < 55) {
        command_no_new_work(client, project, on);
    } else if (action < 75) {
        command_set_mode(client, (enum activity)(action % ACTIVITIES), MODE_NEVER,
                         rng_between(&world->rng, 1, HOUR));
    } else if (action < 77) {
        excuse_all(project);
        command_reset(client, project);
    } else if (action < 85) {
        double step = rng_between(&world->rng, -DAY, DAY);
        client_shift_clock(client, step);
        world->now += step;
        for (size_t i = 0; i < world->pending_count; i++) {
            world->pending[i].since += step;
            world->pending[i].due += step;
        }
    } else {
        command_update(client, project);
    }
}

static double settle(void)
{
    double due = 0;
    for (int steps = 0; (due = client_step(world->client)) <= world->client->now; steps++)
        if (steps > 1000)
            ck_abort_msg("the client never comes to rest");
    for (size_t i = 0; i < world->stage->request_count; i++)
        take_request(world->stage->requests[i]);
    world->stage->request_count = 0;
    check_host();
    return due;
}

static void live(double seconds)
{
    for (double lived = 0; lived < seconds;) {
        double due = fmin(settle(), world->now + DAY);
        if (world->client->disk_failing)
            due = fmin(due, world->now + 100);
        size_t first = world->pending_count;
        for (size_t i = 0; i < world->pending_count; i++)
            if (world->pending[i].due <= due)
                due = world->pending[first = i].due;
        double passed = fmax(due - world->now, 0);
        lived += passed;
        client_advance(world->client, world->now = fmax(due, world->now));
        if (first < world->pending_count) {
            struct pending pending = world->pending[first];
            world->pending[first] = world->pending[--world->pending_count];
            world_answer(world, &pending);
        } else if (world->client->disk_failing) {
            client_post(world->client, &(struct event){ .kind = EVENT_DISK_READY });
        }
        if (chance(world, 0.004)) {
            world->crashes++;
            boot();
        } else if (chance(world, 0.005 + 2 * passed / DAY)) {
            meddle();
        }
    }
}

static void calm_down(void)
{
    world->trouble = 0;
    world->has_work = false;
    for (size_t i = 0; i < client_project_count(world->client); i++) {
        struct project *project = client_project(world->client, i);
        command_suspend_project(world->client, project, false);
        command_no_new_work(world->client, project, false);
        INDEX_EACH (task, &project->tasks, struct task)
            command_suspend_task(world->client, task, false);
    }
    live(60 * DAY);
}

static void audit(void)
{
    int successes = 0;
    for (int number = 1; number <= world->stage->jobs_made; number++) {
        if (!world->tasks[number].reported)
            ck_abort_msg("task%d was never reported", number);
        successes += world->tasks[number].finished;
    }
    ck_assert_int_gt(successes, 500);
    ck_assert_int_gt(world->crashes, 50);
    boot();
    live(60);
    for (size_t i = 0; i < client_project_count(world->client); i++) {
        const struct project *project = client_project(world->client, i);
        ck_assert(!project->tasks.head && !project->files.head && !project->supplier.jobs);
    }
    for (size_t slot = 0; slot < world->client->slot_count; slot++)
        ck_assert(!world->client->slots[slot].taken);
    ck_assert_int_eq(stage_logged(world->stage, "stored record"), 0);
}

TEST_LOOP(every_task_is_accounted_for, 4)
{
    struct error error;
    struct scratch directory = scratch_directory();
    ck_assert_int_eq(chdir(directory.path), 0);
    const char *seed = getenv("GLEANER_TEST_SEED");
    world = NEW(struct world);
    world->rng.state = (uint64_t)_i + 4 * (seed ? strtoull(seed, NULL, 10) : 0);
    world->stage = stage_new(CPUS, GPUS);
    world->client = world->stage->client;
    world->now = world->client->now;
    world->trouble = 1;
    world->has_work = true;
    uv_loop_init(&world->loop);
    boot();
    live(2 * 365 * DAY);
    calm_down();
    audit();

    store_close(world->store);
    uv_run(&world->loop, UV_RUN_DEFAULT);
    uv_loop_close(&world->loop);
    stage_free(world->stage);
    free(world->pending);
    free(world);
    ck_assert(chdir("/") == 0 && fs_remove(directory.path, &error));
}
