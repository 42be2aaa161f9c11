/* boinccmd --finish: the tasks that are under way go on to their end or their next checkpoint, and
 * all others are hidden from the policy. */
#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"

#define REPORT_PATIENCE 300.0 /* a result that must wait longer is left for the next start */

/* Such a task would not finish until the user resumed it, so it is not waited for. */
static bool is_stopped_by_user(const struct client *client, const struct task *task)
{
    return task->suspended || task->project->sched.suspended ||
           client_mode(client, ACTIVITY_TASKS) == MODE_NEVER ||
           client_mode(client, client_activity_of(client, task->job.queue->resource)) == MODE_NEVER;
}

static bool is_under_way(const struct client *client, const struct task *task)
{
    return task->job.running || (task->state == TASK_PAUSED && !is_stopped_by_user(client, task));
}

void command_finish(struct client *client, enum finish finish, bool then_quit)
{
    bool was_finishing = client->machine.finish;
    if (!finish && !was_finishing)
        return;
    client->machine.finish = (int)finish;
    client->quit_when_finished = then_quit;
    client->finished = false;
    record_changed(client, &client->machine.record);
    LIST_EACH (task, &client->slotted, struct task, link)
        if (!was_finishing || !finish) {
            task->finishes = finish && is_under_way(client, task);
            record_changed(client, &task->record);
        }
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            task_requeue(client, task);
    say(client, NULL, LOG_INFO,
        finish == FINISH_TASKS ? _("Finishing the running tasks, and starting no more")
        : finish               ? _("Stopping each task at its next checkpoint")
                               : _("Starting tasks again"));
    machine_changed(client);
}

void finish_on_checkpoint(struct client *client, struct task *task)
{
    if (client->machine.finish != FINISH_CHECKPOINT || !task->finishes ||
        task->state == TASK_EXITING)
        return;
    task->finishes = false;
    record_changed(client, &task->record);
    task_requeue(client, task);
    if (task_has_process(task))
        execute_stop(client, task, SIGNAL_QUIT);
}

void finish_review(struct client *client)
{
    if (!client->machine.finish || client->finished || client->quitting)
        return;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->finishes || task->state == TASK_STOPPING || task->state == TASK_COLLECTING)
            return;
    client->finished = true;
    say(client, NULL, LOG_INFO,
        _("No task is left to finish. Computing resumes after: boinccmd --set_run_mode auto"));
    machine_changed(client);
}

bool client_has_finished(const struct client *client)
{
    return client->finished && !contact_is_sending(client, REPORT_PATIENCE, false);
}
