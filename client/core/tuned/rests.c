/* A trial's turns. The run plan makes room for the side with more tasks, and during the other
 * side's turn the extra ones rest: they are suspended, and keep their places. Nothing is restarted,
 * and no other task takes the room. */
#include <limits.h>

#include "client/core/tuned/tuned.h"

static void set_resting(struct client *client, struct task *task, bool rests)
{
    task_enter(client, task, rests ? TASK_RESTING : TASK_RUNNING);
    client->ports.run.signal(client->ports.run.self, task, rests ? SIGNAL_PAUSE : SIGNAL_RESUME);
    if (!rests)
        return; /* tuned_on_state undoes the rest, however it ends */
    task->tuning.rests = true;
    client->tuning.resting++;
    job_withhold(&task->job, 1, client->now);
}

/* Lets at most `allowed` of the queue's tasks on these GPUs compute. Tasks that are being timed go
 * on, then those that compute already, so the same ones rest in each turn. */
static void hold_to(struct client *client, const struct version_queue *queue, uint64_t devices,
                    int allowed)
{
    enum { TIMED, COMPUTING, RESTING, RANKS };
    for (int rank = TIMED; rank < RANKS; rank++)
        LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link) {
            struct task *task = task_of(job);
            int own = task->tuning.rests ? RESTING : task->tuning.probe.cohort ? TIMED : COMPUTING;
            if (!job->running || job->devices != devices || own != rank)
                continue;
            bool rests = allowed <= 0;
            allowed -= !rests;
            if (rests ? task->state == TASK_RUNNING && task_runtime(task) == RUNTIME_NATIVE
                      : task->tuning.rests)
                set_resting(client, task, rests);
        }
}

static bool is_trying(const struct tuning *tuning)
{
    return tuning && tuning->trial.is_on;
}

static int allowed_by(const struct tuning *tuning)
{
    return is_trying(tuning) && tuning->in_force.tasks ? tuning->in_force.tasks : INT_MAX;
}

/* The queue whose trial now keeps the other apps off the CPUs, or NULL. */
static const struct version_queue *reserving(const struct client *client)
{
    EACH_QUEUE (queue, &client->workload) {
        struct tuning **tuning = OWNER(queue, struct version, queue)->tuning.of_device;
        if (queue->resource == CPU && tuning && is_trying(*tuning) && (*tuning)->running > 0 &&
            (*tuning)->in_force.reserves)
            return queue;
    }
    return NULL;
}

void rests_review(struct client *client)
{
    const struct version_queue *reserver = reserving(client);
    EACH_QUEUE (queue, &client->workload) {
        const struct version *version = OWNER(queue, struct version, queue);
        struct tuning **tunings = version->tuning.of_device;
        bool gives_way =
            reserver && reserver != queue && !queue->background && !version->dont_throttle;
        if (!queue->jobs[JOB_STARTED].count)
            continue;
        if (queue->resource == CPU)
            hold_to(client, queue, 0, gives_way ? 0 : allowed_by(tunings ? *tunings : NULL));
        for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
            int i = __builtin_ctzll(rest);
            hold_to(client, queue, device_bit(i), allowed_by(tunings ? tunings[i] : NULL));
        }
    }
}

static bool card_is_wanted(const struct client *client, const struct task *task)
{
    enum tuning_hold why;
    tuned_card_limit(client, task->version, __builtin_ctzll(task->job.devices), &why);
    return why == TUNING_IN_USE || why == TUNING_MEMORY_SHORT;
}

/* It may then stay in memory. It may not beside a task that is being run again to see whether it
 * fails alone too, nor hold a card's memory that the user may want, unless it has no checkpoint. */
bool rests_is_surplus(const struct client *client, const struct task *task)
{
    const struct job *job = &task->job;
    bool on_gpu = job->queue->resource != CPU, has_sibling = false;
    if (job->chosen || job->state != JOB_STARTED || !tuning_of(task) ||
        (on_gpu ? task->checkpoint.elapsed > 0 && card_is_wanted(client, task)
                : job->why != WAIT_TUNING))
        return false;
    LIST_EACH (other, &job->queue->jobs[JOB_STARTED], struct job, link) {
        if (!other->chosen || other->assigned != job->devices)
            continue;
        if (!on_gpu)
            return true;
        if (task_of(other)->tuning.failed_among)
            return false;
        has_sibling = true;
    }
    return has_sibling && task->tuning.crowding > 1;
}
