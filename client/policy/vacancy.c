/* How many of a resource's free instances a project's new jobs could use, given its GPU exclusions,
 * its limits and what its app versions are known to need. */
#include "client/policy/parts.h"

/* How many of the free instances among `devices` jobs of this width could use. */
static double usable(const struct workload *workload, const struct vacancy *vacancy,
                     uint64_t devices, double width)
{
    const struct resource *resource = &workload->resources[vacancy->resource];
    double room = vacancy->instances, each = lesser(width, 1);
    if (vacancy->resource != CPU && (vacancy->whole_jobs || devices != all_devices(resource))) {
        double sum = 0;
        for (int device = 0; device < resource->count; device++) {
            double left = devices & device_bit(device) ? 1 - vacancy->loads[device] : 0;
            sum += vacancy->whole_jobs ? each * floor(greater(left, 0) / each + SLACK)
                                       : greater(left, 0);
        }
        room = lesser(room, sum);
    }
    return vacancy->whole_jobs ? width * floor(room / width + SLACK) : room;
}

double vacancy_for(const struct picker *picker, const struct project_sched *project,
                   const struct vacancy *vacancy)
{
    const struct workload *workload = picker->workload;
    uint64_t devices = 0;
    double sum = 0, widest = 0;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!queue_competes(workload, queue, vacancy->resource))
            continue;
        double width = queue_width(queue);
        uint64_t barred = vacancy->holdings ? holding_barred(vacancy->holdings, queue) : 0;
        if (queue->resource != CPU || !barred)
            sum += lesser(usable(workload, vacancy, queue->devices & ~barred, width),
                          picker_headroom(picker, queue) * width);
        devices |= queue->devices;
        widest = greater(widest, width);
    }
    if (widest <= 0) {
        /* Until the project's jobs are known, each is assumed to need one instance. */
        devices = all_devices(&workload->resources[vacancy->resource]) &
                  ~project->rsc[vacancy->resource].excluded;
        sum = usable(workload, vacancy, devices, widest = 1);
    }
    if (project->quota.most)
        sum = lesser(sum, (project->quota.most - project->quota.used) * widest);
    struct vacancy any_part = *vacancy;
    any_part.whole_jobs = false;
    sum = lesser(sum, usable(workload, &any_part, devices, 1));
    return sum > SLACK ? sum : 0;
}
