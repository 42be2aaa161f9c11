/* Measures running apps: their memory and disk use now and then, and at every tick the vital signs
 * of those whose own reports show no life. The core decides when silence is a hang. */
#include <math.h>

#include "client/host/host.h"
#include "client/run/process.h"

#define MEMORY_PERIOD 60.0
#define FIRST_MEMORY_AFTER 5.0
#define DISK_PERIOD 300.0
#define SILENCE 5.0          /* shorter than a tick, and longer than the status period */
#define LINGER_IDLE 15.0     /* a finished app that does nothing for this long is killed */
#define LINGER_LONGEST 300.0 /* one that still writes may be flushing its output */

struct sample {
    const struct runtime *runtime;
    int pid;
    char *slot;
    bool silent;           /* it has reported no progress, so its vitals are read */
    struct slot_plan plan; /* has a path if its disk use is wanted */
    struct vitals vitals;
    struct footprint footprint;
    double disk, cpu_time;
    struct strings cards; /* the NVIDIA ones to ask about */
    bool finished, cards_idle, cards_vacant;
};

struct sample_batch {
    struct work work;
    struct run *run;
    struct sample *samples;
    size_t count;
};

void sampling_note_life(struct process *process, double now)
{
    struct health *health = &process->health;
    health->alive_at = now;
    health->measured = health->deadlocked_since = health->stopped_at = 0;
}

void sampling_begin(struct process *process, double now)
{
    process->health = (struct health){ .alive_at = now,
                                       .disk_read = now,
                                       .memory_read = now - MEMORY_PERIOD + FIRST_MEMORY_AFTER };
}

void sampling_note_status(struct process *process, struct progress *progress, double now)
{
    struct health *health = &process->health;
    double cpu_time = progress->cpu_time - health->reported.cpu_time;
    bool computes = cpu_time > TIMER_LOAD * fmax(now - health->alive_at, SILENCE);
    if (computes && process->ending.confirmed && now > process->ending.since + LINGER_IDLE)
        ending_set(process, false);
    if (computes || (progress->fraction > 0 && progress->fraction != health->reported.fraction)) {
        health->reported = *progress;
        progress->is_alive = true;
        sampling_note_life(process, now);
    } else if (process->wanted != SIGNAL_RESUME) {
        sampling_note_life(process, now);
    }
}

/* Frees the list. */
static bool all_cards_are(const char *quality, struct strings *cards)
{
    bool all = cards->count > 0;
    for (size_t i = 0; all && i < cards->count; i++)
        all = gpu_is(quality, cards->items[i]);
    strings_free(cards);
    return all;
}

static void take_samples(struct work *work)
{
    struct sample_batch *batch = OWNER(work, struct sample_batch, work);
    for (size_t i = 0; i < batch->count; i++) {
        struct sample *sample = &batch->samples[i];
        sample->finished = slot_is_finished(sample->slot);
        sample->footprint = sample->runtime->measure(sample->pid);
        if (sample->runtime->is_ruled_from_outside)
            sample->cpu_time = sample->runtime->cpu_time(sample->pid);
        if (sample->silent) {
            sample->vitals = sample->runtime->vitals(sample->pid);
            sample->cards_idle = all_cards_are(GPU_IDLE, &sample->cards);
        } else {
            sample->cards_vacant = all_cards_are(GPU_VACANT, &sample->cards);
        }
        if (sample->plan.path)
            sample->disk = slot_disk_usage(&sample->plan);
        slot_plan_free(&sample->plan);
    }
}

/* An app is deadlocked if nothing outside it could wake any of its threads. The API's timer
 * thread, and a wrapper that polls its child, wake whatever becomes of the app, so they do not
 * count. */
static bool is_deadlocked(const struct process *process, const struct vitals *vitals)
{
    bool wrapper_only_waits = process->task->version->is_wrapper && vitals->processes > 1;
    bool only_timer_is_loose =
        process->health.has_timer && !vitals->root_is_loose && vitals->loose_in_root == 1;
    return vitals->loose_threads ==
           (wrapper_only_waits || only_timer_is_loose ? vitals->loose_in_root : 0);
}

/* Silence counts from the first measurement, since it takes a second one to show that nothing
 * has changed. An app that someone has stopped by a signal counts as neither silent nor running. */
static void measure_silence(struct process *process, const struct vitals *vitals, double now,
                            struct progress *progress)
{
    struct health *health = &process->health;
    bool is_first = health->measured <= 0;
    bool works = !is_first && vitals_show_work(&health->vitals, vitals, now - health->measured);
    /* A thread that is ready to run but uses no CPU time may be only the API's timer, so it is
     * no proof of life. */
    progress->is_alive = works && !(vitals->busy && vitals->cpu_time == health->vitals.cpu_time);
    if (is_first || works || vitals->stopped) {
        health->vitals = *vitals;
        health->measured = now;
    }
    if (vitals->stopped && health->stopped_at > 0)
        progress->stopped = now - health->stopped_at;
    health->stopped_at = vitals->stopped ? now : 0;
    if (works || vitals->stopped || !is_deadlocked(process, vitals))
        health->deadlocked_since = 0;
    else if (health->deadlocked_since <= 0)
        health->deadlocked_since = now;
    progress->silence = now - health->measured;
    progress->deadlock = health->deadlocked_since > 0 ? now - health->deadlocked_since : 0;
}

/* One sample above the limit may be a brief peak, so the task fails only if the next agrees. */
static double confirmed_memory(struct process *process, double memory)
{
    struct health *health = &process->health;
    bool is_over = memory > client_memory_limit(process->run->client);
    bool is_doubtful = is_over && !health->was_over_limit;
    health->was_over_limit = is_over;
    if (is_doubtful)
        health->memory_read = -INFINITY;
    return is_doubtful ? 0 : memory;
}

static void use_sample(struct process *process, const struct sample *sample, double now)
{
    struct health *health = &process->health;
    struct progress progress = { .memory = confirmed_memory(process, sample->footprint.memory),
                                 .virtual_memory = sample->footprint.virtual_memory,
                                 .cpu_wait = fmax(sample->footprint.cpu_wait - health->cpu_wait, 0),
                                 .disk = sample->disk,
                                 .gpu_vacant = sample->cards_vacant };
    health->cpu_wait = sample->footprint.cpu_wait;
    /* It counts as a checkpoint, so that the totals are stored and the task's slice can end. */
    if (sample->cpu_time > 0)
        progress.cpu_time = progress.checkpoint_cpu_time =
            fmax(process->task->run_cpu_base + sample->cpu_time, process->task->cpu_time);
    bool silent = sample->silent && now - health->alive_at > SILENCE;
    if (silent) {
        measure_silence(process, &sample->vitals, now, &progress);
        if (!sample->cards_idle && sample->vitals.gpu_time <= 0)
            health->gpu_busy_at = now;
        progress.gpu_silence = fmin(progress.silence, now - health->gpu_busy_at);
    }
    if (!sample->finished || health->finished_at <= 0)
        health->finished_at = sample->finished ? now : 0;
    if (sample->finished && silent) {
        ending_set(process, true);
        process->ending.confirmed = true;
    }
    if (sample->finished &&
        (progress.silence >= LINGER_IDLE || now - health->finished_at >= LINGER_LONGEST))
        process->runtime->kill(process->pid);
    if (progress.memory > 0)
        process_send_heartbeat(process, progress.memory, false);
    process_post_progress(process, &progress);
}

static void on_samples(struct work *work)
{
    struct sample_batch *batch = OWNER(work, struct sample_batch, work);
    double now = monotonic_now();
    absence_review(batch->run, now);
    size_t next = 0; /* the samples are in the list's order, less the processes that have ended */
    LIST_EACH (process, &batch->run->processes, struct process, link)
        for (size_t i = next; i < batch->count; i++)
            if (batch->samples[i].pid == process->pid) {
                use_sample(process, &batch->samples[i], now);
                next = i + 1;
                break;
            }
    batch->run->sampling--;
    for (size_t i = 0; i < batch->count; i++)
        free(batch->samples[i].slot);
    free(batch->samples);
    free(batch);
}

static bool is_silent(const struct process *process, double now)
{
    const struct health *health = &process->health;
    return now - health->alive_at > SILENCE && now - health->sampled > SILENCE &&
           !process->task->job.queue->background;
}

static void list_cards(const struct process *process, struct strings *uuids)
{
    const struct task *task = process->task;
    for (int i = 0; i < DEVICES_MAX; i++) {
        const struct device *card = task->job.devices & device_bit(i)
                                        ? devices_instance(&process->run->client->machine.devices,
                                                           task->version->gpu_type, i)
                                        : NULL;
        if (card && card->has_cuda && card->uuid)
            strings_add(uuids, card->uuid);
    }
}

static void begin_batch(const struct sample_batch *batch)
{
    struct sample_batch *started = memcpy(NEW(struct sample_batch), batch, sizeof *batch);
    batch->run->sampling++;
    work_start(batch->run->loop, &started->work, take_samples, on_samples);
}

void sampling_start(struct run *run, double now)
{
    if (run->sampling)
        return;
    struct sample_batch batch = { .run = run };
    LIST_EACH (process, &run->processes, struct process, link) {
        struct health *health = &process->health;
        bool silent = is_silent(process, now);
        bool is_timed = process->runtime->is_ruled_from_outside && !process->hold;
        if (!silent && !is_timed && now < health->memory_read + MEMORY_PERIOD &&
            !client_lacks_memory(run->client))
            continue;
        struct sample *sample = ARRAY_ADD(batch.samples, batch.count);
        sample->runtime = process->runtime;
        sample->pid = process->pid;
        /* Rounded, so that tasks which started at different times come to share a wake-up. */
        health->memory_read = MEMORY_PERIOD * round(now / MEMORY_PERIOD);
        sample->slot = xstrdup(process->launch.directory);
        sample->silent = silent;
        if (silent) {
            health->sampled = now;
            if (health->measured > 0)
                list_cards(process, &sample->cards);
        }
        if (now >= health->disk_read + DISK_PERIOD) {
            sample->plan = slot_plan_make(process->task);
            health->disk_read = now;
        }
    }
    if (batch.count)
        begin_batch(&batch);
}

void sampling_ending_gpu(struct process *process)
{
    struct sample sample = { .runtime = process->runtime, .pid = process->pid };
    list_cards(process, &sample.cards);
    if (!sample.cards.count)
        return;
    sample.slot = xstrdup(process->launch.directory);
    struct sample_batch batch = { .run = process->run };
    *ARRAY_ADD(batch.samples, batch.count) = sample;
    begin_batch(&batch);
}
