#include "client/core/timebook.h"

#include "client/core/client.h"
#include "lib/text.h"

static const struct {
    const char *key, *text;
} states[DEVICE_STATES] = {
    { "busy", N_("%.1f%% busy") },
    { "initial_idle", N_("%.1f%% initial idle") },
    { "starved", N_("%.1f%% starved") },
    { "waiting", N_("%.1f%% waiting (%s)") },
    { "suspended", N_("%.1f%% suspended (%s)") },
};

static void book(struct device_sheet *sheet, struct time_part part)
{
    if (part.seconds <= 0)
        return;
    size_t place = 0;
    for (; place < sheet->part_count && sheet->parts[place].state <= part.state; place++)
        if (sheet->parts[place].state == part.state &&
            text_equal(sheet->parts[place].cause, part.cause)) {
            sheet->parts[place].seconds += part.seconds;
            return;
        }
    (void)ARRAY_ADD(sheet->parts, sheet->part_count);
    memmove(&sheet->parts[place + 1], &sheet->parts[place],
            (sheet->part_count - 1 - place) * sizeof part);
    sheet->parts[place] = part;
}

/* A card that is found late has been idle until then. */
static void open_sheets(struct timebook *timebook, const struct workload *workload)
{
    for (int r = 0; r < workload->resource_count; r++)
        while (timebook->known[r] < (r == CPU ? 1 : workload->resources[r].count)) {
            struct device_sheet *sheet = ARRAY_ADD(timebook->sheets, timebook->sheet_count);
            sheet->resource = r;
            sheet->instance = timebook->known[r]++;
            book(sheet, (struct time_part){ DEVICE_INITIAL_IDLE, NULL, timebook->elapsed });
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
    case WAIT_APP_LIMIT:
    case WAIT_PROJECT_LIMIT:
        return N_("max_concurrent");
    default:
        return N_("task switch");
    }
}

/* What holds up the lane's next task, or NULL if it has none. */
static const char *lane_cause(const struct client *client, const struct lane *lane)
{
    const struct version *version = OWNER(lane, struct version, lane);
    const struct supplier *supplier = lane->supplier;
    for (enum job_queue queue = QUEUE_STARTED; queue <= QUEUE_READY; queue++)
        LIST_EACH (job, &lane->queues[queue], struct job, link)
            if (!job->running)
                return ready_cause(&client->workload, job);
    if (lane->queues[QUEUE_COMING].count)
        return N_("downloads");
    if (version->tasks <= lane->queues[QUEUE_STARTED].count)
        return NULL;
    bool has_work =
        index_count(&version->project->tasks) > supplier->uploading + supplier->backlog.count;
    if (supplier->suspended_jobs || (supplier->suspended && has_work))
        return N_("suspended tasks");
    if (has_work && version->paused_until > client->now)
        return N_("failing app");
    return supplier->supplies[lane->resource].deferred ? N_("postponed tasks") : NULL;
}

static struct time_part idle_part(const struct client *client, const struct device_sheet *sheet,
                                  double seconds)
{
    int r = sheet->resource;
    enum suspend_reason why =
        client_suspend_reason(client, r == CPU ? ACTIVITY_TASKS : ACTIVITY_GPU);
    if (allotment_is_leaving(&client->allotment)) /* which managers know only as the user's order */
        return (struct time_part){ DEVICE_SUSPENDED, report_reason_text(REPORT_CLOSING), seconds };
    if (why)
        return (struct time_part){ DEVICE_SUSPENDED, suspend_reason_text((int)why), seconds };
    if (sheet->instance >= client->workload.resources[r].count)
        return (struct time_part){ DEVICE_SUSPENDED, N_("not in use"), seconds };
    if (!sheet->has_worked)
        return (struct time_part){ DEVICE_INITIAL_IDLE, NULL, seconds };
    EACH_LANE (lane, &client->workload) {
        bool is_here = lane->resource == r && !lane->background &&
                       (r == CPU || lane->devices & device_bit(sheet->instance));
        const char *cause = is_here ? lane_cause(client, lane) : NULL;
        if (cause)
            return (struct time_part){ DEVICE_WAITING, cause, seconds };
    }
    return (struct time_part){ DEVICE_STARVED, NULL, seconds };
}

/* The instances of a device that tasks hold, by what those tasks are doing. */
enum { COMPUTING, RESTING, STAGING, HOLDS };

static void add_holds(const struct client *client, const struct device_sheet *sheet, double *holds)
{
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct job *job = &task->job;
        const struct lane *lane = job->lane;
        if (!job->running || lane->background)
            continue;
        bool on_card =
            lane->resource == sheet->resource && job->devices & device_bit(sheet->instance);
        double held = sheet->resource == CPU ? lane->cpus : on_card ? lane->gpus : 0;
        double rest = task->resting ? 1 : job->withheld;
        holds[RESTING] += held * rest;
        holds[task->state == TASK_STAGING ? STAGING : COMPUTING] += held * (1 - rest);
    }
}

static void advance_sheet(const struct client *client, struct device_sheet *sheet, double seconds)
{
    double holds[HOLDS] = { 0 }, left = 1;
    double instances = sheet->resource == CPU ? client->workload.resources[CPU].count : 1;
    add_holds(client, sheet, holds);
    sheet->has_worked |= holds[COMPUTING] > 0;
    struct time_part parts[HOLDS] = { { DEVICE_BUSY, NULL, 0 },
                                      { DEVICE_SUSPENDED, N_("throttle"), 0 },
                                      { DEVICE_WAITING, N_("staging"), 0 } };
    for (size_t i = 0; sheet->has_worked && i < HOLDS; i++) {
        double share = holds[i] / instances > left - SLACK ? left : holds[i] / instances;
        parts[i].seconds = share * seconds;
        book(sheet, parts[i]);
        left -= share;
    }
    if (left > 0)
        book(sheet, idle_part(client, sheet, left * seconds));
}

void timebook_advance(struct client *client, double seconds)
{
    struct timebook *timebook = &client->timebook;
    open_sheets(timebook, &client->workload);
    for (size_t i = 0; i < timebook->sheet_count; i++)
        advance_sheet(client, &timebook->sheets[i], seconds);
    timebook->elapsed += seconds;
}

void timebook_note_sleep(struct client *client, double seconds)
{
    struct timebook *timebook = &client->timebook;
    open_sheets(timebook, &client->workload);
    for (size_t i = 0; i < timebook->sheet_count; i++)
        book(&timebook->sheets[i],
             (struct time_part){ DEVICE_SUSPENDED, N_("host asleep or off"), seconds });
    timebook->elapsed += seconds;
}

void timebook_free(struct timebook *timebook)
{
    for (size_t i = 0; i < timebook->sheet_count; i++)
        free(timebook->sheets[i].parts);
    free(timebook->sheets);
}

const struct device_sheet *timebook_sheet(const struct timebook *timebook, int resource,
                                          int instance)
{
    for (size_t i = 0; i < timebook->sheet_count; i++)
        if (timebook->sheets[i].resource == resource && timebook->sheets[i].instance == instance)
            return &timebook->sheets[i];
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

void timebook_describe_sheet(const struct timebook *timebook, const struct device_sheet *sheet,
                             struct buf *out)
{
    for (size_t i = 0, shown = 0; i < sheet->part_count; i++) {
        const struct time_part *part = &sheet->parts[i];
        double percent = 100 * part->seconds / timebook->elapsed;
        if (percent < 0.05)
            continue;
        buf_puts(out, shown++ ? ", " : "");
        buf_printf(out, _(states[part->state].text), percent, _(part->cause));
    }
}

void timebook_describe(const struct client *client, const char *between, struct buf *out)
{
    for (size_t i = 0; i < client->timebook.sheet_count; i++) {
        const struct device_sheet *sheet = &client->timebook.sheets[i];
        char *title = device_title(client, sheet->resource, sheet->instance);
        buf_puts(out, i ? between : "");
        text_add_printable(out, title);
        buf_puts(out, ": ");
        timebook_describe_sheet(&client->timebook, sheet, out);
        free(title);
    }
}
