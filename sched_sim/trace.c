#include "sched_sim/trace.h"

#include <math.h>

enum { SAMPLES_MOST = 1440, CPU_ROWS_MOST = 256 };

static void begin(struct trace *trace, const struct world *world, double delta)
{
    const struct workload *workload = &world->client->workload;
    double duration = world->conditions.duration;
    trace->capacity = (size_t)lesser(ceil(duration / delta), SAMPLES_MOST);
    trace->step = duration / (double)trace->capacity;
    for (int r = 0; r < RESOURCES_MAX; r++) {
        if (r < workload->resource_count)
            trace->rows += (size_t)lesser(workload->resources[r].count, CPU_ROWS_MOST);
        trace->first_row[r + 1] = trace->rows;
    }
    trace->owners = xcalloc(trace->capacity * trace->rows, sizeof *trace->owners);
    trace->projects = xcalloc(trace->capacity * world->site_count + 1, sizeof *trace->projects);
    trace->received = xcalloc(world->site_count + 1, sizeof *trace->received);
}

/* Jobs are not bound to CPUs, so each project keeps the rows that it had, as far as it can. */
static void sample_cpus(const struct trace *trace, const struct world *world, int *owners)
{
    size_t rows = trace->first_row[CPU + 1];
    const int *before = trace->count ? owners - trace->rows : NULL;
    long *wanted = xcalloc(world->site_count + 1, sizeof *wanted), given = 0;
    double sum = 0;
    for (size_t i = 0; i < world->site_count; i++) {
        sum += world->sites[i].project->sched.rsc[CPU].running * (double)rows /
               world->client->workload.resources[CPU].count;
        given += wanted[i] = (long)(sum + SLACK) - given;
    }
    for (size_t row = 0; before && row < rows; row++)
        if (before[row] >= 0 && wanted[before[row]] > 0)
            wanted[owners[row] = before[row]]--;
    size_t site = 0;
    for (size_t row = 0; row < rows; row++) {
        while (site < world->site_count && wanted[site] <= 0)
            site++;
        if (owners[row] == OWNER_IDLE && site < world->site_count)
            wanted[owners[row] = (int)site]--;
    }
    free(wanted);
}

static void sample_devices(const struct trace *trace, const struct world *world)
{
    const struct workload *workload = &world->client->workload;
    int *owners = &trace->owners[trace->count * trace->rows];
    for (int r = 0; r < workload->resource_count; r++)
        for (size_t row = trace->first_row[r]; row < trace->first_row[r + 1]; row++)
            owners[row] = workload->resources[r].suspended ? OWNER_OFF : OWNER_IDLE;
    sample_cpus(trace, world, owners);
    LIST_EACH (task, &world->client->slotted, struct task, link)
        for (uint64_t rest = task->job.running ? task->job.devices : 0; rest; rest &= rest - 1)
            owners[trace->first_row[task->job.queue->resource] + (size_t)__builtin_ctzll(rest)] =
                (int)(world_site(world, task->project) - world->sites);
}

/* A sample covers one step of time. It shows devices and queues as they are in the middle of the
 * step, and counts as they are at its end. */
static void count_up_to(struct trace *trace, const struct world *world, size_t sample)
{
    for (size_t i = 0; i < world->site_count; i++) {
        const struct tally *tally = &world->sites[i].tally;
        struct project_sample *own = &trace->projects[sample * world->site_count + i];
        own->requests = tally->rpcs + tally->failed_rpcs;
        own->misses = tally->deadlines_missed;
    }
}

void trace_observe(struct trace *trace, const struct world *world, double delta, double until)
{
    const struct workload *workload = &world->client->workload;
    if (!trace->owners)
        begin(trace, world, delta);
    double from = world->now - world->start, to = until - world->start;
    for (size_t sample = (size_t)lesser(from / trace->step, (double)trace->capacity - 1);
         sample < trace->capacity && (double)sample * trace->step <= to; sample++)
        count_up_to(trace, world, sample);
    for (double at;
         trace->count < trace->capacity && (at = ((double)trace->count + 0.5) * trace->step) < to;
         trace->count++) {
        sample_devices(trace, world);
        for (size_t i = 0; i < world->site_count; i++) {
            struct project_sample *own = &trace->projects[trace->count * world->site_count + i];
            const struct project_sched *sched = &world->sites[i].project->sched;
            own->jobs = (float)sched->jobs;
            own->received =
                (float)(trace->received[i] + weight_of_running(workload, sched) * (at - from));
        }
    }
    for (size_t i = 0; i < world->site_count; i++)
        trace->received[i] +=
            weight_of_running(workload, &world->sites[i].project->sched) * (to - from);
}

void trace_free(struct trace *trace)
{
    free(trace->owners);
    free(trace->projects);
    free(trace->received);
}
