/* Gives up the tasks whose deadlines have passed. */
#include "client/core/internal.h"

static void drop(struct client *client, struct task *task, int exit_status, const char *message)
{
    say(client, task->project, LOG_INFO, _("Task %s is dropped: its deadline has passed"),
        task->name);
    task_fail(client, task, RESULT_ABORTED, exit_status, message);
}

/* Projects often still take a result that is late, so a started task goes on unless the user has
 * said otherwise. A clock that was set ahead may be wrong, and costs no task. */
bool task_drop_if_overdue(struct client *client, struct task *task)
{
    double days = client->settings.options.max_overdue_days;
    double now = client->now - greater(client->clock_moved, 0);
    if (!task_has_begun(task) && task->job.deadline < now)
        drop(client, task, EXIT_UNSTARTED_LATE, "not started by deadline");
    else if (task_has_begun(task) && days >= 0 && task->job.deadline + days * DAY < now)
        drop(client, task, EXIT_OVERDUE, "exceeded max_overdue_days");
    return task->failure != 0;
}

void tasks_drop_overdue(struct client *client)
{
    EACH_LANE (lane, &client->workload)
        for (size_t q = 0; lane->first_deadline < client->now && q < COUNT(lane->queues); q++)
            LIST_EACH (job, &lane->queues[q], struct job, link)
                task_drop_if_overdue(client, OWNER(job, struct task, job));
}
