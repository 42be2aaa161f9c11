#include "sched_sim/figures.h"

#include <math.h>

double figures_weigh(const struct world *world, const double use[RESOURCES_MAX])
{
    const struct workload *workload = &world->client->workload;
    double flops = 0;
    for (int r = 0; r < workload->resource_count; r++)
        flops += use[r] * weight_of_instance(workload, r);
    return flops;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double total_use(const struct world *world)
{
    double sum = 0;
    for (size_t i = 0; i < world->site_count; i++)
        sum += figures_weigh(world, world->sites[i].tally.used);
    return sum;
}

double figures_share(const struct world *world, const struct site *site)
{
    return client_share_fraction(world->client, site->project);
}

double figures_received(const struct world *world, const struct site *site)
{
    return ratio(figures_weigh(world, site->tally.used), total_use(world));
}

/* Monotony is near 0 if projects take turns often, and near 1 if one runs for long stretches. It
 * comes from the root mean square of the computing time since each project last ran. */
static double monotony(const struct world *world)
{
    double count = (double)world->site_count, computed = world->available[CPU], sum = 0;
    for (size_t i = 0; i < world->site_count; i++) {
        const struct tally *tally = &world->sites[i].tally;
        double cubes = tally->idle_cubes + pow(computed - tally->stopped_at, 3);
        sum += sqrt(ratio(cubes / 3, computed));
    }
    double x = ratio(sum, count * count * world->client->workload.slice);
    return x / (1 + x);
}

struct figures figures_of(const struct world *world)
{
    const struct workload *workload = &world->client->workload;
    struct figures figures = { .values[MONOTONY] = monotony(world) };
    double room[RESOURCES_MAX] = { 0 }, wasted = 0, used = total_use(world);
    for (int r = 0; r < workload->resource_count; r++)
        room[r] = world->available[r] * workload->resources[r].count;
    for (size_t i = 0; i < world->site_count; i++) {
        const struct site *site = &world->sites[i];
        wasted += figures_weigh(world, site->tally.wasted);
        if (used > 0)
            figures.values[SHARE_VIOLATION] +=
                fabs(figures_received(world, site) - figures_share(world, site));
        figures.rpcs += site->tally.rpcs + site->tally.failed_rpcs;
        figures.jobs_finished += site->tally.jobs_finished;
        figures.deadlines_missed += site->tally.deadlines_missed;
    }
    double capacity = figures_weigh(world, room);
    figures.values[WASTED] = ratio(wasted, capacity);
    figures.values[IDLE] = ratio(greater(capacity - used, 0), capacity);
    figures.values[RPCS_PER_JOB] = ratio((double)figures.rpcs, (double)figures.jobs_finished);
    return figures;
}
