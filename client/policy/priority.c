/* Recent estimated credit (REC), and the priority of a project that follows from it. */
#include "client/policy/parts.h"

#define GPU_EFFICIENCY 0.2          /* apps reach about this much of a GPU's peak */
#define CREDIT_PER_FLOPS_DAY 200e-9 /* BOINC's unit */
#define BACKUP_PRIORITY (-1000.0)
#define LEVELLING_TIME (DAY / 2) /* within which projects should come level, at the least */

enum { LEVEL_STEPS = 30 };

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
        if (!project->suspended && !project->no_new_work) /* else its server goes untried */
            absence_advance(&project->outage, seconds, project->contact_failing);
        project->rec = kept * project->rec + (1 - kept) * flops * CREDIT_PER_FLOPS_DAY;
    }
}

double rec_of(const struct workload *workload, double flops)
{
    return flops * CREDIT_PER_FLOPS_DAY * M_LN2 / workload->rec_half_life;
}

/* The instances that bring a project up to `level` of REC for each unit of its share, if each one
 * adds `worth`. */
static double earned_at(const struct project_sched *project, int resource, double level,
                        double worth)
{
    return lesser(greater(level * project->share - project->rec, 0) / worth,
                  project->rsc[resource].reach);
}

bool queue_crowds_out(const struct workload *workload, const struct version_queue *queue)
{
    double count = workload->resources[queue->resource].count;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *other = workload->projects[i];
        if (other->rsc[queue->resource].reach + queue_width(queue) > count + SLACK && other->jobs &&
            project_is_limited(workload, other, queue->resource) &&
            project_is_ahead(queue->sched, other))
            return true;
    }
    return false;
}

/* What a limited project leaves over is of no use to one whose jobs are all too wide for it. */
static bool only_crowds_out(const struct workload *workload, const struct project_sched *project,
                            int resource)
{
    bool competes = false;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (!queue_competes(workload, queue, resource))
            continue;
        if (!queue_crowds_out(workload, queue))
            return false;
        competes = true;
    }
    return competes;
}

/* By water-filling: those that have had least for their share are topped up until they are level,
 * and the level is found by bisection. If two have equal shares, 4 CPUs are divided for 12 hours
 * and one is 12 CPU-hours behind, they earn 2.5 and 1.5 CPUs. */
void shares_divide(const struct workload *workload, int r)
{
    if (!workload->project_count)
        return;
    const struct resource *resource = &workload->resources[r];
    double seconds = greater(LEVELLING_TIME, workload->buffer_max) * resource->availability;
    double worth = rec_of(workload, greater(weight_of_instance(workload, r), 1) * seconds);
    struct project_sched **first = workload->projects, **end = first + workload->project_count;
    double low = 0, high = 0;
    for (struct project_sched **each = first; each < end; each++)
        if ((*each)->share > 0)
            high = greater(high, ((*each)->rec + worth * resource->count) / (*each)->share);
    for (int step = 0; step < LEVEL_STEPS; step++) {
        double level = (low + high) / 2, poured = 0;
        for (struct project_sched **each = first; each < end; each++)
            poured += project_is_source(*each, r) ? earned_at(*each, r, level, worth) : 0;
        *(poured > resource->count + SLACK ? &high : &low) = level;
    }
    bool any_limited = false;
    for (struct project_sched **each = first; each < end; each++) {
        (*each)->rsc[r].earned =
            (*each)->share > 0 ? earned_at(*each, r, high, worth) : resource->count;
        any_limited |= project_is_limited(workload, *each, r);
    }
    for (struct project_sched **each = first; any_limited && each < end; each++)
        if ((*each)->share > 0 && only_crowds_out(workload, *each, r))
            (*each)->rsc[r].earned = 0;
}

bool project_is_ahead(const struct project_sched *project, const struct project_sched *other)
{
    return project->rec * other->share > other->rec * project->share;
}

bool project_is_limited(const struct workload *workload, const struct project_sched *project, int r)
{
    const struct project_resource *rsc = &project->rsc[r];
    return project->share > 0 && rsc->reach > 0 && rsc->earned >= rsc->reach &&
           rsc->reach < workload->resources[r].count && project_is_source(project, r);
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
