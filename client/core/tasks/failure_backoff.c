/* Backs off apps and projects whose tasks keep failing, so that a broken app neither fails the
 * whole queue nor makes the host fetch work in a tight loop. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define TRIAL 60.0 /* a task that has run this long is taken not to fail at its start */

enum { PROJECT_TOLERANCE = 3, SAME_FAILURES_MOST = 5, FAILURES_MOST = 20 };

static bool waits_unstarted(const struct task *task, const struct version *version)
{
    return task->version == version && !task_has_begun(task) && !task->failure;
}

static void pause_version(struct client *client, struct version *version)
{
    double seconds = backoff_contact(&client->rng, ++version->pauses);
    version->paused_until = client->now + seconds;
    say(client, version->project, version->pauses == 1 ? LOG_ALERT : LOG_INFO,
        _("App %s keeps failing, so its tasks are paused for a while. If it needs a path, a "
          "device or namespaces, grant them to this project in gleaner.xml, as \"man gleaner\" "
          "shows"),
        version->app_name);
    INDEX_EACH (task, &version->project->tasks, struct task)
        if (waits_unstarted(task, version))
            task_defer(client, task, seconds, M_("its app keeps failing"));
}

static void forgive_version(struct client *client, struct version *version)
{
    if (version->pauses)
        INDEX_EACH (task, &version->project->tasks, struct task)
            if (waits_unstarted(task, version) && task->deferral) {
                task_end_deferral(client, task);
                task_requeue(client, task);
            }
    version->failures = version->same_failures = version->pauses = 0;
    version->paused_until = 0;
}

void failure_backoff_forgive(struct client *client, struct project *project)
{
    project->sched.failing_until = 0;
    LIST_EACH (version, &project->versions, struct version, link)
        forgive_version(client, version);
}

bool failure_backoff_lets_start(struct client *client, const struct task *task)
{
    int failures = task->version->same_failures, trials = 0;
    bool is_failing = failures;
    double soonest = INFINITY;
    LIST_EACH (other, &client->slotted, struct task, link) {
        bool has_failed = other->failure == RESULT_COMPUTE_ERROR; /* and is not counted yet */
        bool on_trial = other->job.running && other->slice_start + TRIAL > client->now;
        if (other->version != task->version || !(has_failed || on_trial))
            continue;
        is_failing |= has_failed;
        trials++;
        soonest = fmin(soonest, (on_trial ? other->slice_start : client->now) + TRIAL);
    }
    if (task_has_begun(task) || !is_failing || !trials || failures + trials < SAME_FAILURES_MOST)
        return true;
    client->replan_at = client->replan_at > 0 ? fmin(client->replan_at, soonest) : soonest;
    return false;
}

void failure_backoff_on_success(struct client *client, struct task *task)
{
    task->project->failures_in_a_row = 0;
    task->project->sched.failing_until = 0;
    forgive_version(client, task->version);
}

void failure_backoff_on_failure(struct client *client, struct task *task)
{
    struct project *project = task->project;
    struct version *version = task->version;
    project->jobs_failed++;
    int excess = ++project->failures_in_a_row - PROJECT_TOLERANCE;
    if (excess > 0 && project->sched.failing_until <= client->now)
        project->sched.failing_until =
            client->now + backoff_contact(&client->rng, excess / PROJECT_TOLERANCE);
    if (task->failure != RESULT_COMPUTE_ERROR)
        return;
    version->failures++;
    version->same_failures =
        task->exit_status == version->failure_status ? version->same_failures + 1 : 1;
    version->failure_status = task->exit_status;
    if ((version->same_failures >= SAME_FAILURES_MOST || version->failures >= FAILURES_MOST) &&
        version->paused_until <= client->now)
        pause_version(client, version);
}
