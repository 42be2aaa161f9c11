/* Tells work fetch of the instances that the run plan leaves idle, by each project's `gap`. */
#include "client/policy/parts.h"

#define DOWNLOAD_PATIENCE 600.0 /* an idle instance waits this long for a job's downloads */

static bool has_job_coming(const struct picker *picker, const struct project_sched *project,
                           const struct vacancy *vacancy)
{
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        if (queue->resource == vacancy->resource && queue->jobs[JOB_DOWNLOADING].head)
            return vacancy_for(picker, project, vacancy) > 0;
    return false;
}

/* Whether a GPU is idle only because the project's job for it finds no CPU. */
static bool has_job_unfed(const struct project_sched *project, int resource)
{
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        if (resource != CPU && queue->resource == resource && queue->why == WAIT_CPUS)
            return true;
    return false;
}

/* Whether the project has no job for the resource, though it may have some, and is not ahead of all
 * the projects that use the resource now. */
static bool is_left_out(const struct workload *workload, const struct project_sched *project,
                        int resource)
{
    if (project->share <= 0 || project->rsc[resource].backoff_interval > 0)
        return false;
    LIST_EACH (queue, &project->queues, struct version_queue, link)
        for (size_t q = 0; queue->resource == resource && q < COUNT(queue->jobs); q++)
            if (queue->jobs[q].count)
                return false;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *other = workload->projects[i];
        if (other != project && other->rsc[resource].queued > 0 &&
            !project_is_ahead(project, other))
            return true;
    }
    return false;
}

/* Idle instances do not count while a job that would use them is being downloaded. If that download
 * takes long, they count for the other projects. */
void gaps_offer(const struct picker *picker, const struct vacancy *vacancy, double *until,
                double now)
{
    const struct workload *workload = picker->workload;
    bool open = vacancy->instances > SLACK, awaited = false;
    for (size_t i = 0; open && !awaited && i < workload->project_count; i++)
        awaited = has_job_coming(picker, workload->projects[i], vacancy);
    *until = !awaited ? 0 : *until > 0 ? *until : now + DOWNLOAD_PATIENCE;
    open &= !awaited || now >= *until;
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        struct project_resource *rsc = &project->rsc[vacancy->resource];
        rsc->gap = open && !has_job_coming(picker, project, vacancy) &&
                           !has_job_unfed(project, vacancy->resource)
                       ? vacancy_for(picker, project, vacancy)
                       : 0;
        /* A job that is too wide for the gap may still displace those that leave it. Otherwise
         * narrow jobs, fetched for one gap after another, could keep the buffer full for good. */
        if (open && rsc->gap <= 0 && is_left_out(workload, project, vacancy->resource))
            rsc->gap = vacancy->instances;
        /* Jobs that cannot wait even a slice must be fetched as they are due to run. */
        if (rsc->window < workload->slice && project->share > 0 && rsc->earned >= rsc->due)
            rsc->gap = greater(rsc->gap, floor(rsc->earned - rsc->queued + SLACK));
    }
}
