/* What it means when a slot is staged, an app reports, or a process ends. */
#include <math.h>

#include "client/core/internal.h"
#include "client/core/trace.h"
#include "client/policy/estimate.h"

#define MISSING_FILE_RETRY 600.0
#define START_RETRY 60.0
#define SHORTEST_TIME_LIMIT 120.0 /* a lower one is a project's mistake */
#define FALLBACK_TIME_LIMIT (12 * HOUR)
#define SILENCE_SHORTEST 30.0
#define SILENCE_LONGEST 600.0
#define SILENCE_WITH_GPU HOUR /* if the card is, or may be, working */

enum { EARLY_EXITS_MOST = 100, EARLY_EXITS_AT_ONCE = 3 };
enum { FALSE_STARTS_MOST = 3, HANGS_MOST = 3, DISK_RERUNS_MOST = 3 };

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

static void cannot_start(struct client *client, struct task *task, const struct error *error)
{
    if (error->code == ERR_DISK) {
        disk_on_fault(client, error);
    } else if (error->code == ERR_TOO_BIG) {
        if (fabs(client->now - client->told_of_no_room) > DAY) {
            client->told_of_no_room = client->now;
            say(client, task->project, LOG_ALERT, _("Task %s waits: %s"), task->name, error->text);
        }
        task_defer(client, task, START_RETRY, error->text);
    } else if (error->code == ERR_WRITE && ++task->false_starts <= FALSE_STARTS_MOST) {
        say(client, task->project, LOG_FAULT, _("Task %s cannot start yet: %s"), task->name,
            error->text);
        task_defer(client, task, START_RETRY, error->text);
    } else {
        fail(client, task, ERR_TASK_START, _("couldn't start app: %s"), error->text);
    }
}

/* From the beginning, since its checkpoint may be torn too. */
bool outcome_blame_disk(struct client *client, struct task *task, bool disk_full)
{
    if (disk_full) {
        struct error error;
        error_set(&error, ERR_DISK, _("it is full"));
        disk_on_fault(client, &error);
    }
    if ((!client->disk_failing && task->disk_faults == client->disk_faults) ||
        ++task->disk_reruns > DISK_RERUNS_MOST)
        return false;
    say(client, task->project, LOG_INFO,
        _("Task %s failed while the disk was full, and will run again"), task->name);
    task->checkpoint = (struct checkpoint){ 0 };
    task->slot_unprepared = true;
    task_fall_back(task);
    execute_stage(client, task); /* at once, since what it wrote may be what fills the disk */
    task_requeue(client, task);
    record_changed(client, &task->record);
    return true;
}

static void restart_later(struct client *client, struct task *task, const struct ending *ending)
{
    if (++task->early_exits > EARLY_EXITS_MOST) {
        fail(client, task, ERR_TOO_MANY_EXITS,
             ending->postponed ? _("too many boinc_temporary_exit()s") : _("too many exit(0)s"));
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
    int status = ending->kind == ENDED_BY_ITSELF ? ending->code : 0;
    /* Windows keeps all the bits of a status, and Unix the lowest eight. */
    if (ending->finished && ending->finish_status && ending->finish_status != status)
        status = ending->finish_status & 0xff;
    bool speaks_for_itself = ending->finished || (!was_stopped && !ending->postponed);
    bool failed =
        speaks_for_itself && (status || ending->finished || ending->kind == ENDED_CRASHED);
    if (task->failure || (ending->finished && !ending->finish_status)) {
        task_collect(client, task);
    } else if (failed && outcome_blame_disk(client, task, ending->disk_full)) {
        return;
    } else if (failed && (status || ending->finished)) {
        fail(client, task, status ? status : ending->finish_status,
             *ending->reason ? _("process exited with code %d (0x%x, %d): %s")
                             : _("process exited with code %d (0x%x, %d)"),
             status, (unsigned)status, (int)((unsigned)status - 256), ending->reason);
    } else if (failed) {
        fail(client, task, ending->code, _("process got signal %d"), ending->code);
    } else {
        task_fall_back(task);
        record_touched(client, &task->record);
        if (!was_stopped)
            restart_later(client, task, ending);
    }
}

void outcome_on_staged(struct client *client, struct task *task, const struct staged *staged,
                       const struct error *error)
{
    operation_end(client, task->project);
    if (!error->code && !staged->missing && task->slot_unprepared) {
        task->slot_unprepared = false;
        /* Until this is saved, the slot itself says whose it is, but not that it is a rerun's. */
        if (task->disk_reruns)
            record_changed(client, &task->record);
        else
            record_touched(client, &task->record);
    }
    bool fit = !task->failure && !error->code && !staged->missing && !staged->ending.finished;
    if (fit && task->job.running && task->job.queue == QUEUE_STARTED && !client->quitting) {
        task->unmet--;
        execute_launch(client, task);
        return;
    }
    task_need_met(client, task);
    if (task->failure || staged->ending.finished) {
        judge(client, task, &staged->ending, false);
    } else if (error->code) {
        cannot_start(client, task, error);
    } else if (staged->missing && staged->missing->is_users) {
        say(client, task->project, task->false_starts++ ? LOG_INFO : LOG_ALERT,
            _("Task %s waits for %s, which app_info.xml names"), task->name, staged->missing->name);
        task_defer(client, task, MISSING_FILE_RETRY, _("a file of app_info.xml is missing"));
    } else if (staged->missing && ++task->false_starts > FALSE_STARTS_MOST) {
        fail(client, task, ERR_TASK_START,
             _("couldn't start app: input file %s keeps disappearing"), staged->missing->name);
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

void outcome_on_exit(struct client *client, struct task *task, const struct ending *ending,
                     const struct error *error)
{
    bool was_stopped = task->state == TASK_STOPPING || allotment_is_leaving(&client->allotment);
    operation_end(client, task->project);
    task->pid = 0;
    /* One that has succeeded stays out of the queue, whose forecast its return would outdate. */
    task->ending &= !error->code && ending->finished && !ending->finish_status;
    task->memory = 0;
    /* A peak that no measurement saw was brief, and must not keep its app from ever running. */
    task->peak_memory =
        fmax(task->peak_memory, fmin(ending->peak_memory, client_memory_assured(client)));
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

    task->checkpoint = (struct checkpoint){ cpu_time, elapsed, task->job.fraction };
    task->early_exits = task->false_starts = 0;
    finish_on_checkpoint(client, task);
    TRACE(client, checkpoint_debug, task->project, "[checkpoint] %s: %.1f s of CPU time",
          task->name, cpu_time);
    record_touched(client, &task->record);
    if (task->job.running && client->now - task->slice_start >= client->workload.slice - SLACK) {
        task->job.slice_over = true;
        client->replan = true;
    }
}

static void enforce_limits(struct client *client, struct task *task, double disk)
{
    const struct workunit *workunit = &task->workunit;
    const struct lane *lane = task->job.lane;
    double limit = workunit->rsc_fpops_bound / lane->flops / fmin(estimate_speed(&task->job), 1);
    if (limit < SHORTEST_TIME_LIMIT)
        limit = FALLBACK_TIME_LIMIT;
    if (workunit->rsc_fpops_bound > 0 && !lane->background &&
        job_elapsed(&task->job, client->now) > limit)
        fail(client, task, EXIT_TIME_LIMIT, _("exceeded elapsed time limit %.2f (%.2fG/%.2fG)"),
             limit, workunit->rsc_fpops_bound / 1e9, lane->flops / 1e9);
    else if (workunit->rsc_disk_bound > 0 && disk > workunit->rsc_disk_bound)
        fail(client, task, EXIT_DISK_LIMIT, _("Disk usage limit exceeded"));
    else if (task->memory > client_memory_limit(client))
        fail(client, task, EXIT_MEMORY_LIMIT,
             _("resident set size > client RAM limit: %.2f MB > %.2f MB"), task->memory / 1048576,
             client_memory_limit(client) / 1048576);
}

/* Each hang doubles the patience, in case the app was only waiting for something. */
static void watch_for_hang(struct client *client, struct task *task,
                           const struct progress *progress)
{
    double patience = fmin(fmax(estimate_static(&task->job), SILENCE_SHORTEST), SILENCE_LONGEST);
    if (task->version->gpu_type && progress->gpu_silence < ldexp(patience, task->hangs))
        patience = SILENCE_WITH_GPU;
    if (progress->silence < ldexp(patience, task->hangs) || task->job.lane->background)
        return;
    record_changed(client, &task->record);
    if (task->checkpoint.elapsed > task->hung_at + HOUR) /* an hour's good work clears its record */
        task->hangs = 0;
    task->hung_at = task->checkpoint.elapsed;
    if (++task->hangs >= HANGS_MOST) {
        fail(client, task, EXIT_ABORTED_BY_CLIENT,
             _("the app hung %d times: it made no progress and used no CPU, GPU or disk for %.0f "
               "seconds"),
             task->hangs, progress->silence);
        return;
    }
    say(client, task->project, LOG_ALERT,
        _("Task %s has hung: it has done nothing for %.0f seconds. It will restart from its "
          "checkpoint"),
        task->name, progress->silence);
    execute_stop(client, task, SIGNAL_QUIT);
}

void outcome_on_progress(struct client *client, struct task *task, const struct progress *progress)
{
    struct job *job = &task->job;
    double then = job_elapsed(job, fmax(client->now - progress->age, job->since));
    task->cpu_time = fmax(task->cpu_time, progress->cpu_time);
    if (progress->sporadic)
        task->wants_to_compute = progress->sporadic == 2;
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
        TRACE(client, mem_usage_debug, task->project, "[mem_usage] %s: %.0f bytes", task->name,
              task->memory);
        task->peak_memory = fmax(task->peak_memory, task->memory);
        double expected = memory_expected(task);
        client->replan |= expected > job->memory;
        job->memory = job->lane->memory = expected;
    }
    task->gpu_vacant |= progress->gpu_vacant;
    client->replan |= progress->gpu_vacant;
    task->peak_disk = fmax(task->peak_disk, progress->disk);
    /* A task that has filled the disk is paused for just that reason. */
    if ((task->state == TASK_RUNNING || (task->state == TASK_PAUSED && client->disk_failing)) &&
        !task->ending)
        enforce_limits(client, task, progress->disk);
    if (task->state == TASK_RUNNING && !task->ending && progress->silence > 0)
        watch_for_hang(client, task, progress);
}
