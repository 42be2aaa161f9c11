/* Tells the tuner what tasks do, and sees to it that sharing a card costs no result. */
#include <math.h>

#include "client/core/tuned/tuned.h"

#define CPU_USE_AFTER 30.0 /* of run time; before that, start-up would count for too much */
#define CPU_USE_WEIGHT 0.1
#define CPU_USE_LEAST 0.01
#define SAVE_PERIOD HOUR

/* A task has taken its memory on the card after this long, or this part of a usual task. */
#define MEMORY_AFTER 5.0
#define MEMORY_AFTER_PART 0.2
/* The seconds between two readings of a card's memory. */
#define WHILE_LEARNING 9.0
#define WHILE_SHARED 60.0
#define OTHERWISE 600.0

static double size_of(const struct task *task)
{
    return task->job.fpops > 0 ? task->job.fpops : 1;
}

void tuned_set_speed(struct client *client, struct task *task, double speed)
{
    struct task_tuning *tuned = &task->tuning;
    double elapsed = job_elapsed(&task->job, client->now);
    if (tuned->speed > 0 && elapsed > tuned->elapsed)
        task->job.speed +=
            (tuned->speed - estimate_speed(&task->job)) * (1 - tuned->elapsed / elapsed);
    tuned->speed = speed;
    tuned->elapsed = elapsed;
}

void tuned_on_state(struct client *client, struct task *task, enum task_state next)
{
    struct task_tuning *tuned = &task->tuning;
    struct tuning *tuning = tuning_of(task);
    bool starts = task->state == TASK_STAGING && next == TASK_RUNNING;
    if (tuned->rests) {
        tuned->rests = false;
        client->tuning.resting--;
        job_withhold(&task->job, 0, client->now);
    }
    if (starts) {
        tuned->placement = (struct placement){ 0 };
        tuned->probe.has_moved = false;
        tuned->probe.fraction = task->job.fraction;
    }
    if (task->state == TASK_RUNNING)
        tuned_set_speed(client, task, 0);
    if (tuning && next == TASK_RUNNING)
        tuner_note_run(tuning, &tuned->probe, starts && task->job.elapsed <= 0, client->now);
    else if (tuning && task->state == TASK_RUNNING)
        tuner_note_stop(tuning, &tuned->probe, next == TASK_EXITING || next == TASK_READY,
                        client->now);
}

/* Time spent waiting for a CPU counts as use, or a task that is starved would seem to need less. */
static void learn_cpu_use(const struct task *task, double elapsed)
{
    struct version_tuning *tuned = &task->version->tuning;
    if (task->job.queue->resource == CPU || elapsed <= 0 || task->cpu_time <= 0)
        return;
    double use = fmax((task->cpu_time + task->cpu_wait) / elapsed, CPU_USE_LEAST);
    tuned->cpu_use += (tuned->cpu_use > 0 ? CPU_USE_WEIGHT : 1) * (use - tuned->cpu_use);
}

void tuned_on_progress(struct client *client, struct task *task, const struct progress *progress)
{
    struct tuning *tuning = tuning_of(task);
    if (!tuning || (progress->cpu_time <= 0 && progress->fraction <= 0))
        return;
    if (progress->is_aside && (task->state == TASK_RUNNING || task->state == TASK_EXITING))
        tuner_note_last_progress(tuning, &task->tuning.probe, size_of(task), task->job.fraction,
                                 client->now - progress->age);
    if (progress->is_aside || task->state != TASK_RUNNING)
        return;
    double elapsed = job_elapsed(&task->job, client->now) - progress->age;
    tuner_note_progress(tuning, &task->tuning.probe, size_of(task), task->job.fraction,
                        client->now - progress->age);
    if (elapsed >= CPU_USE_AFTER)
        learn_cpu_use(task, elapsed);
    if (tuning->experience > tuning->saved_at + SAVE_PERIOD) {
        tuning->saved_at = tuning->experience;
        tuned_save(client, task->version);
    }
}

void tuned_on_end(struct client *client, struct task *task)
{
    struct task_tuning *tuned = &task->tuning;
    struct tuning *tuning = tuning_of(task);
    if (!tuning)
        return;
    tuner_note_end(tuning, &tuned->probe, task->failure ? 0 : size_of(task));
    if (task->failure)
        return;
    learn_cpu_use(task, task->job.elapsed);
    if (tuned->failed_among || tuned->crowding > 1)
        tuner_note_failure(tuning, tuned->failed_among);
    if (tuned->failed_among) {
        tuned_save(client, task->version);
        tuned_refresh(client, task->version);
    }
}

static void send_alone(struct client *client, struct task *task)
{
    task->tuning.failed_among = (int)round(task->tuning.crowding * tuned_untuned(task->version));
    task->tuning.runs_alone = true;
    record_touched(client, &task->record);
}

bool tuned_excuses(struct client *client, struct task *task)
{
    if (task->tuning.crowding <= 1)
        return false;
    send_alone(client, task);
    task->tuning.crowding = 0;
    return host_trouble_rerun(client, task, M_("it failed while it shared its GPU"));
}

void tuned_on_postponed(struct client *client, struct task *task)
{
    if (task->tuning.crowding > 1)
        send_alone(client, task);
}

static bool is_on(const struct client *client, const struct task *task, const struct device *card)
{
    return task_has_process(task) && task->job.devices && tuning_of(task) &&
           devices_instance(&client->machine.devices, task->version->gpu_type,
                            __builtin_ctzll(task->job.devices)) == card;
}

/* All the memory in use is put down to the tasks, so their need is never taken to be too small. */
void tuned_on_card_use(struct client *client, const struct card_use *use)
{
    const struct devices *devices = &client->machine.devices;
    const struct device *card = use->device < devices->count ? &devices->items[use->device] : NULL;
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (!card || !is_on(client, task, card))
            continue;
        struct version_tuning *tuned = &task->version->tuning;
        uint64_t bit = task->job.devices;
        tuned->displays = (tuned->displays & ~bit) | (use->display == DISPLAY_ACTIVE ? bit : 0);
        tuned->headless = (tuned->headless & ~bit) | (use->display == DISPLAY_NONE ? bit : 0);
        double usual = tuner_task_seconds(tuning_of(task)), sharers = 0;
        double settled = usual > 0 ? fmin(MEMORY_AFTER, MEMORY_AFTER_PART * usual) : MEMORY_AFTER;
        if (job_elapsed(&task->job, client->now) < settled)
            continue;
        LIST_EACH (other, &client->slotted, struct task, link)
            sharers += other->version == task->version && is_on(client, other, card);
        tuner_note_memory(tuning_of(task), fmax(use->part, SLACK) / sharers, client->now);
    }
}

/* An app may take its memory late, so readings go on until it has shown progress. */
static double reading_period(const struct tuning *tuning)
{
    bool is_starting = tuner_task_seconds(tuning) <= 0;
    if (tuning->card_memory <= 0 || tuning->trial.is_on ||
        (is_starting && tuning->experience < OTHERWISE))
        return WHILE_LEARNING;
    return tuning->choice.tasks || is_starting ? WHILE_SHARED : OTHERWISE;
}

double client_card_use_period(const struct client *client, const struct device *card)
{
    double period = INFINITY;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->job.running && is_on(client, task, card))
            period = fmin(period, reading_period(tuning_of(task)));
    return period;
}
