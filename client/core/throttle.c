/* Holds tasks to a part of the time, for cpu_usage_limit and for the limits on heat and power.
 * Where it can, the kernel caps each CPU task. For the others, time passes in turns, and in each as
 * few tasks rest as keep the whole to its part, so the load is level. A resting task stays
 * TASK_RUNNING and keeps its place, so a turn needs no plan. */
#include <math.h>

#include "client/core/internal.h"

/* A suspended app looks for its resume once a second. So a turn is a whole number of seconds, and
 * the resume is sent a little before its end. */
#define TURN 2.0
#define RESUME_LEAD 0.3
#define CAP_LEAST 0.02 /* the kernel takes no less than 1% of a CPU */

static double allowed_part(const struct client *client, const struct task *task, double cpu_time)
{
    const struct lane *lane = task->job.lane;
    if (task->state != TASK_RUNNING || task->ending || lane->background)
        return 1;
    double part = heat_part(client, task);
    return lane->resource != CPU || task->version->dont_throttle ? part : fmin(part, cpu_time);
}

/* The part of the turns in which it works. */
static double part_for(const struct client *client, const struct task *task, double cpu_time)
{
    return task->job.withheld > 0 ? 1 : allowed_part(client, task, cpu_time);
}

/* An app that declares part of a CPU may use a whole one, and keeps its part of that. */
static void set_caps(struct client *client, double cpu_time)
{
    struct throttle *throttle = &client->throttle;
    throttle->any_capped = false;
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct lane *lane = task->job.lane;
        double part = allowed_part(client, task, cpu_time);
        bool capped = throttle->can_cap && lane->resource == CPU && part >= CAP_LEAST && part < 1;
        double withheld = capped ? 1 - part : 0;
        throttle->any_capped |= capped;
        if (withheld == task->job.withheld)
            continue;
        job_withhold(&task->job, withheld, client->now);
        if (task_has_process(task))
            client->ports.run.cap(client->ports.run.self, task,
                                  capped ? part * fmax(ceil(lane->cpus), 1) : INFINITY);
    }
}

void throttle_on_cap_failure(struct client *client, const struct error *error)
{
    if (client->throttle.can_cap)
        say(client, NULL, LOG_INFO,
            _("Tasks take turns to rest, because they cannot be capped: %s"), error->text);
    client->throttle.can_cap = false;
}

static int by_debt(const void *left, const void *right)
{
    const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;
    return a->rest_debt != b->rest_debt ? (a->rest_debt > b->rest_debt ? -1 : 1)
                                        : a->slot - b->slot;
}

/* The resource's debt says how many rest, so that short tasks do too; their own say which. */
static bool choose_resters(struct client *client, int resource)
{
    double *debt = &client->throttle.debts[resource], cpu_time = client_limits(client).cpu_time;
    struct task **tasks = NULL;
    size_t count = 0;
    client->throttle.rests[resource] = 0;
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (task->job.lane->resource != resource)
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
        if (task->resting && task->state == TASK_RUNNING) {
            task->job.elapsed -= fmin(TURN, job_elapsed(&task->job, client->now));
            if (!task->rests_next)
                client->ports.run.signal(client->ports.run.self, task, SIGNAL_RESUME);
        }
        task->resting &= task->rests_next;
    }
    return limited;
}

/* First the chosen tasks, and then any that take the place of one which has ended meanwhile. */
static void fill_rests(struct client *client)
{
    double cpu_time = client_limits(client).cpu_time;
    int open[RESOURCES_MAX];
    memcpy(open, client->throttle.rests, sizeof open);
    LIST_EACH (task, &client->slotted, struct task, link)
        open[task->job.lane->resource] -= task->resting && !task->ending;
    for (int chosen = 1; chosen >= 0; chosen--)
        LIST_EACH (task, &client->slotted, struct task, link)
            if (open[task->job.lane->resource] > 0 && !task->resting &&
                task->rests_next == chosen && part_for(client, task, cpu_time) < 1) {
                open[task->job.lane->resource]--;
                task->resting = true;
                client->ports.run.signal(client->ports.run.self, task, SIGNAL_PAUSE);
            }
}

double throttle_review(struct client *client)
{
    struct throttle *throttle = &client->throttle;
    double cpu_time = client_limits(client).cpu_time;
    bool limited = cpu_time < 1 || client->heat.holding;
    if (throttle->any_capped || (throttle->can_cap && limited))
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
