/* Notices that an app is done before it exits. boinc_finish writes a line to stderr.txt and then
 * sleeps for two seconds, in which the next task can have the core. */
#include <math.h>

#include "client/run/process.h"

#define FINISH_SLEEP 3.0 /* two seconds, and a margin */
#define NEAR_END 30.0

enum { TAIL_SIZE = 64, WAKES_AT_START = 16, WAKES_NEAR_END = 100 };

void ending_set(struct process *process, bool ending)
{
    if (ending == (process->ending.since > 0))
        return;
    process->ending.since = ending ? monotonic_now() : 0;
    process->ending.confirmed = false;
    process->ending.distrusted |= !ending; /* a wrapper's child can write the same line */
    client_post(
        process->run->client,
        &(struct event){ .kind = EVENT_ENDING, .task = process->task, .is_ending = ending });
}

/* What the app has just written is in the page cache, so this does not block. */
static bool says_finished(const struct process *process)
{
    struct error ignored;
    struct buf tail = { 0 };
    fs_read_tail(process->ending.stderr_path, TAIL_SIZE, &tail, &ignored);
    const char *words = strstr(buf_text(&tail), "called boinc_finish");
    bool last_line = words && words + strcspn(words, "\n") + 1 >= tail.data + tail.size;
    const char *status = last_line ? strchr(words, '(') : NULL;
    bool has_failed =
        status &&
        strtol(status + 1, NULL, 10); /* a failure must be counted before another task starts */
    buf_free(&tail);
    return last_line && !has_failed;
}

static void check_for_finish(struct process *process)
{
    if (!says_finished(process))
        return;
    ending_watch_stop(process);
    ending_set(process, true);
    sampling_ending_gpu(process);
    process_schedule(process->run);
}

void ending_on_written(struct process *process)
{
    if (--process->ending.wakes_left <= 0)
        ending_watch_stop(process);
    check_for_finish(process);
}

/* Watches stderr.txt. An app that writes all the time would keep the daemon awake, so the watch
 * has a budget of wake-ups: a few at the start, and more when the task is near its end. */
void ending_watch_start(struct process *process)
{
    struct ending_watch *ending = &process->ending;
    const struct job *job = &process->task->job;
    double now = process->run->client->now;
    bool near_end =
        job->fraction > 0 && job->fraction < 1 && estimate_remaining(job, now) < NEAR_END;
    if (near_end)
        ending->wakes_left = WAKES_NEAR_END;
    else if (process->status_read == 0)
        ending->wakes_left = WAKES_AT_START;
    else if (ending->stderr_watch && ending->wakes_left < WAKES_AT_START)
        ending->wakes_left++;
    if (ending->stderr_watch || ending->wakes_left <= 0 || ending->since > 0 || ending->distrusted)
        return;
    ending->stderr_watch =
        file_watcher_add(process->run->watcher, ending->stderr_path, WATCH_WRITES);
    if (fs_size(ending->stderr_path) > ending->stderr_size) /* it may have written already */
        check_for_finish(process);
}

void ending_watch_stop(struct process *process)
{
    if (process->ending.stderr_watch)
        file_watcher_remove(process->run->watcher, process->ending.stderr_watch);
    process->ending.stderr_watch = 0;
}

double ending_review(struct process *process, double now)
{
    struct ending_watch *ending = &process->ending;
    if (ending->since <= 0 || ending->confirmed)
        return INFINITY;
    if (now < ending->since + FINISH_SLEEP)
        return ending->since + FINISH_SLEEP;
    ending->confirmed = slot_is_finished(process->launch.directory);
    if (!ending->confirmed)
        ending_set(process, false);
    return INFINITY;
}
