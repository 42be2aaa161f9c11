/* Once a step, describes to the tuner what each app version meets on each kind of device. */
#include <math.h>

#include "client/core/tuned/tuned.h"

/* A task among others may take at most this part of the time that new tasks are given. */
#define LATENCY_PART 0.6

/* Counts the tasks on devices of one kind. Returns how many of them compute on each. */
static double count_tasks(const struct version *version, const struct tuning *tuning,
                          struct tuning_situation *situation)
{
    uint64_t devices = 0;
    double held = 0, running = 0;
    situation->is_warm = true;
    if (!version->tuning.of_device)
        return 0;
    LIST_EACH (job, &version->queue.jobs[JOB_STARTED], struct job, link) {
        const struct task *task = task_of(job);
        if (!job->running || tuning_of(task) != tuning)
            continue;
        devices |= job->devices;
        held++;
        running += task->state == TASK_RUNNING;
        situation->is_warm &= task->tuning.probe.has_moved || task->tuning.rests;
        situation->may_try &= task_runtime(task) == RUNTIME_NATIVE && !job->lent;
    }
    double busy = fmax(__builtin_popcountll(devices), 1);
    situation->held = held / busy;
    return running / busy;
}

static bool has_other_cpu_work(const struct client *client, const struct version_queue *own)
{
    EACH_QUEUE (queue, &client->workload)
        if (queue != own && queue->resource == CPU && !queue->background &&
            (queue->jobs[JOB_STARTED].count || queue->jobs[JOB_READY].count))
            return true;
    return false;
}

/* Trials on the CPUs would disturb each other. */
static bool has_other_cpu_trial(const struct client *client, const struct version *own)
{
    EACH_QUEUE (queue, &client->workload) {
        const struct version *version = OWNER(queue, struct version, queue);
        if (version != own && queue->resource == CPU && version->tuning.of_device &&
            version->tuning.of_device[0]->trial.is_on && version->tuning.of_device[0]->running > 0)
            return true;
    }
    return false;
}

/* What happens to an app that has less than half of the CPUs is mostly the other apps' doing, so
 * its number is left alone. */
static enum tuning_hold describe_cpus(const struct client *client, const struct version *version,
                                      const struct tuning *tuning,
                                      struct tuning_situation *situation)
{
    const struct version_queue *queue = &version->queue;
    double cpus = client->workload.resources[CPU].count;
    int held = (int)situation->held, chosen = tuning->choice.tasks;
    situation->untuned = situation->most = chosen ? (int)fmax(cpus / queue->cpus + SLACK, 1) : held;
    situation->least = chosen                           ? (chosen < situation->most ? 1 : chosen)
                       : 2 * held * queue->cpus >= cpus ? 1
                                                        : held;
    if (chosen && has_other_cpu_work(client, queue))
        situation->others = fmax(cpus / (chosen * queue->cpus) - 1, 0);
    if (tuning->trial.is_on ? !chosen && held > tuning->trial.sides[INCUMBENT].tasks
                            : has_other_cpu_trial(client, version))
        situation->may_try = false;
    return client->limits.verdict.allowance.cpu_time < 1 ||
                   limits_restraint(&client->limits, &client->machine.devices, NULL).part < 1
               ? TUNING_THROTTLED
               : TUNING_FREE;
}

static enum tuning_hold describe_cards(const struct client *client, const struct version *version,
                                       const struct tuning *tuning,
                                       struct tuning_situation *situation)
{
    const struct workload *workload = &client->workload;
    const struct version_queue *queue = &version->queue;
    enum tuning_hold hold = TUNING_FREE, why = TUNING_FREE;
    double limit = INFINITY, cards = __builtin_popcountll(queue->devices);
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        if (version->tuning.of_device[i] != tuning)
            continue;
        const struct device *card =
            devices_instance(&client->machine.devices, version->gpu_type, i);
        limit = fmin(limit, tuned_card_limit(client, version, i, &why));
        if (card && limits_restraint(&client->limits, &client->machine.devices, card).part < 1)
            why = TUNING_THROTTLED;
        hold = hold ? hold : why;
    }
    situation->untuned = situation->least = tuned_untuned(version);
    double window = deadlines_time_left(client, queue, client->now + queue->learnt.latency);
    double in_time = situation->untuned * tuner_point(tuning, tuning->choice.tasks).gain *
                     LATENCY_PART * window / fmax(tuner_task_seconds(tuning), SLACK);
    double fed = workload->resources[CPU].count / (fmax(queue->cpus, SLACK) * cards);
    situation->most = (int)fmax(fmin(fmin(limit, fed + SLACK), in_time), situation->untuned);
    situation->may_try &=
        fmax(tuning->choice.tasks, tuning->trial.sides[CHALLENGER].tasks) <= limit;
    if (has_other_cpu_work(client, queue))
        situation->task_cost = queue->cpus * weight_of_instance(workload, CPU) /
                               fmax(weight_of_instance(workload, queue->resource), 1);
    bool is_safe = deadlines_allow_trial(client, version, tuning);
    situation->may_try &= is_safe;
    return hold || (is_safe && in_time >= situation->untuned + 1) ? hold : TUNING_DEADLINES;
}

/* A trial takes places from other apps' tasks too, so their deadlines count. */
static enum tuning_hold hold_for_time(const struct client *client,
                                      const struct version_queue *queue)
{
    if (client->machine.finish || client->quitting || allotment_is_leaving(&client->allotment))
        return TUNING_ENDING;
    EACH_QUEUE (other, &client->workload) {
        const struct job *urgent = LIST_FIRST(&other->urgent, struct job, urgent_link);
        if (other->resource == queue->resource && urgent && urgent->critical)
            return TUNING_DEADLINES;
    }
    return TUNING_FREE;
}

static void announce(struct client *client, const struct version *version,
                     const struct tuning *tuning)
{
    struct buf text = { 0 };
    tuning_describe(version, tuning, &text);
    say(client, version->project, LOG_INFO, _("Tuned: %s"), text.data);
    buf_free(&text);
}

/* Returns whether what is stored has changed. */
static bool review_kind(struct client *client, struct version *version, struct tuning *tuning)
{
    struct version_tuning *tuned = &version->tuning;
    struct tuning_situation situation = { .now = client->now,
                                          .on_gpu = version->queue.resource != CPU,
                                          .may_try = true,
                                          .placeable = tuned->placeable };
    count_tasks(version, tuning, &situation);
    if (situation.held > 0) {
        enum tuning_hold pressed = hold_for_time(client, &version->queue);
        tuned->hold = (situation.on_gpu ? describe_cards : describe_cpus)(client, version, tuning,
                                                                          &situation);
        tuned->hold = tuned->hold ? tuned->hold : pressed;
        situation.may_try &= !pressed && tuned->hold != TUNING_THROTTLED &&
                             tuned->hold != TUNING_IN_USE && tuned->hold != TUNING_ALONE;
    } else if (tuned_uses(version, tuning)) {
        return false; /* a trial goes on when tasks run again */
    } else {
        situation.may_try = false;
    }
    struct tuning_setting before = tuning->choice;
    bool has_news = tuner_review(tuning, &situation);
    if (before.tasks != tuning->choice.tasks)
        announce(client, version, tuning);
    return has_news;
}

static bool is_on_card(const struct task *task)
{
    return (task_is_computing(task) || task->state == TASK_PAUSED) && tuning_of(task);
}

/* A task that rests or is paused counts too, since it keeps its memory on the card. */
static void note_crowding(const struct version *version)
{
    const struct list *jobs = &version->queue.jobs[JOB_STARTED];
    double sharers[DEVICES_MAX] = { 0 };
    LIST_EACH (job, jobs, struct job, link)
        if (is_on_card(task_of(job)))
            sharers[__builtin_ctzll(job->devices)]++;
    LIST_EACH (job, jobs, struct job, link) {
        struct task *task = task_of(job);
        if (is_on_card(task))
            task->tuning.crowding =
                fmax(task->tuning.crowding,
                     sharers[__builtin_ctzll(job->devices)] / tuned_untuned(version));
    }
}

/* Tells the tuner how many tasks compute from now on, and each task its speed among them. */
static void note_running(struct client *client, struct version *version)
{
    const struct version_queue *queue = &version->queue;
    LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
        tuner_note_running(tuning, count_tasks(version, tuning, &(struct tuning_situation){ 0 }),
                           client->now);
    if (queue->resource == CPU)
        return;
    LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link) {
        struct task *task = task_of(job);
        const struct tuning *tuning = tuning_of(task);
        if (task->state != TASK_RUNNING || (!queue->shares && task->tuning.crowding <= 1))
            continue;
        double speed = cards_speed(&client->workload, queue, job->devices);
        if (tuning && queue->shares && queue->shares[__builtin_ctzll(job->devices)].tuned_jobs) {
            int tasks = (int)fmax(round(tuning->running), tuned_untuned(version));
            speed *=
                tuner_speed(tuning, tasks) / queue->shares[__builtin_ctzll(job->devices)].speed;
        }
        tuned_set_speed(client, task, speed);
    }
}

static void review_version(struct client *client, struct version *version)
{
    bool has_news = false;
    if (version->queue.shares)
        deadlines_guard(client, version);
    LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link) {
        has_news |= review_kind(client, version, tuning);
        client->tuning.has_trials |= tuning->trial.is_on && tuned_uses(version, tuning);
    }
    if (has_news)
        tuned_save(client, version);
    if (version->tuning.of_device && (has_news || tuned_is_outdated(client, version)))
        tuned_refresh(client, version);
}

static bool needs_review(const struct version *version)
{
    LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
        if (version->queue.jobs[JOB_STARTED].count || tuning->running > 0 || tuning->trial.is_on)
            return true;
    return version->queue.resource == CPU && version->queue.exclusive;
}

void tuned_review(struct client *client)
{
    client->tuning.has_trials = client->tuning.shares_cards = false;
    EACH_QUEUE (queue, &client->workload)
        if (needs_review(OWNER(queue, struct version, queue)))
            review_version(client, OWNER(queue, struct version, queue));
    if (client->tuning.has_trials || client->tuning.resting)
        rests_review(client);
    EACH_QUEUE (queue, &client->workload) {
        struct version *version = OWNER(queue, struct version, queue);
        if (!needs_review(version))
            continue;
        if (queue->resource != CPU)
            note_crowding(version);
        note_running(client, version);
        placing_review(client, version);
        LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
            client->tuning.shares_cards |=
                queue->resource != CPU && (tuning->trial.is_on || tuning->choice.tasks);
    }
}
