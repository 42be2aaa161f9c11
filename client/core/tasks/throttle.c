/* Throttles tasks to a fraction of the time, for cpu_usage_limit and the limits on heat and power.
 *
 * Where it can, the kernel caps each CPU task. Other tasks take turns to rest, that is, to be
 * suspended. At 75% with four tasks, one rests in each turn, so the load stays level. A resting
 * task keeps its place in the run plan. */
#include <math.h>

#include "client/core/tasks/tasks.h"

/* A suspended app looks for its resume once a second. So a turn is a whole number of seconds, and
 * the resume is sent a little before its end. */
#define TURN 2.0
#define RESUME_LEAD 0.3
#define CAP_LEAST 0.02 /* the kernel takes no less than 1% of a CPU */

/* The part of the time that the limits on heat and power let the task run. */
static double heat_part(const struct client *client, const struct task *task)
{
    if (task->job.queue->resource == CPU)
        return limits_restraint(&client->limits, &client->machine.devices, NULL).part;
    double part = 1;
    for (uint64_t rest = task->job.devices; rest; rest &= rest - 1) {
        const struct device *card = devices_instance(
            &client->machine.devices, task->version->gpu_type, __builtin_ctzll(rest));
        part = card ? fmin(part,
                           limits_restraint(&client->limits, &client->machine.devices, card).part)
                    : part;
    }
    return part;
}

static double allowed_part(const struct client *client, const struct task *task, double cpu_time)
{
    const struct version_queue *queue = task->job.queue;
    if (!task_is_computing(task) || queue->background)
        return 1;
    double part = heat_part(client, task);
    /* vboxwrapper holds its machine to cpu_usage_limit itself. */
    bool is_exempt = task->version->dont_throttle || task_runtime(task) == RUNTIME_VM;
    return queue->resource != CPU || is_exempt ? part : fmin(part, cpu_time);
}

/* The fraction of turns in which the task runs. A task that the kernel caps never rests. */
static double part_for(const struct client *client, const struct task *task, double cpu_time)
{
    return task->job.withheld > 0 ? 1 : allowed_part(client, task, cpu_time);
}

/* An app that declares a fraction of a CPU may use a whole one, so its cap is taken from a whole
 * one. */
static void set_caps(struct client *client, double cpu_time)
{
    struct throttle *throttle = &client->throttle;
    throttle->any_capped = false;
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct version_queue *queue = task->job.queue;
        double part = allowed_part(client, task, cpu_time);
        bool capped =
            client->throttle.can_cap && queue->resource == CPU && part >= CAP_LEAST && part < 1;
        double withheld = capped ? 1 - part : 0;
        throttle->any_capped |= capped;
        if (withheld == task->job.withheld || task->tuning.rests)
            continue;
        job_withhold(&task->job, withheld, client->now);
        if (task_has_process(task))
            client->ports.run.cap(client->ports.run.self, task,
                                  capped ? part * fmax(ceil(queue->cpus), 1) : INFINITY);
    }
}

void client_allow_caps(struct client *client)
{
    client->throttle.can_cap = true;
}

void throttle_on_cap_failure(struct client *client, const struct error *error)
{
    if (client->throttle.can_cap)
        say(client, NULL, LOG_INFO,
            _("Tasks take turns to rest, because they cannot be capped: %s"), error->message);
    client->throttle.can_cap = false;
}

static int by_debt(const void *left, const void *right)
{
    const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;
    return a->rest_debt != b->rest_debt ? (a->rest_debt > b->rest_debt ? -1 : 1)
                                        : a->slot - b->slot;
}

/* Chooses the tasks that rest in the next turn, and returns whether any task is throttled. Each
 * turn adds to the rest that is owed, both by each task and by its resource. The resource's debt
 * decides how many rest, so the limit holds even for very short tasks. Those that owe most are
 * chosen. */
static bool choose_resters(struct client *client, int resource)
{
    double *debt = &client->throttle.debts[resource],
           cpu_time = client->limits.verdict.allowance.cpu_time;
    struct task **tasks = NULL;
    size_t count = 0;
    client->throttle.rests[resource] = 0;
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (task->job.queue->resource != resource)
            continue;
        double owed = 1 - part_for(client, task, cpu_time);
        task->rests_next = false;
        task->rest_debt = owed > 0 ? task->rest_debt + owed : 0;
        *debt += owed;
        if (owed > 0)
            *ARRAY_ADD(tasks, count) = task;
    }
    if (!count)
        return false;
    qsort(tasks, count, sizeof(struct task *), by_debt);
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        tasks[i]->rests_next = *debt >= 0.5;
        tasks[i]->rest_debt -= tasks[i]->rests_next;
        *debt -= tasks[i]->rests_next;
        client->throttle.rests[resource] += tasks[i]->rests_next;
        mean += tasks[i]->rest_debt / (double)count;
    }
    for (size_t i = 0; i < count; i++) /* so that a newcomer starts level with the others */
        tasks[i]->rest_debt -= mean;
    free(tasks);
    return true;
}

static bool end_turn(struct client *client)
{
    bool limited = false;
    for (int r = 0; r < client->workload.resource_count; r++)
        limited |= choose_resters(client, r);
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (task->state != TASK_RESTING || task->tuning.rests)
            continue;
        task->job.elapsed -= fmin(TURN, job_elapsed(&task->job, client->now));
        if (!task->rests_next) {
            task_enter(client, task, TASK_RUNNING);
            client->ports.run.signal(client->ports.run.self, task, SIGNAL_RESUME);
        }
    }
    return limited;
}

/* Suspends as many tasks as are to rest: the chosen ones, and others in place of any that has
 * ended. */
static void fill_rests(struct client *client)
{
    double cpu_time = client->limits.verdict.allowance.cpu_time;
    int open[RESOURCES_MAX];
    memcpy(open, client->throttle.rests, sizeof open);
    LIST_EACH (task, &client->slotted, struct task, link)
        open[task->job.queue->resource] -= task->state == TASK_RESTING;
    for (int chosen = 1; chosen >= 0; chosen--)
        LIST_EACH (task, &client->slotted, struct task, link)
            if (open[task->job.queue->resource] > 0 && task->state != TASK_RESTING &&
                task->rests_next == chosen && part_for(client, task, cpu_time) < 1) {
                open[task->job.queue->resource]--;
                task_enter(client, task, TASK_RESTING);
                client->ports.run.signal(client->ports.run.self, task, SIGNAL_PAUSE);
            }
}

double throttle_review(struct client *client)
{
    struct throttle *throttle = &client->throttle;
    double cpu_time = client->limits.verdict.allowance.cpu_time;
    bool limited = cpu_time < 1 || client->limits.heat.holding;
    if (throttle->any_capped || (client->throttle.can_cap && limited))
        set_caps(client, cpu_time);
    if (client->now < throttle->until) {
        if (!throttle->between_turns)
            fill_rests(client);
        return throttle->until;
    }
    if (throttle->until <= 0 && !limited)
        return INFINITY;
    if (throttle->between_turns) {
        fill_rests(client);
        throttle->until = client->now + TURN - RESUME_LEAD;
    } else {
        throttle->until = end_turn(client) ? client->now + RESUME_LEAD : 0;
    }
    throttle->between_turns = !throttle->between_turns && throttle->until > 0;
    return throttle->until > 0 ? throttle->until : INFINITY;
}
