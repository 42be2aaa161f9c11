#include "client/core/step.h"

static const struct {
    const char *key, *text;
} states[DEVICE_STATES] = {
    { "busy", N_("%.1f%% busy") },
    { "initial_idle", N_("%.1f%% initial idle") },
    { "starved", N_("%.1f%% starved") },
    { "waiting", N_("%.1f%% waiting (%s)") },
    { "suspended", N_("%.1f%% suspended (%s)") },
};

static void add_time(struct device_times *times, struct time_part part)
{
    if (part.seconds <= 0)
        return;
    size_t place = 0;
    for (; place < times->part_count && times->parts[place].state <= part.state; place++)
        if (times->parts[place].state == part.state &&
            text_equal(times->parts[place].cause, part.cause)) {
            times->parts[place].seconds += part.seconds;
            return;
        }
    (void)ARRAY_ADD(times->parts, times->part_count);
    memmove(&times->parts[place + 1], &times->parts[place],
            (times->part_count - 1 - place) * sizeof part);
    times->parts[place] = part;
}

/* A card that is found late has been idle until then. */
static void add_devices(struct device_time *device_time, const struct workload *workload)
{
    for (int r = 0; r < workload->resource_count; r++)
        while (device_time->known[r] < (r == CPU ? 1 : workload->resources[r].count)) {
            struct device_times *times = ARRAY_ADD(device_time->devices, device_time->device_count);
            times->resource = r;
            times->instance = device_time->known[r]++;
            add_time(times, (struct time_part){ DEVICE_INITIAL_IDLE, NULL, device_time->elapsed });
        }
}

static const char *ready_cause(const struct workload *workload, const struct job *job)
{
    switch (run_wait_reason(workload, job)) {
    case WAIT_MEMORY:
        return N_("memory");
    case WAIT_CPUS:
        return N_("too few free CPUs");
    case WAIT_NO_DEVICE:
        return N_("too few free GPUs");
    case WAIT_TUNING:
        return N_("tuning");
    case WAIT_APP_LIMIT:
    case WAIT_PROJECT_LIMIT:
        return N_("max_concurrent");
    default:
        return N_("task switch");
    }
}

/* What holds up the queue's next task, or NULL if it has none. */
static const char *queue_cause(const struct client *client, const struct version_queue *queue)
{
    const struct version *version = OWNER(queue, struct version, queue);
    const struct project_sched *sched = queue->sched;
    for (enum job_state state = JOB_STARTED; state <= JOB_READY; state++)
        LIST_EACH (job, &queue->jobs[state], struct job, link)
            if (!job->running)
                return ready_cause(&client->workload, job);
    if (queue->jobs[JOB_DOWNLOADING].count)
        return N_("downloads");
    if (version->tasks <= queue->jobs[JOB_STARTED].count)
        return NULL;
    bool has_work = index_count(&version->project->tasks) > sched->uploading + sched->backlog.count;
    if (sched->suspended_jobs || (sched->suspended && has_work))
        return N_("suspended tasks");
    if (has_work && version->paused_until > client->now)
        return N_("failing app");
    return sched->rsc[queue->resource].deferred ? N_("postponed tasks") : NULL;
}

static struct time_part idle_part(const struct client *client, const struct device_times *times,
                                  double seconds)
{
    int r = times->resource;
    const struct cause *suspended = client->limits.verdict.of[client_activity_of(client, r)].cause;
    if (suspended)
        return (struct time_part){ DEVICE_SUSPENDED, suspended->text, seconds };
    if (times->instance >= client->workload.resources[r].count)
        return (struct time_part){ DEVICE_SUSPENDED, N_("not in use"), seconds };
    if (!times->has_worked)
        return (struct time_part){ DEVICE_INITIAL_IDLE, NULL, seconds };
    EACH_QUEUE (queue, &client->workload) {
        bool is_here = queue->resource == r && !queue->background &&
                       (r == CPU || queue->devices & device_bit(times->instance));
        const char *cause = is_here ? queue_cause(client, queue) : NULL;
        if (cause)
            return (struct time_part){ DEVICE_WAITING, cause, seconds };
    }
    EACH_PROJECT (project, client)
        if (project->sched.rsc[r].why == FETCH_DISK_FULL ||
            (project->sched.why == FETCH_DISK_FULL && !project->sched.rsc[r].why))
            return (struct time_part){ DEVICE_WAITING, N_("disk space"), seconds };
    return (struct time_part){ DEVICE_STARVED, NULL, seconds };
}

/* The instances of a device that tasks hold, by what those tasks are doing. */
enum { COMPUTING, RESTING, STAGING, HOLDS };

static void add_holds(const struct client *client, const struct device_times *times, double *holds)
{
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct job *job = &task->job;
        const struct version_queue *queue = job->queue;
        if (!job->running || queue->background)
            continue;
        bool on_card =
            queue->resource == times->resource && job->devices & device_bit(times->instance);
        double held = times->resource == CPU ? queue->cpus : on_card ? queue->gpus : 0;
        double rest = task->state == TASK_RESTING ? 1 : job->withheld;
        holds[RESTING] += held * rest;
        holds[task->state == TASK_STAGING ? STAGING : COMPUTING] += held * (1 - rest);
    }
}

static void advance_device(const struct client *client, struct device_times *times, double seconds)
{
    double holds[HOLDS] = { 0 }, left = 1;
    double instances = times->resource == CPU ? client->workload.resources[CPU].count : 1;
    add_holds(client, times, holds);
    times->has_worked |= holds[COMPUTING] > 0;
    struct time_part parts[HOLDS] = { { DEVICE_BUSY, NULL, 0 },
                                      { DEVICE_SUSPENDED, N_("throttle"), 0 },
                                      { DEVICE_WAITING, N_("staging"), 0 } };
    for (size_t i = 0; times->has_worked && i < HOLDS; i++) {
        double share = holds[i] / instances > left - SLACK ? left : holds[i] / instances;
        parts[i].seconds = share * seconds;
        add_time(times, parts[i]);
        left -= share;
    }
    if (left > 0)
        add_time(times, idle_part(client, times, left * seconds));
}

void device_time_advance(struct client *client, double seconds)
{
    struct device_time *device_time = &client->device_time;
    add_devices(device_time, &client->workload);
    for (size_t i = 0; i < device_time->device_count; i++)
        advance_device(client, &device_time->devices[i], seconds);
    device_time->elapsed += seconds;
}

void device_time_note_sleep(struct client *client, double seconds)
{
    struct device_time *device_time = &client->device_time;
    add_devices(device_time, &client->workload);
    for (size_t i = 0; i < device_time->device_count; i++)
        add_time(&device_time->devices[i],
                 (struct time_part){ DEVICE_SUSPENDED, N_("host asleep or off"), seconds });
    device_time->elapsed += seconds;
}

void device_time_free(struct device_time *device_time)
{
    for (size_t i = 0; i < device_time->device_count; i++)
        free(device_time->devices[i].parts);
    free(device_time->devices);
}

const struct device_times *device_time_find(const struct device_time *device_time, int resource,
                                            int instance)
{
    for (size_t i = 0; i < device_time->device_count; i++)
        if (device_time->devices[i].resource == resource &&
            device_time->devices[i].instance == instance)
            return &device_time->devices[i];
    return NULL;
}

const char *device_state_key(enum device_state state)
{
    return states[state].key;
}

char *device_title(const struct client *client, int resource, int instance)
{
    const char *type = client->workload.resources[resource].name;
    if (resource == CPU)
        return xstrdup(type);
    const struct device *card = devices_instance(&client->machine.devices, type, instance);
    return text_format("%s %d", type, card ? card->number : instance);
}

void device_time_describe_one(const struct device_time *device_time,
                              const struct device_times *times, struct buf *out)
{
    for (size_t i = 0, shown = 0; i < times->part_count; i++) {
        const struct time_part *part = &times->parts[i];
        double percent = 100 * part->seconds / device_time->elapsed;
        if (percent < 0.05)
            continue;
        buf_puts(out, shown++ ? ", " : "");
        buf_puts(
            out,
            message_format(states[part->state].text, percent, message_of(part->cause).text).text);
    }
}

void device_time_describe(const struct client *client, const char *between, struct buf *out)
{
    for (size_t i = 0; i < client->device_time.device_count; i++) {
        const struct device_times *times = &client->device_time.devices[i];
        char *title = device_title(client, times->resource, times->instance);
        buf_puts(out, i ? between : "");
        text_add_printable(out, title);
        buf_puts(out, ": ");
        device_time_describe_one(&client->device_time, times, out);
        free(title);
    }
}
