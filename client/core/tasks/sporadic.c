/* Sporadic apps run all the time and compute now and then. One says that it wants to; the client
 * lets it if there are CPUs to take from other tasks. */
#include <math.h>

#include "client/core/tasks/tasks.h"

/* For this long after a change, the app may still be answering the old state. */
#define SETTLING_TIME 2.5

static void enter(struct client *client, struct task *task, enum sporadic_state state)
{
    if (task->sporadic == state)
        return;
    task->sporadic = state;
    task->sporadic_since = client->now;
    TRACE(client, sporadic_debug, task->project, "[sporadic] %s: state %d", task->name, state);
}

static bool is_in_use(const struct client *client)
{
    EACH_QUEUE (queue, &client->workload)
        if (OWNER(queue, struct version, queue)->app->sporadic)
            return true;
    return client->sporadic_cpus > 0;
}

void sporadic_review(struct client *client)
{
    if (!is_in_use(client))
        return;
    double taken = 0, most = client->workload.resources[CPU].count + client->sporadic_cpus_ceded;
    bool suspended = client_suspend_reason(client, ACTIVITY_TASKS);
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (!task->version->app->sporadic)
            continue;
        double cpus = task->job.queue->cpus;
        bool wants = client->now < task->sporadic_since + SETTLING_TIME
                         ? task->sporadic == SPORADIC_COMPUTING
                         : task->wants_to_compute && task->sporadic >= SPORADIC_COULD;
        bool barred =
            suspended || !task_is_computing(task) || (taken > 0 && taken + cpus > most) ||
            (task->version->needs_network && client_suspend_reason(client, ACTIVITY_NETWORK));
        enter(client, task, barred ? SPORADIC_DONT : wants ? SPORADIC_COMPUTING : SPORADIC_COULD);
        taken += task->sporadic == SPORADIC_COMPUTING ? cpus : 0;
    }
    if ((int)lround(taken) != client->sporadic_cpus) {
        client->sporadic_cpus = (int)lround(taken);
        machine_changed(client);
    }
}
