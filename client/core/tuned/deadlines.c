/* Keeps the sharing of a card from making a task late. */
#include <math.h>

#include "client/core/tuned/tuned.h"

/* A task is at risk once it could not be this much slower than expected and still be on time. */
#define CAUTION 1.3

double deadlines_time_left(const struct client *client, const struct version_queue *queue,
                           double until)
{
    const struct workload *workload = &client->workload;
    until = workload->batch_end > 0 ? fmin(until, workload->batch_end) : until;
    return (until - client->now) * workload->resources[queue->resource].availability;
}

/* The seconds that a task needs on its card, and those that it has. */
struct outlook {
    double alone, shared, left;
};

/* With 0 `tasks`, it is among as many as the plan has. A task on no tuned card needs nothing. */
static struct outlook outlook_of(const struct client *client, const struct job *job, int tasks)
{
    const struct version_queue *queue = job->queue;
    const struct tuning *tuning = tuning_of(task_of(job));
    double left = deadlines_time_left(client, queue, job->deadline);
    if (!tuning)
        return (struct outlook){ .left = left };
    double planned = estimate_remaining(job, client->now) * estimate_speed(job) /
                     cards_speed(&client->workload, queue, job->devices);
    double alone =
        planned * (queue->shares ? queue->shares[__builtin_ctzll(job->devices)].speed : 1);
    return (struct outlook){ alone, tasks ? alone / tuner_speed(tuning, tasks) : planned, left };
}

static bool is_at_risk(struct outlook own)
{
    return own.alone < own.shared && CAUTION * own.shared > own.left && own.alone < own.left;
}

bool deadlines_allow_trial(const struct client *client, const struct version *version,
                           const struct tuning *tuning)
{
    int tasks = tuning->trial.sides[CHALLENGER].tasks;
    if (!tuning->trial.is_on || tasks <= tuning->trial.sides[INCUMBENT].tasks)
        return true;
    LIST_EACH (job, &version->queue.jobs[JOB_STARTED], struct job, link)
        if (tuning_of(task_of(job)) == tuning && is_at_risk(outlook_of(client, job, tasks)))
            return false;
    return true;
}

/* While one task runs alone, the cards do less work in all. The tasks that are due before it run
 * alone first, and the others wait, which must not make one of them late instead. */
static bool gains_by_going_alone(const struct client *client, const struct job *job,
                                 struct outlook own)
{
    const struct version_queue *queue = job->queue;
    double earlier = 0, caution = own.shared > own.left ? 1 : CAUTION;
    LIST_EACH (other, &queue->jobs[JOB_STARTED], struct job, link)
        earlier += other->deadline < job->deadline ? outlook_of(client, other, 0).alone : 0;
    double wait = fmax((earlier + own.alone) / __builtin_popcountll(queue->devices), own.alone);
    LIST_EACH (other, &queue->jobs[JOB_STARTED], struct job, link) {
        struct outlook its = outlook_of(client, other, 0);
        if (other != job && other->deadline >= job->deadline && its.shared <= its.left &&
            wait + caution * its.shared > its.left)
            return false;
    }
    return wait < own.left;
}

/* Of the tasks that share a card, the first in the queue is the one that keeps its place. */
static void put_first(struct job *job)
{
    struct list *jobs = &job->queue->jobs[JOB_STARTED];
    LIST_EACH (other, jobs, struct job, link) {
        if (other == job)
            return;
        if (!other->favoured) {
            list_remove(jobs, &job->link);
            list_insert_before(jobs, &other->link, &job->link);
            return;
        }
    }
}

/* What only a trial puts at risk is saved by stopping the trial. */
void deadlines_guard(struct client *client, struct version *version)
{
    LIST_EACH (job, &version->queue.jobs[JOB_STARTED], struct job, link) {
        struct task *task = task_of(job);
        const struct tuning *tuning = tuning_of(task);
        if (task->tuning.runs_alone)
            return;
        if (!tuning ||
            version->queue.shares[__builtin_ctzll(job->devices)].tuned_jobs > tuning->choice.tasks)
            continue;
        struct outlook own = outlook_of(client, job, 0);
        if (is_at_risk(own) && gains_by_going_alone(client, job, own)) {
            task->tuning.runs_alone = true;
            record_touched(client, &task->record);
            put_first(job);
            return;
        }
    }
}
