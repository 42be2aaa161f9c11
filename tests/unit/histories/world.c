/* The passing of time, restarts, and the checks that do not belong to a port. */
#include "tests/unit/histories/world.h"

#include <math.h>

#define RECOVERY (12 * HOUR) /* the longest back-off, and then a transfer's */
#define DRAINING (10 * DAY)
#define DISK_RETRY 100.0
#define POLL_IN_TRIAL 10.0
#define POLL_OTHERWISE 600.0

enum { POLLED_ONE_IN = 15 }; /* of the worlds: the tuner needs polls, and they take time */

void violate(struct world *world, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!*world->violation)
        vsnprintf(world->violation, sizeof world->violation, format, args);
    va_end(args);
}

struct task *task_numbered(const struct world *world, int number)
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

struct pending *pending_for(struct world *world, enum request_kind kind, const void *subject)
{
    for (struct pending *each = world->pending; each < world->pending + world->pending_count;
         each++)
        if (each->request.subject == subject && (each->request.kind == START) == (kind == START))
            return each;
    return NULL; /* its event is on the way to the core */
}

void world_configure(struct world *world)
{
    struct settings settings = settings_default();
    settings.prefs.work_buf_min_days = 0.02;
    settings.prefs.work_buf_additional_days = 0.05;
    settings.prefs.ram_max_used_idle_pct = suffers(world, LITTLE_MEMORY) ? 15 : 90;
    settings.log_flags.task_debug = getenv("GLEANER_HISTORY");
    client_configure(world->client, &settings);
}

static void take_slots(struct world *world)
{
    struct found_slot found[SLOTS_MOST];
    char labels[SLOTS_MOST][32];
    size_t count = 0;
    for (int slot = 0; slot < SLOTS_MOST; slot++) {
        int label = world->slots[slot].label;
        if (!label)
            continue;
        snprintf(labels[slot], sizeof *labels, "p%d.test/task%d", world->tasks[label].project,
                 label);
        found[count++] = (struct found_slot){ slot, labels[slot], world->slots[slot].has_run };
    }
    client_take_slots(world->client, found, count);
}

void world_boot(struct world *world)
{
    struct client *old = world->client;
    struct client *client =
        client_new(old->log, rng_next(&world->rng), world->now + world->clock_error);
    struct host_info info = { .p_ncpus = CPUS, .m_nbytes = 16e9, .d_total = 1e12, .d_free = 1e12 };
    client->ports = old->ports;
    store_detach(world);
    client_free(old);
    world->stage->client = world->client = client;
    world->stage->request_count = world->pending_count = 0;
    world->runs++;
    store_attach(world);
    strings_add(&info.platforms, "test");
    client_describe_host(client, &info);
    world_configure(world);
    take_slots(world);
    client_start(client);
    stage_find_gpus(world->stage, 1);
    for (int p = 0; p < world->projects; p++) {
        char url[32];
        snprintf(url, sizeof url, "https://p%d.test/", p);
        command_take_account(client, &(struct account){ url, "key", .prefs.resource_share = 100 });
    }
}

static void print_message(void *world, const struct log_entry *message)
{
    printf("%9.0f %s\n", ((struct world *)world)->now - START_TIME, message->text);
}

struct world *world_new(uint64_t seed, uv_loop_t *loop)
{
    struct world *world = NEW(struct world);
    world->rng.state = seed;
    world->stage = stage_new(CPUS, 0);
    world->client = world->stage->client;
    world->now = START_TIME;
    world->projects = 1 + (int)(seed % PROJECTS_MOST);
    world->has_work = true;
    world->next_poll = seed % POLLED_ONE_IN ? INFINITY : world->now;
    world->loop = loop;
    world->stage->log.sink = getenv("GLEANER_HISTORY") ? print_message : NULL;
    world->stage->log.context = world;
    world_boot(world);
    return world;
}

void world_free(struct world *world)
{
    store_detach(world);
    store_forget_rows(world, 0);
    stage_free(world->stage);
    free(world->rows);
    free(world->pending);
    free(world);
}

static void take_request(struct world *world, struct request request)
{
    if (request.kind == CANCEL || request.kind == SIGNAL) {
        struct pending *target =
            pending_for(world, request.kind == SIGNAL ? START : TRANSFER, request.subject);
        if (target && request.kind == SIGNAL)
            app_signal(world, target, (enum task_signal)request.detail);
        else if (target)
            target->cancelled = true;
        return;
    }
    double delay = rng_between(&world->rng, 0, request.kind == TRANSFER ? 60 : 3);
    *ARRAY_ADD(world->pending, world->pending_count) =
        (struct pending){ request, world->now + delay };
}

/* Returns whether every device works. */
static bool check_host(struct world *world)
{
    double cpus = 0, gpus = 0, feeders = 0;
    bool taken[SLOTS_MOST] = { 0 };
    LIST_EACH (task, &world->client->slotted, struct task, link) {
        if (taken[task->slot])
            violate(world, "two tasks have slot %d", task->slot);
        taken[task->slot] = true;
        cpus += task_is_computing(task) && task->job.queue->resource == CPU;
        gpus += task_is_computing(task) ? task->job.queue->gpus : 0;
        if (task_is_computing(task) && task->job.queue->resource != CPU)
            feeders += task->job.queue->cpus; /* which tuning sets to what it uses */
    }
    if (cpus > CPUS || gpus > 1 + SLACK)
        violate(world, "tasks run on %g CPUs and %g GPUs", cpus, gpus);
    if (world->client->busy != (int)world->pending_count)
        violate(world, "%d operations are awaited, and %zu were asked for", world->client->busy,
                world->pending_count);
    return cpus + floor(feeders + SLACK) >= CPUS && gpus > 0;
}

/* Returns when the client next wants to step, by the true clock. */
static double settle(struct world *world)
{
    double due = 0;
    for (int steps = 0;
         (due = client_step(world->client)) <= world->client->now && !*world->violation; steps++)
        if (steps > 1000)
            violate(world, "the client never comes to rest");
    for (size_t i = 0; i < world->stage->request_count; i++)
        take_request(world, world->stage->requests[i]);
    world->stage->request_count = 0;
    return due + world->client->wall_offset - world->clock_error + 1e-4;
}

/* Returns whether the request is over. */
static bool answer(struct world *world, struct pending *pending)
{
    static const enum event_kind kinds[REQUEST_KINDS] = { [READ_MASTER] = EVENT_MASTER_READ,
                                                          [CALL_SCHEDULER] = EVENT_REPLY,
                                                          [TRANSFER] = EVENT_TRANSFERRED,
                                                          [STAGE] = EVENT_STAGED,
                                                          [START] = EVENT_EXITED,
                                                          [COLLECT] = EVENT_COLLECTED,
                                                          [CLEAR] = EVENT_SLOT_CLEARED };
    enum request_kind kind = pending->request.kind;
    struct event event;
    memset(&event, 0, sizeof event);
    event.kind = kinds[kind];
    event.task = pending->request.subject;
    if (kind == COMMIT && (suffers(world, STORE_DOWN) || suffers(world, DISK_FULL))) {
        client_post(world->client,
                    &(struct event){ .kind = EVENT_DISK_FAULT, .error = error_of(ERR_DISK, "no") });
        pending->due = world->now + DISK_RETRY;
        return false;
    }
    if (kind == COMMIT) {
        store_answer_commit(world);
        return true;
    }
    if (kind <= TRANSFER && (pending->cancelled || suffers(world, OFFLINE)))
        error_set(&event.error, pending->cancelled ? ERR_CANCELLED : ERR_CONNECT, "no link");
    else if (kind == READ_MASTER)
        strings_add(&event.schedulers, "https://scheduler.test/");
    else if (kind == CALL_SCHEDULER)
        server_answer_call(world, &event);
    else if (kind == TRANSFER)
        server_answer_transfer(world, &event);
    else if (kind == STAGE)
        app_answer_stage(world, &event, pending->request.detail);
    else if (kind == COLLECT)
        app_answer_collect(world, &event);
    else if (kind == CLEAR)
        event.slot = pending->request.detail, app_answer_clear(world, &event);
    else if (!app_answer_start(world, &event, pending))
        return false;
    client_post(world->client, &event);
    return true;
}

/* The host's sensors and the user's settings follow the trouble. Returns when to look again. */
static double review_host(struct world *world)
{
    struct client *client = world->client;
    bool is_busy = suffers(world, BUSY_HOST);
    if (client->disk_failing && !suffers(world, DISK_FULL))
        client_post(client, &(struct event){ .kind = EVENT_DISK_READY });
    if (suffers(world, LITTLE_MEMORY) != (client->settings.prefs.ram_max_used_idle_pct < 90))
        world_configure(world);
    for (int i = 0; is_busy != client->limits.user.cpu_busy && i < 3; i++)
        client_post(client, &(struct event){
                                .kind = EVENT_READINGS,
                                .readings = { .span = 20, .has_load = true, .load = is_busy } });
    if (world->now >= world->next_poll) {
        app_poll(world);
        world->next_poll =
            world->now + (client->tuning.has_trials ? POLL_IN_TRIAL : POLL_OTHERWISE);
    }
    double due = fmin(client->disk_failing ? world->now + DISK_RETRY : INFINITY, world->next_poll);
    for (size_t i = 0; i < TROUBLES; i++)
        due = suffers(world, i) ? fmin(due, world->until[i]) : due;
    return due;
}

/* Ends early once `is_done`, if that is given, and returns whether it did. */
static bool live_until(struct world *world, double end, bool (*is_done)(struct world *))
{
    while (world->now < end && !*world->violation) {
        double due = fmin(review_host(world), end);
        due = fmin(due, settle(world));
        check_host(world);
        if (is_done && is_done(world))
            return true;
        struct pending *first = NULL;
        for (size_t i = 0; i < world->pending_count; i++)
            if (world->pending[i].due <= due)
                due = (first = &world->pending[i])->due;
        world->now = fmax(due, world->now);
        client_advance(world->client, world->now + world->clock_error - world->client->wall_offset);
        if (first && answer(world, first))
            *first = world->pending[--world->pending_count];
    }
    return false;
}

void world_live(struct world *world, double seconds)
{
    live_until(world, world->now + seconds, NULL);
    settle(world);
}

static void undo_the_users_orders(struct world *world)
{
    struct client *client = world->client;
    for (size_t i = 0; i < client_project_count(client); i++) {
        struct project *project = client_project(client, i);
        if (project->sched.suspended)
            command_suspend_project(client, project, false);
        command_no_new_work(client, project, false);
        INDEX_EACH (task, &project->tasks, struct task)
            command_suspend_task(client, task, false);
    }
}

/* Names something that should be gone by the end, or gives an empty text. */
static struct error leftover(const struct world *world)
{
    struct error found = { 0 };
    for (size_t slot = 0; slot < world->client->slot_count; slot++)
        if (world->client->slots[slot].taken)
            error_set(&found, 1, "slot %zu is never given up", slot);
    for (size_t i = 0; i < client_project_count(world->client); i++) {
        INDEX_EACH (file, &client_project(world->client, i)->files, struct file)
            error_set(&found, 1, "file %s is never deleted", file->name);
        INDEX_EACH (task, &client_project(world->client, i)->tasks, struct task)
            error_set(&found, 1, "%s is never done with", task->name);
    }
    for (int number = 1; number <= world->stage->jobs_made; number++)
        if (!world->tasks[number].reported)
            error_set(&found, 1, "task%d is never reported", number);
    return found;
}

static bool nothing_is_left(struct world *world)
{
    return !world->pending_count && !leftover(world).code;
}

void world_calm_down_and_audit(struct world *world)
{
    memset(world->until, 0, sizeof world->until);
    for (size_t i = 0; i < SLOTS_MOST; i++)
        world->slots[i].stuck = false;
    undo_the_users_orders(world);
    world->next_nature = SOUND;
    world_live(world, 5 * HOUR); /* what was running when the trouble ended proves nothing */
    if (!live_until(world, world->now + RECOVERY, check_host))
        violate(world, "a device is still idle long after the trouble has ended");
    client_note_clock_step(world->client, -world->clock_error);
    world->clock_error = 0;
    world->has_work = false;
    if (!live_until(world, world->now + DRAINING, nothing_is_left))
        violate(world, "%s", leftover(world).text);
}
