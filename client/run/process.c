/* Minds running apps: their messages, their status, their use of memory and disk, and their end.
 * Nothing that an app writes wakes the client, so one slow tick serves them all. */
#include <math.h>

#include "client/proto/app.h"
#include "client/run/child.h"
#include "client/run/internal.h"
#include "client/run/slot.h"
#include "lib/channel.h"
#include "lib/fs.h"
#include "lib/work.h"

#define TICK 10.0         /* well inside the 30 s after which an old app gives up on heartbeats */
#define STATUS_PERIOD 1.0 /* an app refills an empty status channel this soon */
#define WATCH_LINGER 3.0
#define MESSAGE_RETRY 0.1
#define TERMINATE_AFTER 5.0
#define KILL_AFTER 8.0
#define MEMORY_PERIOD 60.0
#define DISK_PERIOD 300.0

struct process {
    struct work work;
    struct run *run;
    struct task *task;
    struct link link; /* listed from its start to its end */
    struct launch launch;
    struct buf init_data;
    struct child *child;
    struct segment *segment;
    int pid;
    struct event exit;

    enum task_signal wanted, told; /* only the latest wish matters, so none is queued */
    double wanted_since;
    int force_used; /* 1 once terminated, 2 once killed */
    bool needs_heartbeats, offline;
    double status_read, memory_read, disk_read;
};

struct sample {
    int pid;
    struct slot_plan plan; /* with no path, the disk is not measured */
    struct progress progress;
};

struct survey {
    struct work work;
    struct run *run;
    struct sample *samples;
    size_t count;
};

static void on_timer(uv_timer_t *timer);

static void post_progress(const struct process *process, const struct progress *progress)
{
    client_post(
        process->run->client,
        &(struct event){ .kind = EVENT_PROGRESS, .task = process->task, .progress = *progress });
}

/* The channel holds the first status that the app wrote after it was last emptied. */
static void read_status(struct process *process, double now)
{
    char text[CHANNEL_SIZE];
    struct progress progress = { 0 };
    if (channel_receive(process->segment, CHANNEL_STATUS, text)) {
        progress = app_status_read(text);
        progress.age = fmax(now - process->status_read - STATUS_PERIOD / 2, 0);
    }
    process->status_read = now;
    post_progress(process, &progress);
}

static void send_heartbeat(struct process *process)
{
    struct buf text = { 0 };
    heartbeat_write(process->run->client, process->task, &text);
    if (channel_send(process->segment, CHANNEL_HEARTBEAT, text.data))
        process->offline = client_suspend_reason(process->run->client, ACTIVITY_NETWORK);
    buf_free(&text);
}

/* Passes on the core's latest wish, with more force as time passes. Returns when to look again. */
static double press(struct process *process, double now)
{
    static const char *const messages[] = { [SIGNAL_PAUSE] = "<suspend/>",
                                            [SIGNAL_RESUME] = "<resume/>",
                                            [SIGNAL_QUIT] = "<quit/>",
                                            [SIGNAL_ABORT] = "<abort/>" };
    double waited = now - process->wanted_since, due = INFINITY;
    if (process->told != process->wanted) {
        if (channel_send(process->segment, CHANNEL_CONTROL, messages[process->wanted]))
            process->told = process->wanted;
        else
            due = now + fmax(MESSAGE_RETRY, waited);
    }
    if (process->wanted < SIGNAL_QUIT || process->force_used == 2)
        return due;
    double limit = process->force_used ? KILL_AFTER : TERMINATE_AFTER;
    if (waited < limit)
        return fmin(due, process->wanted_since + limit);
    (process->force_used++ ? process_kill : process_terminate)(process->pid);
    return now;
}

static void schedule(struct run *run)
{
    double now = monotonic_now(), due = run->processes.count ? run->next_tick : INFINITY;
    LIST_EACH (process, &run->processes, struct process, link)
        due = fmin(due, press(process, now));
    timer_after(&run->timer, on_timer, due - now);
}

static void do_survey(struct work *work)
{
    struct survey *survey = OWNER(work, struct survey, work);
    for (size_t i = 0; i < survey->count; i++) {
        struct sample *sample = &survey->samples[i];
        sample->progress.memory = process_memory(sample->pid);
        if (sample->plan.path)
            sample->progress.disk = slot_disk_usage(&sample->plan);
        slot_plan_free(&sample->plan);
    }
}

static void on_survey(struct work *work)
{
    struct survey *survey = OWNER(work, struct survey, work);
    size_t next = 0; /* the samples are in the list's order, less the processes that have ended */
    LIST_EACH (process, &survey->run->processes, struct process, link)
        for (size_t i = next; i < survey->count; i++)
            if (survey->samples[i].pid == process->pid) {
                post_progress(process, &survey->samples[i].progress);
                next = i + 1;
                break;
            }
    survey->run->surveying = false;
    free(survey->samples);
    free(survey);
}

static void start_survey(struct run *run, double now)
{
    bool due = false;
    LIST_EACH (process, &run->processes, struct process, link)
        due |= now >= process->memory_read + MEMORY_PERIOD;
    if (!due || run->surveying)
        return;
    struct survey *survey = NEW(struct survey);
    survey->run = run;
    LIST_EACH (process, &run->processes, struct process, link) {
        struct sample *sample = ARRAY_ADD(survey->samples, survey->count);
        sample->pid = process->pid;
        process->memory_read = now;
        if (now >= process->disk_read + DISK_PERIOD) {
            sample->plan = slot_plan_make(process->task);
            process->disk_read = now;
        }
    }
    run->surveying = true;
    work_start(run->loop, &survey->work, do_survey, on_survey);
}

static void tick(struct run *run, double now)
{
    bool offline = client_suspend_reason(run->client, ACTIVITY_NETWORK);
    LIST_EACH (process, &run->processes, struct process, link) {
        read_status(process, now);
        if (process->needs_heartbeats || process->offline != offline)
            send_heartbeat(process);
    }
    start_survey(run, now);
    run->next_tick = now + (now < run->watched_until ? STATUS_PERIOD : TICK);
}

static void on_timer(uv_timer_t *timer)
{
    struct run *run = timer->data;
    double now = monotonic_now();
    if (now >= run->next_tick)
        tick(run, now);
    schedule(run);
}

void run_watch(struct run *run)
{
    double now = monotonic_now();
    run->watched_until = now + WATCH_LINGER;
    if (run->processes.count && run->next_tick > now + STATUS_PERIOD) {
        tick(run, now);
        schedule(run);
    }
}

static void report_exit(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    process->task->process = NULL;
    client_post(process->run->client, &process->exit);
    segment_close(process->segment);
    free(process->launch.directory);
    free(process);
}

static void read_ending(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    slot_read_ending(process->launch.directory, &process->exit.ending);
}

static void on_child_ended(void *context, struct ending *ending)
{
    struct process *process = context;
    struct run *run = process->run;
    read_status(process, monotonic_now());
    list_remove(&run->processes, &process->link);
    if (!run->processes.count)
        uv_timer_stop(&run->timer);
    process->exit.ending = *ending;
    work_start(run->loop, &process->work, read_ending, report_exit);
}

static void launch(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    struct error *error = &process->exit.error;
    char *path = text_format("%s/init_data.xml", process->launch.directory);
    if (!error->code && fs_write(path, process->init_data.data, process->init_data.size, error))
        process->segment = segment_create(process->launch.directory, error);
    if (process->segment)
        process->child = child_start(&process->launch, error);
    free(path);
    buf_free(&process->init_data);
    strings_free(&process->launch.words);
    text_set(&process->launch.library_path, NULL);
}

static void on_launched(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    struct run *run = process->run;
    if (!process->child) {
        report_exit(work);
        return;
    }
    double now = monotonic_now();
    if (!run->processes.count)
        run->next_tick = now + TICK;
    process->pid = child_pid(process->child);
    process->status_read = process->disk_read = now;
    process->memory_read = now - MEMORY_PERIOD + TICK / 2;
    list_append(&run->processes, &process->link);
    child_watch(process->child, run->loop, on_child_ended, process);
    client_post(
        run->client,
        &(struct event){ .kind = EVENT_STARTED, .task = process->task, .pid = process->pid });
    send_heartbeat(process);
    schedule(run);
}

static enum child_priority priority_for(const struct client *client, const struct version *version)
{
    if (client->settings.options.no_priority_change)
        return PRIORITY_UNCHANGED;
    return version->gpu_type || version->lane.cpus < 1 || version->is_wrapper ? PRIORITY_LOW
                                                                              : PRIORITY_IDLE;
}

void process_start(void *self, struct task *task)
{
    struct run *run = self;
    struct process *process = task->process = NEW(struct process);
    process->run = run;
    process->task = task;
    process->exit.kind = EVENT_EXITED;
    process->exit.task = task;
    process->wanted = process->told = SIGNAL_RESUME;
    process->needs_heartbeats =
        !version_api_from(task->version, 7, 2); /* later ones watch our id */
    process->launch.directory = slot_path(task->slot);
    process->launch.library_path = text_format("../../projects/%s:.:../..", task->project->escaped);
    process->launch.priority = priority_for(run->client, task->version);
    app_command(run->client, task, &process->launch.words, &process->exit.error);
    init_data_write(run->client, task, run->directory, (int)uv_os_getpid(), &process->init_data);
    work_start(run->loop, &process->work, launch, on_launched);
}

void process_signal(void *self, struct task *task, enum task_signal signal)
{
    struct process *process = task->process;
    if (!process)
        return;
    process->wanted = signal;
    process->wanted_since = monotonic_now();
    if (link_is_listed(&process->link) && isfinite(press(process, process->wanted_since)))
        timer_after(&((struct run *)self)->timer, on_timer, 0);
}
