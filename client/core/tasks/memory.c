/* How much memory each task is expected to need, and how much all may have while the host is short
 * of it. The reserve is the memory that min_free_memory_pct keeps free. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define RECOVERY 60.0 /* seconds with room again, before tasks that gave way may come back */
#define CHANGE_LEAST \
    1.1               /* a peak must change by this factor before queued tasks are budgeted again */
#define PEAK_KEPT 0.9 /* the fraction of a peak that is remembered after each smaller task */
#define OVERRUN_KEPT (2.0 / 3)
#define WORTH_KEEPING 60.0 /* a task with this much work and no checkpoint keeps its memory */
#define TIGHT 4            /* with under this many times the reserve free, memory is read often */
#define NOTABLE 0.005      /* a task with less than this fraction of memory is not worth quitting */

/* A task is expected to need its rsc_memory_bound; or less, if its version's tasks have used under
 * half of that; or more, if they have overrun theirs. An overrun is capped at what the preferences
 * always allow, since a figure that let no task run could never be corrected. */
static double expected_need(const struct client *client, const struct task *task)
{
    const struct memory_use *use = &task->version->memory;
    double bound = task->workunit.rsc_memory_bound, shown = use->peak;
    if (use->bound > 0 && bound > use->bound)
        shown *= bound / use->bound; /* it is a larger task than any so far */
    bool far_too_high = shown > 0 && shown <= bound / 2 && !task->project->strict_memory_bound;
    double overrun = fmin(use->overrun, client_memory_assured(client));
    return fmax(task->peak_memory, far_too_high ? shown : fmax(bound, overrun));
}

/* Work fetch assumes that the next task will need as much as this one, unless this one can never
 * run. */
void memory_budget_task(struct client *client, struct task *task)
{
    task->job.memory = expected_need(client, task);
    if (task->job.memory <= client_memory_limit(client))
        task->job.queue->learnt.memory = task->job.memory;
}

/* Budgets the tasks of one version again or, with NULL, those of every version. */
static void rebudget_tasks(struct client *client, const struct project *project,
                           const struct version *version)
{
    INDEX_EACH (task, &project->tasks, struct task)
        if ((!version || task->version == version) && task->state < TASK_COLLECTING) {
            double before = task->job.memory;
            memory_budget_task(client, task);
            client->workload.rr_sim.outdated |= task->job.memory < before;
        }
    client->replan = true;
}

void memory_rebudget(struct client *client)
{
    EACH_PROJECT (project, client)
        rebudget_tasks(client, project, NULL);
}

static bool has_changed(double figure, double before)
{
    return figure > CHANGE_LEAST * before || before > CHANGE_LEAST * figure;
}

void memory_learn(struct client *client, const struct task *task)
{
    struct version *version = task->version;
    struct memory_use *use = &version->memory, *applied = &version->memory_applied;
    double bound = task->workunit.rsc_memory_bound, peak = task->peak_memory;
    if (peak <= 0)
        return;
    use->peak = fmax(PEAK_KEPT * use->peak, peak);
    use->bound = fmax(PEAK_KEPT * use->bound, bound);
    use->overrun = fmax(OVERRUN_KEPT * use->overrun, peak > bound ? peak : 0);
    if (use->overrun <= fmin(bound, use->bound))
        use->overrun = 0;
    if (has_changed(use->peak, applied->peak) || has_changed(use->bound, applied->bound) ||
        has_changed(use->overrun, applied->overrun)) {
        *applied = *use;
        version->queue.learnt.memory = expected_need(client, task);
        rebudget_tasks(client, task->project, version);
    }
}

double memory_held(const struct task *task)
{
    return !task_has_process(task) ? 0 : task->memory > 0 ? task->memory : task->job.memory;
}

/* A task with no checkpoint would lose all its work if it left memory, so its memory is pinned: no
 * other task may start in it. */
void memory_pin(struct client *client)
{
    client->workload.pinned_memory = 0;
    LIST_EACH (task, &client->slotted, struct task, link) {
        struct job *job = &task->job;
        job->resident = task_has_process(task) && task->state != TASK_STOPPING;
        bool pins = job->resident && task->state != TASK_EXITING && !task_has_checkpoint(task) &&
                    job_elapsed(job, client->now) >= WORTH_KEEPING;
        job->pinned = pins ? memory_held(task) : 0;
        client->workload.pinned_memory += job->pinned;
    }
}

static double reserve_of(const struct client *client)
{
    return client->limits.user.readings.memory_total * client->settings.own.min_free_memory_pct /
           100;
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
        sum.wanting |= task->job.state == JOB_STARTED && task->job.why == WAIT_MEMORY;
    }
    return sum;
}

static bool quits_before(const struct task *task, const struct task *other)
{
    bool pinned = task->job.pinned > 0;
    return pinned != (other->job.pinned > 0) ? !pinned : memory_held(task) > memory_held(other);
}

/* Quits paused tasks until `wanted` bytes are freed, and returns the bytes freed. Unpinned tasks go
 * first, and among them the largest. Very small tasks are left alone. */
static double quit_paused(struct client *client, double wanted, bool pinned_too)
{
    double freed = 0;
    while (freed < wanted) {
        struct task *first = NULL;
        LIST_EACH (task, &client->slotted, struct task, link)
            if (task->state == TASK_PAUSED && !task->job.chosen &&
                (pinned_too || task->job.pinned <= 0) &&
                memory_held(task) >=
                    NOTABLE * fmin(client->machine.info.m_nbytes, client->workload.memory) &&
                (!first || quits_before(task, first)))
                first = task;
        if (!first)
            break;
        freed += memory_held(first);
        execute_stop(client, first, SIGNAL_QUIT);
    }
    return freed;
}

/* Quits paused tasks until the planned ones fit the budget. Pinned tasks go only if measured use is
 * over it. If nothing is to compute, paused tasks stay: the system can swap them out, and
 * memory_judge deals with a real shortage. */
void memory_make_room(struct client *client)
{
    double planned = 0, measured = 0, limit = client->workload.memory + 1;
    bool computes = false;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->state == TASK_PAUSED || task_is_computing(task)) {
            planned += task->job.chosen ? 0 : memory_held(task);
            measured += task->memory;
        }
    for (size_t i = 0; i < client->plan.count; i++) {
        planned += client->plan.jobs[i]->memory;
        computes |= !client->plan.jobs[i]->queue->background;
    }
    if (computes)
        quit_paused(client, measured - quit_paused(client, planned - limit, false) - limit, true);
}

static bool gives_way(const struct client *client)
{
    return client->memory_shortage.holds && client_mode(client, ACTIVITY_TASKS) != MODE_ALWAYS;
}

bool client_lacks_memory(const struct client *client)
{
    return client->limits.user.readings.memory_available < reserve_of(client);
}

bool memory_is_tight(const struct client *client)
{
    return client->memory_shortage.holds ||
           (client->limits.user.readings.memory_available < TIGHT * reserve_of(client) &&
            holdings_of(client).resident > reserve_of(client) / 2);
}

/* A shortage begins when less than the reserve is free, unless tasks hold so little that stopping
 * them would not help. Tasks are then capped, and the cap is raised each time that twice the
 * reserve has been free for a while. */
bool memory_judge(struct client *client)
{
    struct memory_shortage *shortage = &client->memory_shortage;
    const struct readings *readings = &client->limits.user.readings;
    struct holdings held = holdings_of(client);
    double reserve = reserve_of(client), spare = readings->memory_available - reserve;
    if (spare < 0 && held.resident > reserve / 2) {
        if (!shortage->holds)
            say(client, NULL, LOG_INFO, _("The host is short of memory, so tasks give way"));
        shortage->holds = true;
        if (gives_way(client))
            spare += held.leaving + quit_paused(client, -spare - held.leaving, true);
        shortage->cap = fmax(held.budgeted + fmin(spare, 0), 1);
        shortage->calm = 0;
        return true;
    }
    if (!shortage->holds)
        return false;
    shortage->calm = spare >= reserve ? shortage->calm + readings->span : 0;
    if (reserve > 0 && shortage->calm < RECOVERY - SLACK)
        return false;
    shortage->calm = 0;
    shortage->cap = fmax(held.budgeted + spare - reserve, 1);
    shortage->holds = reserve > 0 && held.wanting;
    if (!shortage->holds)
        say(client, NULL, LOG_INFO, _("The host is no longer short of memory"));
    return true;
}

double memory_budget(const struct client *client)
{
    double memory = client->machine.info.m_nbytes;
    double budget = memory > 0 ? memory * client->limits.verdict.allowance.memory : INFINITY;
    return gives_way(client) ? fmin(budget, client->memory_shortage.cap) : budget;
}
