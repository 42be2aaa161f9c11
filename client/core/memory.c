/* What memory a task is expected to need, and what all may have while the host is short of it. */
#include <math.h>

#include "client/core/internal.h"

#define RECOVERY 60.0 /* of calm, before tasks that gave way may come back */
#define NEWS 1.1      /* less growth of an app's peak is not worth a walk of the queue */
#define TIGHT 4       /* times the reserve; with less, memory is watched closely */
#define NOTABLE 0.005 /* of all memory */

double memory_expected(const struct task *task)
{
    const struct version *version = task->version;
    double bound = task->workunit.rsc_memory_bound, shown = version->peak_memory;
    if (version->peak_memory_bound > 0 && bound > version->peak_memory_bound)
        shown *= bound / version->peak_memory_bound; /* it is a larger task than any so far */
    bool far_too_high = shown > 0 && shown <= bound / 2 && !task->project->strict_memory_bound;
    return fmax(task->peak_memory, far_too_high ? shown : fmax(bound, version->overrun_memory));
}

void memory_learn(struct client *client, const struct task *task)
{
    struct version *version = task->version;
    double bound = task->workunit.rsc_memory_bound;
    if (task->peak_memory <= 0)
        return;
    double overrun = task->peak_memory > bound ? task->peak_memory : 0;
    bool is_news = task->peak_memory > NEWS * version->peak_memory ||
                   overrun > NEWS * version->overrun_memory ||
                   bound > NEWS * version->peak_memory_bound;
    version->peak_memory = fmax(version->peak_memory, task->peak_memory);
    version->peak_memory_bound = fmax(version->peak_memory_bound, bound);
    version->overrun_memory = fmax(version->overrun_memory, overrun);
    if (!is_news)
        return;
    INDEX_EACH (other, &task->project->tasks, struct task)
        if (other->version == version) {
            double memory = memory_expected(other);
            client->workload.forecast.outdated |= memory < other->job.memory;
            other->job.memory = version->lane.memory = memory;
        }
    client->replan = true;
}

static double reserve_of(const struct client *client)
{
    return client->guest.readings.memory_total * client->settings.own.min_free_memory_pct / 100;
}

struct holdings {
    double resident, budgeted;
    double leaving; /* of what is resident */
    bool wanting;   /* a task that has run waits for memory */
};

static struct holdings holdings_of(const struct client *client)
{
    struct holdings sum = { 0 };
    LIST_EACH (task, &client->slotted, struct task, link) {
        sum.resident += task->memory;
        sum.leaving += task->state == TASK_STOPPING ? task->memory : 0;
        sum.budgeted += task->job.running ? task->job.memory : 0;
        sum.wanting |= task->job.queue == QUEUE_STARTED && task->job.why == WAIT_MEMORY;
    }
    return sum;
}

/* Quits paused tasks, the largest first, until they have freed `wanted` bytes, and gives how many
 * they free. They may have no checkpoint, so none quits that would do little. */
static double quit_paused(struct client *client, double wanted)
{
    double freed = 0;
    while (freed < wanted) {
        struct task *largest = NULL;
        LIST_EACH (task, &client->slotted, struct task, link)
            if (task->state == TASK_PAUSED && (!largest || task->memory > largest->memory))
                largest = task;
        if (!largest || largest->memory < NOTABLE * client->machine.info.m_nbytes)
            break;
        freed += largest->memory;
        execute_stop(client, largest, SIGNAL_QUIT);
    }
    return freed;
}

static bool gives_way(const struct client *client)
{
    return client->guest.short_of_memory && client_mode(client, ACTIVITY_TASKS) != MODE_ALWAYS;
}

bool client_lacks_memory(const struct client *client)
{
    return client->guest.readings.memory_available < reserve_of(client);
}

bool memory_is_tight(const struct client *client)
{
    return client->guest.short_of_memory ||
           (client->guest.readings.memory_available < TIGHT * reserve_of(client) &&
            holdings_of(client).resident > reserve_of(client) / 2);
}

/* Tasks that hold little stay, since their leaving would cure nothing. */
bool memory_judge(struct client *client)
{
    struct manners *guest = &client->guest;
    struct holdings held = holdings_of(client);
    double reserve = reserve_of(client), spare = guest->readings.memory_available - reserve;
    if (spare < 0 && held.resident > reserve / 2) {
        if (!guest->short_of_memory)
            say(client, NULL, LOG_INFO, _("The host is short of memory, so tasks give way"));
        guest->short_of_memory = true;
        if (gives_way(client))
            spare += held.leaving + quit_paused(client, -spare - held.leaving);
        guest->memory_cap = fmax(held.budgeted + fmin(spare, 0), 1);
        guest->memory_calm = 0;
        return true;
    }
    if (!guest->short_of_memory)
        return false;
    guest->memory_calm = spare >= reserve ? guest->memory_calm + guest->readings.span : 0;
    if (reserve > 0 && guest->memory_calm < RECOVERY - SLACK)
        return false;
    guest->memory_calm = 0;
    guest->memory_cap = fmax(held.budgeted + spare - reserve, 1);
    guest->short_of_memory = reserve > 0 && held.wanting;
    if (!guest->short_of_memory)
        say(client, NULL, LOG_INFO, _("The host is no longer short of memory"));
    return true;
}

double memory_budget(const struct client *client)
{
    double memory = client->machine.info.m_nbytes;
    double budget = memory > 0 ? memory * client_limits(client).memory : INFINITY;
    return gives_way(client) ? fmin(budget, client->guest.memory_cap) : budget;
}
