/* Decides what follows when a task's slot has been staged or its process has ended: a start, a
 * restart, collecting its outputs, or failure. */
#include <math.h>

#include "client/core/tasks/tasks.h"
#include "client/core/tuned/tuned.h"

#define EARLY_EXIT_PAUSE_LONGEST 600.0
enum { EARLY_EXITS_MOST = 100, EARLY_EXITS_AT_ONCE = 3 };

void outcome_fail(struct client *client, struct task *task, int exit_status, const char *format,
                  ...)
{
    struct buf message = { 0 }, english = { 0 };
    va_list args;
    va_start(args, format);
    message_add(&message, format, args);
    va_end(args);
    say(client, task->project, LOG_INFO, _("Task %s failed: %s"), task->name, message.data);
    message_show(&english, NULL, message.data);
    task_fail(client, task, RESULT_COMPUTE_ERROR, exit_status, english.data);
    buf_free(&english);
    buf_free(&message);
}

static void cannot_start(struct client *client, struct task *task, const struct error *error)
{
    if (error->code == ERR_EXEC || error->code == ERR_FILE_NAME)
        outcome_fail(client, task, ERR_TASK_START, _("couldn't start app: %s"), error->message);
    else
        host_trouble_hold(client, task, error);
}

/* An app that is killed from outside, as by a host that is out of memory, is never at fault. */
static void restart_later(struct client *client, struct task *task, const struct ending *ending)
{
    bool killed = ending->kind == ENDED_INTERRUPTED && !ending->postponed;
    int count = killed ? ++task->false_starts : ++task->early_exits;
    /* What postpones a container or a machine is the host's trouble, such as an outage. */
    bool may_wait = ending->postponed && task_runtime(task) != RUNTIME_NATIVE &&
                    client->now < task->job.deadline;
    double delay = runtimes_postponement(task, ending->delay);
    if (!killed && !may_wait && count > EARLY_EXITS_MOST) {
        outcome_fail(client, task, ERR_TOO_MANY_EXITS,
                     ending->postponed ? _("too many boinc_temporary_exit()s")
                                       : _("too many exit(0)s"));
    } else if (ending->postponed) {
        say(client, task->project, ending->is_notice ? LOG_ALERT : LOG_INFO,
            _("Task %s postponed for %.0f seconds: %s"), task->name, delay, ending->reason);
        tuned_on_postponed(client, task);
        task_defer(client, task, delay, ending->reason);
    } else {
        say(client, task->project, LOG_INFO,
            _("Task %s ended before it was finished, and will restart"), task->name);
        if (count > EARLY_EXITS_AT_ONCE)
            task_defer(client, task, fmin(count, EARLY_EXIT_PAUSE_LONGEST),
                       M_("it keeps ending early"));
    }
}

static void fail_as_ended(struct client *client, struct task *task, const struct ending *ending,
                          int status)
{
    if (status || ending->finished)
        outcome_fail(client, task, status ? status : ending->finish_status,
                     *ending->reason ? _("process exited with code %d (0x%x, %d): %s")
                                     : _("process exited with code %d (0x%x, %d)"),
                     status, (unsigned)status, (int)((unsigned)status - 256), ending->reason);
    else
        outcome_fail(client, task, ending->code, _("process got signal %d"), ending->code);
}

/* Judges how a process ended. A task that is to run again is already TASK_READY, and is left so. */
static void judge(struct client *client, struct task *task, const struct ending *ending,
                  bool was_stopped)
{
    int status = ending->kind == ENDED_BY_ITSELF ? ending->code : 0;
    /* Windows keeps all the bits of a status, and Unix the lowest eight. */
    if (ending->finished && ending->finish_status && ending->finish_status != status)
        status = ending->finish_status & 0xff;
    bool status_counts = ending->finished || (!was_stopped && !ending->postponed);
    bool failed = status_counts && (status || ending->finished || ending->kind == ENDED_CRASHED);
    if (task->failure || (ending->finished && !ending->finish_status)) {
        task_collect(client, task);
    } else if (failed) {
        if (!host_trouble_excuses(client, task, ending) && !tuned_excuses(client, task))
            fail_as_ended(client, task, ending, status);
    } else {
        task->was_cut_off |= was_stopped && ending->kind == ENDED_INTERRUPTED;
        task_fall_back(task);
        record_touched(client, &task->record);
        if (!was_stopped)
            restart_later(client, task, ending);
    }
}

static void note_staging(struct client *client, struct task *task, const struct staged *staged,
                         bool complete)
{
    for (size_t i = 0; i < staged->checked_count; i++) {
        struct file *file = staged->checked[i].file;
        if (file->checked != staged->checked[i].changed)
            record_touched(client, &file->record);
        file->checked = staged->checked[i].changed;
    }
    if (staged->renewed) {
        if (task->has_run)
            say(client, task->project, LOG_ALERT, _("Task %s will run again: %s"), task->name,
                M_("its slot does not hold its files"));
        task_lose_progress(client, task);
    }
    if (complete && task->slot_unprepared) {
        task->slot_unprepared = false;
        /* If this were not saved, the slot's label would still say whose it is. But a rerun's slot
         * would be emptied once more, so that is saved at once. */
        if (task->reruns)
            record_changed(client, &task->record);
        else
            record_touched(client, &task->record);
    }
}

void outcome_on_staged(struct client *client, struct task *task, const struct staged *staged,
                       const struct error *error)
{
    bool complete = !error->code && !staged->bad.file;
    operation_end(client, task->project);
    note_staging(client, task, staged, complete);
    bool fit = complete && !task->failure && !staged->ending.finished;
    if (fit && task->job.running && task->job.state == JOB_STARTED && !client->quitting) {
        task->unmet--;
        execute_launch(client, task);
        return;
    }
    task_need_met(client, task);
    task->found_finished = staged->ending.finished;
    if (task->failure || staged->ending.finished)
        task_collect(client, task);
    else if (staged->stuck)
        slot_give_up(client, task, error);
    else if (error->code)
        cannot_start(client, task, error);
    else if (staged->bad.file)
        host_trouble_refetch(client, task, &staged->bad);
}

/* Whether the task read a damaged file, so that its result is wrong whatever its app says. */
static bool is_spoilt(const struct task *task, const struct ending *ending)
{
    return task->read_damage || (ending->bad.is_damaged && task->project->verify_files);
}

void outcome_on_exit(struct client *client, struct task *task, const struct ending *ending,
                     const struct error *error)
{
    bool was_stopped = task->state == TASK_STOPPING || allotment_is_leaving(&client->allotment);
    bool spoilt = !error->code && !task->failure && is_spoilt(task, ending);
    operation_end(client, task->project);
    task->pid = 0;
    runtimes_on_exit(client, task);
    if (ending->finished && *ending->reason && !ending->host_trouble)
        say(client, task->project, ending->is_notice ? LOG_ALERT : LOG_INFO,
            _("Message from a task: %s"), ending->reason);
    /* A task that has succeeded skips TASK_READY, since rejoining the queue would outdate the
     * simulation. */
    bool is_done = task->state == TASK_EXITING && !error->code && !spoilt && ending->finished &&
                   !ending->finish_status;
    task->memory = 0;
    task->read_damage = false;
    /* A peak that no sample saw was brief, so it is capped: it must not keep the app from running
     * again. */
    task->peak_memory =
        fmax(task->peak_memory, fmin(ending->peak_memory, client_memory_assured(client)));
    /* A task that ends before it is first measured had at least this much. */
    task->peak_virtual_memory = fmax(task->peak_virtual_memory, task->peak_memory);
    task->cpu_time = fmax(task->cpu_time, task->run_cpu_base + ending->cpu_time);
    if (!is_done)
        task_enter(client, task, TASK_READY);
    client->replan = true;
    if (!error->code && !ending->host_trouble)
        host_trouble_end(client, task->version);
    if (spoilt) {
        if (!host_trouble_rerun(client, task, M_("a file that it read was damaged")))
            outcome_fail(client, task, ERR_MD5, _("its files keep changing while it runs"));
    } else if (!error->code || task->failure) {
        judge(client, task, ending, was_stopped);
    } else if (ending->bad.file) {
        host_trouble_refetch(client, task, &ending->bad);
    } else if (!ending->slot_lost) { /* which the next staging mends */
        cannot_start(client, task, error);
    }
}
