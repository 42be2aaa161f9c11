/* Aborts the tasks whose deadlines have passed.
 *
 * The clock may be wrong if it has been set ahead, or shows a long gap between two runs of the
 * client. Such time is kept in machine.clock_doubt, and does not count against deadlines until a
 * server's reply confirms it. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define SWEEP_PERIOD HOUR
#define DOUBT_LEAST 60.0 /* less is drift, or the time that a reply took */

static void drop(struct client *client, struct task *task, int exit_status, const char *message)
{
    say(client, task->project, LOG_INFO, _("Task %s is dropped: its deadline has passed"),
        task->name);
    task_fail(client, task, RESULT_ABORTED, exit_status, message);
}

/* Projects often still take a result that is late, so a started task goes on unless the user has
 * said otherwise. */
bool task_drop_if_overdue(struct client *client, struct task *task)
{
    double days = client->settings.options.max_overdue_days;
    double now = client->now - greater(client->machine.clock_doubt, 0);
    struct project *project = task->project;
    if (!task_has_begun(task) && task->job.deadline < now)
        drop(client, task, EXIT_UNSTARTED_LATE, "not started by deadline");
    else if (task_has_begun(task) && days >= 0 && task->job.deadline + days * DAY < now)
        drop(client, task, EXIT_OVERDUE, "exceeded max_overdue_days");
    else if (!task_has_begun(task) && task->job.deadline < client->now &&
             !project->sched.answered_at && !project->pending &&
             project->contact.state == CONTACT_IDLE)
        project->pending = PURPOSE_PROJECT; /* to learn the time */
    return task->failure != 0;
}

void tasks_drop_overdue(struct client *client)
{
    EACH_QUEUE (queue, &client->workload)
        for (size_t q = 0; queue->first_deadline < client->now && q < COUNT(queue->jobs); q++)
            LIST_EACH (job, &queue->jobs[q], struct job, link)
                task_drop_if_overdue(client, OWNER(job, struct task, job));
}

/* The simulation does not see tasks that are postponed, or whose downloads fail. */
void overdue_review(struct client *client)
{
    if (client->now < client->overdue_swept + SWEEP_PERIOD)
        return;
    client->overdue_swept = client->now;
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            if ((task->stalled || task->deferral) && task->state <= TASK_READY && !task->suspended)
                task_drop_if_overdue(client, task);
}

void overdue_note_absence(struct client *client, double seconds)
{
    if (seconds > HOUR)
        client->machine.clock_doubt = greater(client->machine.clock_doubt, 0) + seconds;
}

void overdue_note_server_time(struct client *client, double time)
{
    double now = client_wall_now(client), ahead = now - time > DOUBT_LEAST ? now - time : 0;
    if (time <= 0 || fabs(ahead - client->machine.clock_doubt) < DOUBT_LEAST)
        return;
    client->machine.clock_doubt = ahead;
    client->workload.rr_sim.outdated = true;
    record_changed(client, &client->machine.record);
}
