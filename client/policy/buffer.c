/* The two marks of the work buffer: work is fetched below the low one, up to the high one. */
#include "client/policy/parts.h"

/* Both marks rise until the low one outlasts the usual outages of the link, and of the steadiest
 * project that has work for the resource. */
void buffer_review(struct workload *workload, double now)
{
    double retry = INFINITY;
    for (int r = 0; r < workload->resource_count; r++) {
        double least = INFINITY;
        EACH_QUEUE (queue, workload) {
            const struct project_sched *project = queue->sched;
            if (queue->resource != r || project->share <= 0 || project->suspended ||
                project->no_new_work)
                continue;
            least = lesser(least, absence_cover(&project->outage));
            retry = lesser(retry, project->contact_failing ? project->contact_after - now : 0);
        }
        double cover = workload->link_cover + (isfinite(least) ? least : 0);
        workload->rr_sim.stock[r] =
            greater(lesser(cover, workload->cover_most) - workload->buffer_min, 0);
    }
    workload->rr_sim.outage = isfinite(retry) ? retry : 0;
}

bool project_is_lean(const struct workload *workload, const struct project_sched *project)
{
    return workload->fetch_minimal_work || project->stalled_jobs ||
           share_of(workload, project) <= 0;
}

/* It is kept below the high mark, or every second that passed would call for a request. */
double buffer_low_mark(const struct workload *workload, const struct project_sched *project,
                       int resource)
{
    double mark = lesser(workload->buffer_min, workload->buffer_max - REVIEW_SHORTEST);
    return project_is_lean(workload, project) ? IDLE_LEAD : mark + workload->rr_sim.stock[resource];
}

/* A lean project fills the time until a main one is tried again. */
double buffer_high_mark(const struct workload *workload, const struct project_sched *project,
                        int resource)
{
    double until_next_request = project->request_delay > 0 ? project->request_delay + IDLE_LEAD : 0;
    double lean = greater(2 * IDLE_LEAD, lesser(workload->rr_sim.outage, workload->buffer_min));
    double usual = workload->buffer_max + workload->rr_sim.stock[resource];
    return workload->fetch_minimal_work
               ? 1
               : greater(project_is_lean(workload, project) ? lean : usual, until_next_request);
}
