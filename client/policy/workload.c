#include "client/policy/workload.h"

#include <math.h>

#include "lib/text.h"

#define RARE_PART 0.05
#define NEARLY_ALL 0.97 /* three jobs of 0.33 fill a GPU */

void workload_add(struct workload *workload, struct supplier *supplier, size_t place)
{
    size_t count = ++workload->supplier_count, size = sizeof *workload->suppliers;
    workload->suppliers = xrealloc(workload->suppliers, count * size);
    workload->by_priority = xrealloc(workload->by_priority, count * size);
    memmove(&workload->suppliers[place + 1], &workload->suppliers[place],
            (count - 1 - place) * size);
    workload->suppliers[place] = supplier;
    workload->forecast.outdated = true;
}

void workload_remove(struct workload *workload, struct supplier *supplier)
{
    size_t kept = 0;
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (workload->suppliers[i] != supplier)
            workload->suppliers[kept++] = workload->suppliers[i];
    workload->supplier_count = kept;
}

void workload_free(struct workload *workload)
{
    for (int r = 0; r < workload->resource_count; r++)
        free(workload->resources[r].name);
    free(workload->suppliers);
    free(workload->by_priority);
}

int workload_resource(struct workload *workload, const char *name)
{
    for (int r = 0; r < workload->resource_count; r++)
        if (text_equal(workload->resources[r].name, name))
            return r;
    if (workload->resource_count == RESOURCES_MAX)
        return -1;
    workload->resources[workload->resource_count] =
        (struct resource){ .name = xstrdup(name), .availability = 1 };
    return workload->resource_count++;
}

void job_enqueue(struct workload *workload, struct job *job, enum job_queue queue)
{
    struct lane *lane = job->lane;
    if (queue == job->queue)
        return;
    if (job->queue != QUEUE_NONE) {
        list_remove(&lane->queues[job->queue], &job->link);
    } else {
        lane->supplier->jobs++;
        workload->forecast.outdated = true;
    }
    if (queue != QUEUE_NONE) {
        list_append(&lane->queues[queue], &job->link);
    } else {
        lane->supplier->jobs--;
        workload->forecast.finished++;
        if (link_is_listed(&job->urgent_link))
            list_remove(&lane->urgent, &job->urgent_link);
    }
    job->queue = queue;
    job->chosen &= queue == QUEUE_STARTED; /* a plan resets the mark only in that queue */
}

void job_set_absence(struct job *job, bool stalled, bool finishing)
{
    struct supplier *supplier = job->lane->supplier;
    supplier->stalled_jobs = supplier->stalled_jobs - job->stalled + stalled;
    supplier->finishing_jobs = supplier->finishing_jobs - job->finishing + finishing;
    job->stalled = stalled;
    job->finishing = finishing;
}

static void add_use(struct supply *supply, double instances)
{
    supply->running += instances;
    if (supply->running < SLACK)
        supply->running = 0;
}

void job_set_running(struct job *job, bool running, double now)
{
    struct lane *lane = job->lane;
    if (running == job->running)
        return;
    job->elapsed = job_elapsed(job, now);
    job->since = now;
    job->running = running;
    lane->turned_at = now;
    lane->promised &= !running;
    if (lane->background)
        return;
    add_use(&lane->supplier->supplies[CPU], running ? lane->cpus : -lane->cpus);
    add_use(&lane->supplier->supplies[lane->resource], running ? lane->gpus : -lane->gpus);
}

double job_elapsed(const struct job *job, double now)
{
    return job->elapsed + (job->running ? (now - job->since) * (1 - job->withheld) : 0);
}

void job_withhold(struct job *job, double part, double now)
{
    double before = job_elapsed(job, now);
    job->withheld = part;
    job->elapsed += before - job_elapsed(job, now);
}

void uploads_count(struct uploads *uploads, int change, double now)
{
    if (change > 0 && !uploads->active)
        *uploads = (struct uploads){ .since = now };
    uploads->active += (size_t)change;
}

bool lane_is_usable(const struct workload *workload, const struct lane *lane)
{
    if (workload->cpus_limited && lane->cpus > workload->resources[CPU].count + SLACK)
        return false;
    return lane->resource == CPU || __builtin_popcountll(lane->devices) >= ceil(lane->gpus - SLACK);
}

/* The jobs that fit on that many instances. */
static double jobs_on(const struct lane *lane, int instances)
{
    if (lane->resource != CPU && lane->gpus < 1)
        return instances * floor(1 / lane->gpus + SLACK);
    return floor(instances / lane_width(lane) + SLACK);
}

static double within(const struct quota *quota, double jobs)
{
    return quota->most ? lesser(jobs, quota->most) : jobs;
}

double lane_capacity(const struct workload *workload, const struct lane *lane)
{
    double jobs = jobs_on(lane, lane->resource == CPU ? workload->resources[CPU].count
                                                      : __builtin_popcountll(lane->devices));
    if (workload->cpus_limited && lane->cpus > 0)
        jobs = lesser(jobs, floor(workload->resources[CPU].count / lane->cpus + SLACK));
    if (lane->memory > 0)
        jobs = lesser(jobs, floor(workload->memory / lane->memory));
    return greater(jobs, 1);
}

double lane_concurrency(const struct workload *workload, const struct lane *lane)
{
    return within(lane->quota, within(&lane->supplier->quota, lane_capacity(workload, lane)));
}

bool lane_is_restricted(const struct workload *workload, const struct lane *lane)
{
    const struct resource *resource = &workload->resources[lane->resource];
    double instances =
        resource->count - __builtin_popcountll(all_devices(resource) &
                                               lane->supplier->supplies[lane->resource].excluded);
    double jobs = within(&lane->supplier->quota, instances / lane_width(lane));
    return !lane->background && lane_is_usable(workload, lane) &&
           lane_concurrency(workload, lane) < NEARLY_ALL * jobs;
}

double lane_backlog(const struct workload *workload, const struct lane *lane)
{
    return greater(
        lane->work / (lane_concurrency(workload, lane) * lane_width(lane)) - lane->longest, 0);
}

static double part_supplied(const struct lane *lane)
{
    double all = 0;
    LIST_EACH (other, &lane->supplier->lanes, struct lane, link)
        all += other->resource == lane->resource ? other->supplied : 0;
    return all > 0 ? lane->supplied / all : 1;
}

double lane_supplied_part(const struct lane *lane)
{
    return greater(part_supplied(lane), RARE_PART);
}

bool lane_is_dormant(const struct lane *lane)
{
    return lane->work <= 0 && part_supplied(lane) < RARE_PART / 5;
}
