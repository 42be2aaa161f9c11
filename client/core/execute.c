/* Carries out the run plan, and decides what the end of a process means. */
#include <math.h>

#include "client/core/internal.h"

#define DISK_RETRY 60.0
#define SHORTEST_TIME_LIMIT 120.0 /* a lower one is a project's mistake */
#define FALLBACK_TIME_LIMIT (12 * HOUR)

enum { EARLY_EXITS_MOST = 100, EARLY_EXITS_AT_ONCE = 3 };

static struct task *task_of(struct job *job)
{
    return OWNER(job, struct task, job);
}

static void signal_task(struct client *client, struct task *task, enum task_signal signal)
{
    client->ports.run.signal(client->ports.run.self, task, signal);
}

void execute_stop(struct client *client, struct task *task, enum task_signal signal)
{
    if (task->state == TASK_STOPPING)
        return;
    task_enter(client, task, TASK_STOPPING);
    signal_task(client, task, signal);
}

static void PRINTF(4, 5)
    fail(struct client *client, struct task *task, int exit_status, const char *format, ...)
{
    struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    say(client, task->project, LOG_ALERT, _("Task %s failed: %s"), task->name, message.data);
    task_fail(client, task, RESULT_COMPUTE_ERROR, exit_status, message.data);
    buf_free(&message);
}

void execute_stage(struct client *client, struct task *task)
{
    if (task->slot == NO_SLOT) {
        task->slot = slot_take(client, NO_SLOT);
        task->slot_unprepared = true;
        list_append(&client->slotted, &task->link);
    }
    task_enter(client, task, TASK_STAGING);
    task->unmet = 1;
    operation_begin(client, task->project);
    client->ports.run.stage(client->ports.run.self, task, task->slot_unprepared);
}

static void begin_slice(struct client *client, struct task *task)
{
    task->job.devices = task->job.assigned;
    task->slice_start = client->now;
    job_set_running(&task->job, true, client->now);
}

static void launch(struct client *client, struct task *task)
{
    if (client->log->flags.task)
        say(client, task->project, LOG_INFO,
            task->checkpoint.elapsed > 0 ? _("Resuming task %s from its checkpoint")
                                         : _("Starting task %s"),
            task->name);
    job_set_running(&task->job, false, client->now);
    task_fall_back(task);
    task->run_cpu_base = task->cpu_time;
    begin_slice(client, task);
    task_enter(client, task, TASK_RUNNING);
    operation_begin(client, task->project);
    client->ports.run.start(client->ports.run.self, task);
}

/* A GPU's memory is free only once the process that held it is gone. */
static bool devices_are_vacated(const struct client *client, const struct job *job)
{
    if (job->assigned)
        LIST_EACH (other, &client->slotted, struct task, link)
            if (other->state == TASK_STOPPING && other->job.lane->resource == job->lane->resource &&
                other->job.devices & job->assigned)
                return false;
    return true;
}

static void run(struct client *client, struct task *task)
{
    struct job *job = &task->job;
    job->slice_over = false;
    if (job->running || task->state == TASK_STOPPING || !devices_are_vacated(client, job))
        return;
    if (task->slot == NO_SLOT && job->deadline < client->now) {
        say(client, task->project, LOG_INFO, _("Task %s is dropped: its deadline has passed"),
            task->name);
        task_fail(client, task, RESULT_ABORTED, EXIT_UNSTARTED_LATE, "not started by deadline");
        return;
    }
    if (task->state == TASK_READY) {
        execute_stage(client, task);
    } else if (task->state == TASK_PAUSED) {
        task_enter(client, task, TASK_RUNNING);
        signal_task(client, task, SIGNAL_RESUME);
    }
    begin_slice(client, task);
}

static bool may_stay_in_memory(const struct client *client, const struct task *task)
{
    if (client->quitting || task->job.lane->resource != CPU || task->job.why == WAIT_MEMORY)
        return false;
    return task->checkpoint.elapsed <= 0 || client->settings.prefs.leave_apps_in_memory;
}

static void preempt(struct client *client, struct task *task)
{
    task->job.slice_over = false;
    if (task->state == TASK_STAGING) {
        job_set_running(&task->job, false, client->now);
    } else if (task_has_process(task) && !may_stay_in_memory(client, task)) {
        execute_stop(client, task, SIGNAL_QUIT);
    } else if (task->state == TASK_RUNNING) {
        task_enter(client, task, TASK_PAUSED);
        signal_task(client, task, SIGNAL_PAUSE);
    }
}

/* Lets the downloads for which an instance sits idle overtake all other transfers. */
static void hurry_downloads(struct client *client)
{
    for (size_t i = 0; client->plan.idle && i < client_project_count(client); i++)
        LIST_EACH (lane, &client_project(client, i)->supplier.lanes, struct lane, link)
            if (client->plan.idle >> lane->resource & 1 && lane->queues[QUEUE_COMING].head)
                transfer_hurry(task_of(LIST_FIRST(&lane->queues[QUEUE_COMING], struct job, link)));
}

void execute_plan(struct client *client)
{
    client->replan = false;
    run_plan_make(&client->plan, &client->workload);
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct job *job = &task->job;
        if (!job->chosen || (job->running && job->assigned != job->devices))
            preempt(client, task);
    }
    for (size_t i = 0; i < client->plan.count; i++)
        run(client, task_of(client->plan.jobs[i]));
    hurry_downloads(client);
}

/* A full disk is not the task's fault. */
static void cannot_start(struct client *client, struct task *task, const struct error *error)
{
    if (error->code != ERR_WRITE) {
        fail(client, task, ERR_TASK_START, "couldn't start app: %s", error->text);
        return;
    }
    say(client, task->project, LOG_FAULT, _("Task %s cannot start yet: %s"), task->name,
        error->text);
    task_defer(client, task, DISK_RETRY, error->text);
}

static void restart_later(struct client *client, struct task *task, const struct ending *ending)
{
    if (++task->early_exits > EARLY_EXITS_MOST) {
        fail(client, task, ERR_TOO_MANY_EXITS, "too many %s",
             ending->postponed ? "boinc_temporary_exit()s" : "exit(0)s");
    } else if (ending->postponed) {
        say(client, task->project, LOG_INFO, _("Task %s postponed for %.0f seconds: %s"),
            task->name, ending->delay, ending->reason);
        task_defer(client, task, ending->delay, ending->reason);
    } else {
        say(client, task->project, LOG_INFO,
            _("Task %s ended before it was finished, and will restart"), task->name);
        if (task->early_exits > EARLY_EXITS_AT_ONCE)
            task_defer(client, task, task->early_exits, _("it keeps ending early"));
    }
}

/* The task is TASK_READY by now, and stays so if it is to run again. */
static void judge(struct client *client, struct task *task, const struct ending *ending,
                  bool was_stopped)
{
    int status = ending->finished && ending->finish_status ? ending->finish_status & 0xff
                 : ending->kind == ENDED_BY_ITSELF         ? ending->code
                                                           : 0;
    bool speaks_for_itself = ending->finished || (!was_stopped && !ending->postponed);
    if (task->failure || (ending->finished && !ending->finish_status)) {
        task_collect(client, task);
    } else if (speaks_for_itself && (status || ending->finished)) {
        fail(client, task, status ? status : ending->finish_status,
             "process exited with code %d (0x%x, %d)%s%s", status, (unsigned)status, status - 256,
             *ending->reason ? ": " : "", ending->reason);
    } else if (speaks_for_itself && ending->kind == ENDED_CRASHED) {
        fail(client, task, ending->code, "process got signal %d", ending->code);
    } else {
        task_fall_back(task);
        record_touched(client, &task->record);
        if (!was_stopped)
            restart_later(client, task, ending);
    }
}

void execute_on_staged(struct client *client, struct task *task, const struct staged *staged,
                       const struct error *error)
{
    operation_end(client, task->project);
    if (!error->code && !staged->missing && task->slot_unprepared) {
        task->slot_unprepared = false;
        record_changed(client, &task->record);
    }
    bool fit = !task->failure && !error->code && !staged->missing && !staged->ending.finished;
    if (fit && task->job.running && task->job.queue == QUEUE_STARTED && !client->quitting) {
        task->unmet--;
        launch(client, task);
        return;
    }
    task_need_met(client, task);
    if (task->failure || staged->ending.finished) {
        judge(client, task, &staged->ending, false);
    } else if (error->code) {
        cannot_start(client, task, error);
    } else if (staged->missing && ++task->early_exits > EARLY_EXITS_AT_ONCE) {
        fail(client, task, ERR_TASK_START, "couldn't start app: input file %s keeps disappearing",
             staged->missing->name);
    } else if (staged->missing) {
        if (staged->missing->present)
            say(client, task->project, LOG_INFO,
                _("File %s is missing or damaged, and will be fetched again"),
                staged->missing->name);
        staged->missing->present = false;
        record_changed(client, &staged->missing->record);
        task_await_inputs(client, task);
    }
}

void execute_on_exit(struct client *client, struct task *task, const struct ending *ending,
                     const struct error *error)
{
    bool was_stopped = task->state == TASK_STOPPING;
    operation_end(client, task->project);
    task->pid = 0;
    task->memory = 0;
    task->cpu_time = fmax(task->cpu_time, task->run_cpu_base + ending->cpu_time);
    task_enter(client, task, TASK_READY);
    client->replan = true;
    if (error->code && !task->failure)
        cannot_start(client, task, error);
    else
        judge(client, task, ending, was_stopped);
}

static void note_checkpoint(struct client *client, struct task *task, double cpu_time,
                            double elapsed)
{
    double minutes = client->settings.prefs.cpu_scheduling_period_minutes;
    task->checkpoint = (struct checkpoint){ cpu_time, elapsed, task->job.fraction };
    task->early_exits = 0;
    record_touched(client, &task->record);
    if (task->job.running &&
        client->now - task->slice_start >= 60 * (minutes >= 1e-4 ? minutes : 60) - SLACK) {
        task->job.slice_over = true;
        client->replan = true;
    }
}

static void enforce_limits(struct client *client, struct task *task, double disk)
{
    const struct workunit *workunit = &task->workunit;
    const struct lane *lane = task->job.lane;
    double limit = workunit->rsc_fpops_bound / lane->flops;
    if (limit < SHORTEST_TIME_LIMIT)
        limit = FALLBACK_TIME_LIMIT;
    if (workunit->rsc_fpops_bound > 0 && !lane->background &&
        job_elapsed(&task->job, client->now) > limit)
        fail(client, task, EXIT_TIME_LIMIT, "exceeded elapsed time limit %.2f (%.2fG/%.2fG)", limit,
             workunit->rsc_fpops_bound / 1e9, lane->flops / 1e9);
    else if (workunit->rsc_disk_bound > 0 && disk > workunit->rsc_disk_bound)
        fail(client, task, EXIT_DISK_LIMIT, "Disk usage limit exceeded");
    else if (task->memory > client->workload.memory)
        fail(client, task, EXIT_MEMORY_LIMIT,
             "resident set size > client RAM limit: %.2f MB > %.2f MB", task->memory / 1048576,
             client->workload.memory / 1048576);
}

void execute_on_progress(struct client *client, struct task *task, const struct progress *progress)
{
    struct job *job = &task->job;
    double then = job_elapsed(job, fmax(client->now - progress->age, job->since));
    task->cpu_time = fmax(task->cpu_time, progress->cpu_time);
    if (progress->fraction > 0) {
        job->fraction = fmin(progress->fraction, 1);
        job->fraction_elapsed = then;
    }
    /* Apps print six decimals, so a restarted one echoes the stored time only roughly. */
    if (fabs(progress->checkpoint_cpu_time - task->checkpoint.cpu_time) > 2 * SLACK &&
        progress->checkpoint_cpu_time > 0)
        note_checkpoint(client, task, progress->checkpoint_cpu_time, fmax(then, SLACK));
    if (progress->memory > 0) {
        task->memory = progress->memory;
        task->peak_memory = fmax(task->peak_memory, task->memory);
        client->replan |= task->peak_memory > job->memory;
        job->memory = fmax(task->peak_memory, task->version->peak_memory);
    }
    task->peak_disk = fmax(task->peak_disk, progress->disk);
    if (task->state == TASK_RUNNING)
        enforce_limits(client, task, progress->disk);
}
