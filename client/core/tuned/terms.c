/* Which app versions are tuned, within what limits, and the figures that the policy is given. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tuned/tuned.h"

#define MEMORY_PART 0.8     /* of a card's, that its tasks and all other programs may come to */
#define CPU_USE_CHANGE 0.15 /* a smaller one is not worth planning anew for */

enum { SHARERS_MOST = 16 };

struct tuning *tuning_of(const struct task *task)
{
    struct tuning **of_device = task->version->tuning.of_device;
    bool on_gpu = task->version->queue.resource != CPU;
    return !of_device || (on_gpu && !task->job.devices)
               ? NULL
               : of_device[on_gpu ? __builtin_ctzll(task->job.devices) : 0];
}

int tuned_untuned(const struct version *version)
{
    return (int)fmax(floor(1 / version->tuning.gpus + SLACK), 1);
}

static enum tuning_hold standing_hold(const struct client *client, const struct version *version,
                                      const struct version_queue *queue)
{
    if (!client->settings.own.tuning ||
        project_is_listed(version->project, &client->settings.untuned))
        return TUNING_OFF;
    if (version->tuning.by_user || (queue->resource == CPU && queue->quota->most) ||
        (version->origin == ORIGIN_USER && queue->resource != CPU && queue->gpus != 1))
        return TUNING_BY_USER;
    return queue->background || queue->gpus > 1 ||
                   (queue->resource == CPU && version->dont_throttle)
               ? TUNING_UNSUITED
               : TUNING_FREE;
}

/* Takes over `identity`. */
static struct tuning *kind_for(struct version *version, const char *device, char *identity)
{
    struct tuning *found = NULL;
    LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
        if (text_equal(tuning->device, device) && text_equal(tuning->identity, identity))
            found = tuning;
    if (!found) {
        found = NEW(struct tuning);
        found->device = xstrdup(device);
        found->identity = xstrdup(identity);
        list_append(&version->tuning.kinds, &found->link);
    }
    free(identity);
    return found;
}

/* A card on which the user has set the number of tasks is left out. */
static void find_kinds(const struct client *client, struct version *version,
                       const struct version_queue *queue)
{
    struct version_tuning *tuned = &version->tuning;
    const struct host_info *host = &client->machine.info;
    const struct resource *resource = &client->workload.resources[queue->resource];
    for (size_t i = 0, count = tuned->kinds.head ? 0 : tuned->stored.count; i < count; i++) {
        struct tuning *tuning = tuner_read(tuned->stored.items[i]);
        if (tuning)
            list_append(&tuned->kinds, &tuning->link);
    }
    tuned->of_device = xcalloc(queue->resource == CPU ? 1 : DEVICES_MAX, sizeof(struct tuning *));
    if (queue->resource == CPU)
        tuned->of_device[0] = kind_for(version, host->p_model ? host->p_model : resource->name,
                                       text_format("%d %g", host->p_ncpus, queue->cpus));
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        const struct device *card = devices_instance(&client->machine.devices, resource->name, i);
        if (!resource->cards[i].jobs && !card->cuda.exclusive)
            tuned->of_device[i] =
                kind_for(version, card->name ? card->name : card->type,
                         text_format("%d %s %.0f %g", card->cuda.driver_version,
                                     text_or_empty(card->opencl.opencl_driver_version),
                                     card->memory / (1 << 30), queue->gpus));
    }
}

bool tuned_uses(const struct version *version, const struct tuning *tuning)
{
    int count = !version->tuning.of_device ? 0 : version->queue.resource == CPU ? 1 : DEVICES_MAX;
    for (int i = 0; i < count; i++)
        if (version->tuning.of_device[i] == tuning)
            return true;
    return false;
}

/* What was learnt with another driver is dropped. What was learnt of a card that is missing is
 * kept, since the card may come back. */
void tuned_save(struct client *client, struct version *version)
{
    strings_free(&version->tuning.stored);
    LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link) {
        bool is_replaced = false;
        LIST_EACH (other, &version->tuning.kinds, struct tuning, link)
            is_replaced |= text_equal(other->device, tuning->device) &&
                           tuned_uses(version, other) && !tuned_uses(version, tuning);
        if (tuning->experience > 0 && !is_replaced)
            *ARRAY_ADD(version->tuning.stored.items, version->tuning.stored.count) =
                tuner_write(tuning);
    }
    record_touched(client, &version->record);
}

/* The tasks for which the card has ample memory, or 0 if that is not known. */
static double memory_limit(const struct client *client, const struct version *version, int card)
{
    const struct device *device =
        devices_instance(&client->machine.devices, version->gpu_type, card);
    double need = version->tuning.of_device[card]->card_memory;
    if (need <= 0 || !device)
        return 0;
    return MEMORY_PART / fmax(need, device->memory > 0 ? version->gpu_ram / device->memory : 0);
}

/* If the keyboard cannot be watched, a card that drives a display may be in use at any time. */
static bool serves_user(const struct client *client, const struct version *version, int card)
{
    return !(version->tuning.headless & device_bit(card)) &&
           (client->limits.verdict.in_use ||
            (client->limits.user.readings.blind && version->tuning.displays & device_bit(card)));
}

static bool has_loner(const struct version *version)
{
    LIST_EACH (job, &version->queue.jobs[JOB_STARTED], struct job, link)
        if (task_of(job)->tuning.runs_alone)
            return true;
    return false;
}

/* The tasks for each card that max_concurrent and project_max_concurrent leave room for. */
static double user_limit(const struct version *version)
{
    int of_app = version->app->quota.most, of_project = version->project->sched.quota.most;
    return floor(
        fmin(of_app ? (double)of_app : INFINITY, of_project ? (double)of_project : INFINITY) /
        fmax(__builtin_popcountll(version->queue.devices), 1));
}

int tuned_card_limit(const struct client *client, const struct version *version, int card,
                     enum tuning_hold *why)
{
    double fit = memory_limit(client, version, card), allowed = user_limit(version);
    int untuned = tuned_untuned(version);
    *why = allowed <= untuned                   ? TUNING_BY_USER
           : serves_user(client, version, card) ? TUNING_IN_USE
           : has_loner(version)                 ? TUNING_ALONE
           : fit <= 0                           ? TUNING_MEMORY_UNKNOWN
           : fit < untuned + 1                  ? TUNING_MEMORY_SHORT
                                                : TUNING_FREE;
    return *why ? untuned : (int)fmin(fmin(fit, allowed), fmax(SHARERS_MOST, untuned));
}

/* The tasks that the plan puts on a card, or 0 if tuning leaves that as it is. */
static int planned_on(const struct client *client, const struct version *version, int card)
{
    const struct tuning *tuning = version->tuning.of_device[card];
    enum tuning_hold why;
    if (!tuning || !tuning->planned.tasks)
        return 0;
    int tasks = (int)fmin(tuning->planned.tasks, tuned_card_limit(client, version, card, &why));
    return tasks > tuned_untuned(version) ? tasks : 0;
}

static void share_cards(const struct client *client, struct version *version,
                        struct version_queue *queue)
{
    struct version_tuning *tuned = &version->tuning;
    struct card_share shares[DEVICES_MAX] = { 0 };
    double gains = 0, loads = 0, cards = __builtin_popcountll(queue->devices);
    tuned->may_overlap = true;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest), tasks = planned_on(client, version, i);
        double load = tasks ? 1.0 / tasks : card_load(&client->workload, queue, i);
        shares[i] = (struct card_share){ tasks, load,
                                         tasks ? tuner_speed(tuned->of_device[i], tasks)
                                               : fmin(load / queue->gpus, 1) };
        gains += shares[i].speed * queue->gpus / load;
        loads += 1 / load;
        queue->exclusive |= tasks > 0;
        tuned->may_overlap &= tasks && memory_limit(client, version, i) >= 2 * tasks;
    }
    tuned->may_overlap &= queue->exclusive;
    if (!queue->exclusive)
        return;
    queue->shares = tuned->shares = memcpy(xcalloc(1, sizeof shares), shares, sizeof shares);
    queue->gain = gains / cards;
    queue->gpus = 1 / floor(loads / cards + SLACK);
}

static double runnable(const struct version_queue *queue)
{
    return (double)(queue->jobs[JOB_STARTED].count + queue->jobs[JOB_READY].count);
}

/* An app that keeps the free CPUs from others takes turns with them. If either side is down to a
 * few tasks, its turn would leave most of the host idle, so they then run side by side. */
static bool reserves_cpus(const struct client *client, const struct version *version)
{
    const struct workload *workload = &client->workload;
    struct tuning_setting planned = version->tuning.of_device[0]->planned;
    double others = 0;
    if (!planned.reserves || 2 * runnable(&version->queue) <= planned.tasks)
        return false;
    EACH_QUEUE (queue, workload)
        if (queue != &version->queue && queue->resource == CPU && !queue->background)
            others += runnable(queue) * queue->cpus;
    return others <= 0 || 2 * others >= workload->resources[CPU].count;
}

/* A task that nearly fills a CPU gets all of it. */
static double cpus_to_give(const struct client *client, const struct version *version)
{
    double use = version->tuning.cpu_use;
    double given = ceil(use) - use < CPU_USE_CHANGE ? ceil(use) : ceil(20 * use) / 20;
    return fmin(given, fmax(client->workload.resources[CPU].count, version->tuning.cpus));
}

void tuned_apply(struct client *client, struct version *version, struct version_queue *queue)
{
    struct version_tuning *tuned = &version->tuning;
    free(tuned->of_device);
    free(tuned->shares);
    tuned->of_device = NULL;
    queue->shares = tuned->shares = NULL;
    queue->exclusive = tuned->may_overlap = false;
    queue->gain = 1;
    tuned->cpus = queue->cpus;
    tuned->gpus = queue->gpus;
    tuned->hold = standing_hold(client, version, queue);
    if (tuned->hold)
        return;
    find_kinds(client, version, queue);
    if (queue->resource == CPU) {
        tuned->quota = (struct quota){ tuned->of_device[0]->planned.tasks, .is_tuned = true };
        queue->quota = &tuned->quota;
        queue->exclusive = reserves_cpus(client, version);
    } else {
        share_cards(client, version, queue);
        tuned->cpu_given = tuned->cpu_use;
        queue->cpus = tuned->cpu_use > 0 ? cpus_to_give(client, version) : queue->cpus;
    }
    tuned->placeable = placing_has_effect(client, version, queue);
}

bool tuned_is_outdated(const struct client *client, const struct version *version)
{
    const struct version_tuning *tuned = &version->tuning;
    const struct version_queue *queue = &version->queue;
    if (queue->resource == CPU)
        return tuned->quota.most != tuned->of_device[0]->planned.tasks ||
               queue->exclusive != reserves_cpus(client, version);
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        if (planned_on(client, version, i) != (queue->shares ? queue->shares[i].tuned_jobs : 0))
            return true;
    }
    return tuned->cpu_given > 0 ? fabs(tuned->cpu_use - tuned->cpu_given) > CPU_USE_CHANGE
                                : tuned->cpu_use > 0;
}

void tuned_refresh(struct client *client, struct version *version)
{
    project_refresh(client, version->project);
    client->workload.rr_sim.outdated = client->replan = true;
}
