/* Trouble that is the host's and not a task's: a shortage of processes or memory, a full or
 * read-only disk, files that were deleted or damaged. Tasks wait or run again, and are not reported
 * as errors. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define NOTICE_SOURCE "host trouble"
#define RETRY_SHORTEST 4.0
#define RETRY_LONGEST 60.0
#define MISSING_FILE_RETRY 600.0
#define BRIEF_RUN 10.0 /* a failure within this much CPU time is retried without limit */
enum { REFETCHES_AT_ONCE = 3, RERUNS_MOST = 3 };

static void tell_user(struct client *client, const struct task *task, const struct error *error)
{
    bool is_shortage = error->code == ERR_SHORTAGE; /* one notice covers all projects */
    if (is_shortage && client->told_of_shortage)
        return;
    client->told_of_shortage |= is_shortage;
    client->log->notices.alert_source = NOTICE_SOURCE;
    if (is_shortage)
        say(client, NULL, LOG_ALERT,
            _("Tasks wait, since the host is short of processes, memory or open files: %s"),
            error->message);
    else
        say(client, task->project, LOG_ALERT, _("Task %s waits: %s"), task->name, error->message);
    client->log->notices.alert_source = NULL;
}

/* Defers the version's other tasks, each of which would take a slot only to fail in the same
 * way. */
static void hold_others(struct client *client, const struct task *task, double seconds,
                        const char *why)
{
    INDEX_EACH (other, &task->project->tasks, struct task)
        if (other->version == task->version && other->state <= TASK_READY && !other->deferral)
            task_defer(client, other, seconds, why);
}

void host_trouble_hold(struct client *client, struct task *task, const struct error *error)
{
    struct version *version = task->version;
    if (error->code == ERR_DISK)
        disk_on_fault(client, error);
    else if (!version->refused_starts)
        tell_user(client, task, error);
    double seconds = fmin(ldexp(RETRY_SHORTEST, version->refused_starts), RETRY_LONGEST);
    version->refused_starts += error->code != ERR_DISK && seconds < RETRY_LONGEST;
    if (error->code != ERR_DISK || task->state == TASK_COLLECTING)
        task_defer(client, task, seconds, error->message);
    if (error->code != ERR_DISK && error->code != ERR_TOO_BIG && task->state != TASK_COLLECTING)
        hold_others(client, task, seconds, error->message);
}

void host_trouble_end(struct client *client, struct version *version)
{
    if (!version->refused_starts)
        return;
    bool all_run = true;
    version->refused_starts = 0;
    EACH_QUEUE (queue, &client->workload) {
        const struct version *other = OWNER(queue, struct version, queue);
        all_run &= !other->refused_starts || !other->tasks;
    }
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->version == version && task->deferral && task->state <= TASK_READY &&
            !task->early_exits) {
            version->refused_starts = 1; /* some run, and others still wait */
            return;
        }
    notices_mark(&client->log->notices, project_title(version->project), NOTICE_SOURCE);
    if (all_run) {
        notices_mark(&client->log->notices, NULL, NOTICE_SOURCE);
        client->told_of_shortage = false;
    }
    notices_sweep(&client->log->notices);
}

static void mark_file_lost(struct client *client, const struct task *finder,
                           const struct bad_file *bad)
{
    struct file *file = bad->file;
    if (file->present) {
        say(client, file->project, LOG_INFO,
            _("File %s is missing or damaged, and will be fetched again"), file->name);
        LIST_EACH (task, &client->slotted, struct task, link)
            task->read_damage |= bad->is_damaged && file->project->verify_files && task != finder &&
                                 task_has_process(task) && task_uses(task, file);
    }
    file->present = false;
    record_changed(client, &file->record);
}

/* A file that keeps disappearing, as into a virus scanner, is fetched more and more rarely. */
void host_trouble_refetch(struct client *client, struct task *task, const struct bad_file *bad)
{
    int tries = ++task->false_starts;
    if (bad->file->is_users) {
        say(client, task->project, tries > 1 ? LOG_INFO : LOG_ALERT,
            _("Task %s waits for %s, which app_info.xml names"), task->name, bad->file->name);
        task_defer(client, task, MISSING_FILE_RETRY, M_("a file of app_info.xml is missing"));
        return;
    }
    mark_file_lost(client, task, bad);
    task_await_inputs(client, task);
    if (tries <= REFETCHES_AT_ONCE)
        return;
    char *why = xstrdup(M_("file %s keeps being deleted or changed", bad->file->name));
    if (tries == REFETCHES_AT_ONCE + 1)
        say(client, task->project, LOG_ALERT, _("Task %s waits: %s"), task->name, why);
    task_defer(client, task, backoff_contact(&client->rng, tries - REFETCHES_AT_ONCE), why);
    free(why);
}

bool host_trouble_rerun(struct client *client, struct task *task, const char *why)
{
    if (++task->reruns > RERUNS_MOST)
        return false;
    say(client, task->project, LOG_INFO, _("Task %s will run again: %s"), task->name, why);
    task_lose_progress(client, task);
    execute_stage(client, task); /* at once, since what it wrote may be what fills the disk */
    task_requeue(client, task);
    return true;
}

/* The task runs again from the beginning, since a full disk may have damaged its checkpoint too. */
bool host_trouble_blames_disk(struct client *client, struct task *task, bool disk_full)
{
    if (disk_full) {
        struct error error;
        error_set(&error, ERR_DISK, _("it is full"));
        disk_on_fault(client, &error);
    }
    return (client->disk_failing || task->disk_faults != client->disk_faults) &&
           host_trouble_rerun(client, task, M_("it failed while the disk was full"));
}

bool host_trouble_excuses(struct client *client, struct task *task, const struct ending *ending)
{
    if (host_trouble_blames_disk(client, task, ending->disk_full))
        return true;
    if (ending->slot_lost)
        return host_trouble_rerun(client, task, M_("its slot does not hold its files"));
    if (ending->bad.is_damaged && !ending->bad.file->is_users) {
        mark_file_lost(client, task, &ending->bad);
        return host_trouble_rerun(client, task, M_("a file that it read was damaged"));
    }
    if (!ending->host_trouble && !ending->bad.file)
        return task->was_cut_off &&
               host_trouble_rerun(client, task, M_("its checkpoint may be torn"));
    if ((ending->cpu_time > BRIEF_RUN || ending->bad.file) && ++task->reruns > RERUNS_MOST)
        return false;
    task->was_cut_off = task->checkpoint.elapsed > 0;
    task_fall_back(task);
    record_touched(client, &task->record);
    struct error error;
    error_set(&error, ending->host_trouble, "%s", ending->reason);
    if (ending->bad.file)
        host_trouble_refetch(client, task, &ending->bad);
    else
        host_trouble_hold(client, task, &error);
    return true;
}
