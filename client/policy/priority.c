#include "client/policy/priority.h"

#include <math.h>

#define GPU_EFFICIENCY 0.2          /* apps reach about this much of a GPU's peak */
#define CREDIT_PER_FLOPS_DAY 200e-9 /* BOINC's unit */
#define BACKUP_PRIORITY (-1000.0)

double weight_of_instance(const struct workload *workload, int resource)
{
    return workload->resources[resource].flops * (resource == CPU ? 1 : GPU_EFFICIENCY);
}

double weight_of_lane(const struct workload *workload, const struct lane *lane)
{
    return lane->cpus * weight_of_instance(workload, CPU) +
           lane->gpus * weight_of_instance(workload, lane->resource);
}

double weight_of_host(const struct workload *workload)
{
    double weight = 0;
    for (int r = 0; r < workload->resource_count; r++)
        weight += workload->resources[r].count * weight_of_instance(workload, r);
    return fmax(weight, 1);
}

void rec_advance(struct workload *workload, double seconds)
{
    double kept = exp2(-seconds / workload->rec_half_life);
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        double flops = 0;
        absence_advance(&supplier->outage, seconds, supplier->contact_failing);
        for (int r = 0; r < workload->resource_count; r++)
            flops += supplier->supplies[r].running * weight_of_instance(workload, r);
        supplier->rec = kept * supplier->rec + (1 - kept) * flops * CREDIT_PER_FLOPS_DAY;
    }
}

double work_credited(const struct workload *workload, const struct supplier *supplier)
{
    return supplier->rec / CREDIT_PER_FLOPS_DAY * workload->rec_half_life / M_LN2 +
           supplier->queued_fpops + supplier->next_fpops / 2;
}

double priority_of(double credit_part, double share_part)
{
    if (share_part <= 0)
        return BACKUP_PRIORITY - credit_part;
    return fmax(-credit_part / share_part, BACKUP_PRIORITY + 1);
}

double share_of(const struct workload *workload, const struct supplier *supplier)
{
    if (supplier->share > 0)
        return supplier->share;
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (workload->suppliers[i]->share > 0)
            return 0;
    return 100;
}
