/* Recent estimated credit (REC), and the priority of a project that follows from it. */
#include <math.h>

#include "client/policy/parts.h"

#define GPU_EFFICIENCY 0.2          /* apps reach about this much of a GPU's peak */
#define CREDIT_PER_FLOPS_DAY 200e-9 /* BOINC's unit */
#define BACKUP_PRIORITY (-1000.0)

double weight_of_instance(const struct workload *workload, int resource)
{
    return workload->resources[resource].flops * (resource == CPU ? 1 : GPU_EFFICIENCY);
}

double weight_of_queue(const struct workload *workload, const struct version_queue *queue)
{
    return queue->cpus * weight_of_instance(workload, CPU) +
           queue->gpus * weight_of_instance(workload, queue->resource);
}

double weight_of_host(const struct workload *workload)
{
    double weight = 0;
    for (int r = 0; r < workload->resource_count; r++)
        weight += workload->resources[r].count * weight_of_instance(workload, r);
    return fmax(weight, 1);
}

double weight_of_running(const struct workload *workload, const struct project_sched *project)
{
    double flops = 0;
    for (int r = 0; r < workload->resource_count; r++)
        flops += project->rsc[r].running * weight_of_instance(workload, r);
    return flops;
}

void rec_advance(struct workload *workload, double seconds)
{
    double kept = exp2(-seconds / workload->rec_half_life);
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        double flops = weight_of_running(workload, project);
        absence_advance(&project->outage, seconds, project->contact_failing);
        project->rec = kept * project->rec + (1 - kept) * flops * CREDIT_PER_FLOPS_DAY;
    }
}

double work_credited(const struct workload *workload, const struct project_sched *project)
{
    return project->rec / CREDIT_PER_FLOPS_DAY * workload->rec_half_life / M_LN2 +
           project->queued_fpops + project->next_fpops / 2;
}

double priority_of(double credit_part, double share_part)
{
    if (share_part <= 0)
        return BACKUP_PRIORITY - credit_part;
    return fmax(-credit_part / share_part, BACKUP_PRIORITY + 1);
}

double share_of(const struct workload *workload, const struct project_sched *project)
{
    if (project->share > 0)
        return project->share;
    for (size_t i = 0; i < workload->project_count; i++)
        if (workload->projects[i]->share > 0)
            return 0;
    return 100;
}
