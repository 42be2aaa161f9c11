/* Corrects tasks' elapsed times after the daemon itself was stopped, as by "docker pause", Slurm
 * or Ctrl-Z. The core has counted the whole gap as running time, but the apps may have been stopped
 * too. */
#include <math.h>
#include <time.h>

#include "client/run/process.h"

#define LATE 5.0 /* a timer that is later than this shows that the daemon did not run */

/* Whether the app has used clearly more CPU time than it could have if it had been stopped for
 * the gap. */
static bool ran_during_gap(const struct process *process, double gap, double now)
{
    const struct task *task = process->task;
    double used = process->runtime->cpu_time(process->pid) - (task->cpu_time - task->run_cpu_base);
    double unreported = now - process->status_read - gap + run_tick(process->run);
    return used / fmax(task->job.queue->cpus, 1) > unreported + gap / 4;
}

static void correct_for_gap(struct process *process, double gap, bool was_signalled, double now)
{
    bool ran =
        (was_signalled && !child_was_stopped(process->child)) || ran_during_gap(process, gap, now);
    double finished = slot_finish_time(process->launch.directory);
    double idle = finished > 0
                      ? fmin(fmax((double)time(NULL) - finished, 0), now - process->run->timer_set)
                  : ran ? 0
                        : gap;
    sampling_note_life(process, now);
    stopping_extend(&process->stopping, gap);
    if (process->wanted == SIGNAL_RESUME && process->ending.since <= 0)
        process_post_progress(process, &(struct progress){ .stopped = idle, .is_aside = true });
    if (finished > 0)
        ending_set(process, true);
}

/* The daemon was stopped at some moment between the setting of the timer and its due time, so
 * the gap is counted from halfway. */
void absence_review(struct run *run, double now)
{
    if (now < run->timer_due + LATE)
        return;
    double gap = now - (run->timer_set + run->timer_due) / 2;
    bool was_signalled = children_parent_was_continued();
    run->timer_due = INFINITY;
    LIST_EACH (process, &run->processes, struct process, link)
        correct_for_gap(process, gap, was_signalled, now);
}
