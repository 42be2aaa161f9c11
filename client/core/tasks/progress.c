/* Takes what a running app reports or is seen to use, and enforces its limits on time, disk and
 * memory. */
#include <math.h>

#include "client/core/tasks/tasks.h"
#include "client/core/tuned/tuned.h"

#define GOOD_RUN HOUR /* a container that has run this long is over its earlier troubles */

static void note_checkpoint(struct client *client, struct task *task, double cpu_time,
                            double elapsed)
{
    task->checkpoint = (struct checkpoint){ cpu_time, elapsed, task->job.fraction };
    task->was_cut_off = false;
    if (task_has_checkpoint(task) || elapsed > task->launch_elapsed + GOOD_RUN)
        task->early_exits = task->false_starts = 0;
    if (task_has_checkpoint(task))
        finish_on_checkpoint(client, task);
    orders_on_checkpoint(client, task);
    TRACE(client, checkpoint_debug, task->project, "[checkpoint] %s: %.1f s of CPU time",
          task->name, cpu_time);
    record_touched(client, &task->record);
    accounting_add_use(client, task);
    if (task->job.running && client->now - task->slice_start >= client->workload.slice - SLACK) {
        task->job.slice_over = true;
        client->replan = true;
    }
}

static void enforce_limits(struct client *client, struct task *task, double disk)
{
    const struct workunit *workunit = &task->workunit;
    const struct version_queue *queue = task->job.queue;
    double limit = task_time_limit(task);
    if (job_elapsed(&task->job, client->now) - task->cpu_wait > limit)
        outcome_fail(client, task, EXIT_TIME_LIMIT,
                     _("exceeded elapsed time limit %.2f (%.2fG/%.2fG)"), limit,
                     workunit->rsc_fpops_bound / 1e9, queue->flops / 1e9);
    else if (disk > task_disk_limit(task))
        outcome_fail(client, task, EXIT_DISK_LIMIT, _("Disk usage limit exceeded"));
    else if (task->memory > client_memory_limit(client))
        outcome_fail(client, task, EXIT_MEMORY_LIMIT,
                     _("resident set size > client RAM limit: %.2f MB > %.2f MB"),
                     task->memory / 1048576, client_memory_limit(client) / 1048576);
}

/* An app that waits for the network gets nowhere while the user keeps that suspended. */
static void note_network_need(struct client *client, struct task *task, bool wanted)
{
    bool is_held_up = wanted && client_suspend_reason(client, ACTIVITY_NETWORK);
    if (is_held_up && !task->wants_network)
        say(client, task->project, LOG_ALERT,
            _("Task %s needs the network, and network activity is suspended"), task->name);
    task->wants_network |= is_held_up;
}

void progress_take(struct client *client, struct task *task, const struct progress *progress)
{
    struct job *job = &task->job;
    job->elapsed -= fmin(progress->stopped, job_elapsed(job, client->now));
    task->cpu_wait += progress->cpu_wait;
    if (progress->cpu_time > 0 && !progress->is_aside)
        host_trouble_end(client, task->version);
    double then = job_elapsed(job, fmax(client->now - progress->age, job->since));
    task->cpu_time = fmax(task->cpu_time, progress->cpu_time);
    if (progress->sporadic)
        task->wants_to_compute = progress->sporadic == 2;
    if (progress->fraction > 0) {
        job->fraction = fmin(progress->fraction, 1);
        job->fraction_elapsed = then;
    }
    /* Apps print six decimals, so a restarted one echoes the stored time only roughly. */
    if (fabs(progress->checkpoint_cpu_time - task->checkpoint.cpu_time) > 2 * SLACK &&
        progress->checkpoint_cpu_time > 0)
        note_checkpoint(client, task, progress->checkpoint_cpu_time, fmax(then, SLACK));
    if (progress->memory > 0) {
        task->memory = progress->memory;
        TRACE(client, mem_usage_debug, task->project, "[mem_usage] %s: %.0f bytes", task->name,
              task->memory);
        task->peak_memory = fmax(task->peak_memory, task->memory);
        double before = job->memory;
        memory_budget_task(client, task);
        client->replan |= job->memory > before || job->paused;
    }
    if (progress->virtual_memory > 0)
        task->virtual_memory = progress->virtual_memory;
    task->peak_virtual_memory = fmax(task->peak_virtual_memory, task->virtual_memory);
    note_network_need(client, task, progress->wants_network);
    tuned_on_progress(client, task, progress);
    task->gpu_vacant |= progress->gpu_vacant;
    client->replan |= progress->gpu_vacant;
    task->peak_disk = fmax(task->peak_disk, progress->disk);
    if (progress->is_aside)
        return;
    /* A task that fills the disk pauses all tasks, so its disk limit must be checked while it is
     * paused. */
    if (task_is_computing(task) || (task->state == TASK_PAUSED && client->disk_failing))
        enforce_limits(client, task, progress->disk);
    if (task_is_computing(task))
        watchdog_review(client, task, progress);
}
