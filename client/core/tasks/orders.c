/* What the user can order for one task, beyond suspending or aborting it. */
#include <math.h>

#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

#define SHORTEST_TIME_LIMIT 120.0 /* a lower one is a project's mistake */
#define FALLBACK_TIME_LIMIT (12 * HOUR)

static bool check_unfinished(const struct task *task, struct error *error)
{
    bool has_ended = task->failure || task->state >= TASK_COLLECTING || task->state == TASK_EXITING;
    return !has_ended || error_set(error, ERR_INVALID, _("the task has already ended"));
}

bool command_favour_task(struct client *client, struct task *task, bool favoured,
                         struct error *error)
{
    if (!check_unfinished(task, error))
        return false;
    if (favoured)
        command_suspend_task(client, task, false);
    if (favoured && task->state == TASK_DOWNLOADING)
        transfer_hurry(task);
    job_favour(&task->job, favoured);
    record_changed(client, &task->record);
    client->replan = true;
    say(client, task->project, LOG_INFO,
        favoured ? _("Task %s will run next") : _("Task %s will run in its turn"), task->name);
    return true;
}

bool command_suspend_at_checkpoint(struct client *client, struct task *task, struct error *error)
{
    if (!check_unfinished(task, error))
        return false;
    if (!task_is_computing(task)) {
        command_suspend_task(client, task, true);
        return true;
    }
    task->suspends_at_checkpoint = true;
    record_changed(client, &task->record);
    say(client, task->project, LOG_INFO, _("Task %s will be suspended at its next checkpoint"),
        task->name);
    return true;
}

/* The process can go at once, since no work is lost with it. */
void orders_on_checkpoint(struct client *client, struct task *task)
{
    if (!task->suspends_at_checkpoint || task->state == TASK_EXITING)
        return;
    command_suspend_task(client, task, true);
    if (task_has_process(task))
        execute_stop(client, task, SIGNAL_QUIT);
}

/* A slow or shared card must not cost a task its result, whatever sharing was thought to gain. */
static double slowdown_of(const struct task *task)
{
    return fmax(fmax(1 / estimate_speed(&task->job), task->tuning.crowding), 1);
}

double task_time_limit(const struct task *task)
{
    const struct version_queue *queue = task->job.queue;
    if (task->workunit.rsc_fpops_bound <= 0 || queue->background)
        return INFINITY;
    double limit = task->workunit.rsc_fpops_bound / queue->flops;
    return (limit < SHORTEST_TIME_LIMIT ? FALLBACK_TIME_LIMIT : limit) * slowdown_of(task);
}

double task_disk_limit(const struct task *task)
{
    return task->workunit.rsc_disk_bound > 0 ? task->workunit.rsc_disk_bound : INFINITY;
}

bool command_raise_task_limit(struct client *client, struct task *task, enum task_limit kind,
                              double wanted, struct error *error)
{
    bool is_time = kind == LIMIT_TIME;
    double limit = is_time ? task_time_limit(task) : task_disk_limit(task);
    if (!check_unfinished(task, error))
        return false;
    if (isinf(limit))
        return error_set(error, ERR_INVALID, _("the task has no such limit"));
    wanted = isnan(wanted) ? 2 * limit : wanted;
    bool is_higher = wanted > limit;
    struct buf text = { 0 };
    (is_time ? duration_write : size_write)(&text, is_higher ? wanted : limit);
    if (is_higher) {
        *(is_time ? &task->workunit.rsc_fpops_bound : &task->workunit.rsc_disk_bound) =
            is_time ? wanted / slowdown_of(task) * task->job.queue->flops : wanted;
        record_changed(client, &task->record);
        say(client, task->project, LOG_INFO,
            is_time ? _("Task %s may now run for %s") : _("Task %s may now use %s of the disk"),
            task->name, text.data);
    } else {
        error_set(error, ERR_INVALID, _("the limit is %s already, and can only be raised"),
                  text.data);
    }
    buf_free(&text);
    return is_higher;
}
