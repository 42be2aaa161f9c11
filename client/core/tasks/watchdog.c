/* Watches for tasks that show no sign of life. Such a task may only be waiting, so it goes on, and
 * lends its CPUs to another task. It is restarted only if it is deadlocked, and is never failed
 * here. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define SILENCE_SHORTEST 30.0
#define SILENCE_LONGEST 600.0
#define SILENCE_WITH_GPU HOUR /* if the card is, or may be, working */
#define SILENCE_NOTABLE HOUR
#define GOOD_WORK HOUR /* after this much, earlier deadlocks are forgotten */

static void restart(struct client *client, struct task *task, double seconds)
{
    task->hangs++;
    task->hung_at = task->checkpoint.elapsed;
    record_changed(client, &task->record);
    say(client, task->project, LOG_ALERT,
        _("Task %s has hung: its threads have waited for each other for %.0f seconds. It will "
          "restart from its checkpoint"),
        task->name, seconds);
    execute_stop(client, task, SIGNAL_QUIT);
}

static void lend(struct client *client, struct task *task, bool lent)
{
    if (lent == task->job.lent)
        return;
    task->job.lent = lent;
    client->replan = true;
    if (lent) {
        task->lent_since = client->now;
        say(client, task->project, LOG_INFO,
            _("Task %s is idle, so another may use its CPU meanwhile"), task->name);
    } else {
        execute_take_back(client, task->lent_since);
    }
}

/* Each restart doubles the wait before the next, so a task that always deadlocks ends by reaching
 * its time limit. */
void watchdog_review(struct client *client, struct task *task, const struct progress *progress)
{
    if (progress->is_alive) {
        task->silence = 0;
        lend(client, task, false);
    }
    if (progress->silence <= 0 || task->job.queue->background ||
        project_is_listed(task->project, &client->settings.unwatched))
        return;
    if (task->checkpoint.elapsed > task->hung_at + GOOD_WORK)
        task->hangs = 0;
    bool on_gpu = task->version->gpu_type;
    double patience = fmin(fmax(estimate_static(&task->job), SILENCE_SHORTEST), SILENCE_LONGEST);
    if (on_gpu && progress->gpu_silence < ldexp(patience, task->hangs))
        patience = SILENCE_WITH_GPU;
    if (progress->deadlock >= ldexp(patience, task->hangs)) {
        restart(client, task, progress->deadlock);
        return;
    }
    if (!on_gpu && progress->silence >= patience)
        lend(client, task, true);
    if (progress->silence >= SILENCE_NOTABLE && task->silence < SILENCE_NOTABLE)
        say(client, task->project, LOG_ALERT,
            _("Task %s has been idle for an hour. It goes on until its time limit, unless you "
              "abort it"),
            task->name);
    task->silence = progress->silence;
}
