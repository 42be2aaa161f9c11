/* The survey for work fetch: each project's priority, and the reason, if any, why it may not be
 * asked for work, or for one resource. model/reasons.c has the text of each reason. */
#include <math.h>

#include "client/policy/parts.h"

#define FAR_AHEAD (-1.5)       /* the priority of a project that has had 1.5 times its share */
#define PROBE_PERIOD (7 * DAY) /* after which a project that was too slow is tried again */

enum { JOBS_PER_INSTANCE_MOST = 1000 };

static enum fetch_reason resource_reason(const struct workload *workload,
                                         const struct project_sched *project, int r, double now)
{
    const struct resource *resource = &workload->resources[r];
    const struct project_resource *rsc = &project->rsc[r];
    if (!resource->count)
        return FETCH_NO_DEVICE;
    if (resource->suspended)
        return FETCH_RESOURCE_SUSPENDED;
    if (rsc->barred_by_preferences)
        return FETCH_PREFERENCES;
    if (r != CPU && !(all_devices(resource) & ~rsc->excluded))
        return FETCH_EXCLUDED;
    if (rsc->no_apps)
        return FETCH_NO_APPS;
    if (rsc->deferred)
        return FETCH_JOB_DEFERRED;
    enum fetch_reason batch_reason = batch_end_reason(workload, project, r, now);
    if (batch_reason)
        return batch_reason;
    if (!project->background) {
        double need = rr_sim_need(workload, rsc, now);
        double buffer = project_buffer(workload, project);
        if (share_of(workload, project) <= 0 && need > IDLE_LEAD)
            return FETCH_BACKUP_NOT_NEEDED;
        if (workload->fetch_minimal_work && need > 0)
            return FETCH_MINIMAL;
        if (need >= buffer)
            return rr_sim_saturated(workload, r, now) >= buffer ? FETCH_BUFFER_FULL : FETCH_NO_FIT;
        if (room_is_blocked(workload, project, r))
            return FETCH_APP_FULL;
    }
    return rsc->backoff_until > now ? FETCH_RESOURCE_BACKOFF : FETCH_ALLOWED;
}

/* The seconds until an instance falls idle that the project might be asked for. */
static double first_need(const struct workload *workload, const struct project_sched *project,
                         double now)
{
    double first = DAY;
    for (int r = 0; r < workload->resource_count; r++)
        if (!project->rsc[r].why)
            first = lesser(first, rr_sim_need(workload, &project->rsc[r], now));
    return first;
}

static enum fetch_reason project_reason(const struct workload *workload,
                                        const struct project_sched *project, size_t instances,
                                        double now)
{
    const struct uploads *uploads = &project->uploads;
    if (project->background && project->jobs)
        return FETCH_BACKGROUND_BUSY;
    if (project->resetting)
        return FETCH_RESETTING;
    if (project->suspended)
        return FETCH_SUSPENDED;
    if (project->master_pending)
        return FETCH_MASTER_PENDING;
    if (project->no_new_work)
        return FETCH_NO_NEW_WORK;
    if (workload->finishing)
        return FETCH_FINISHING;
    if (project->stalled_jobs && (project->background || project->stalled_jobs > 2 * instances ||
                                  first_need(workload, project, now) > IDLE_LEAD))
        return FETCH_DOWNLOAD_STALLED;
    if (project->suspended_jobs)
        return FETCH_JOB_SUSPENDED;
    if (project->uploading > 2 * instances)
        return FETCH_TOO_MANY_UPLOADS;
    if (project->jobs > JOBS_PER_INSTANCE_MOST * instances)
        return FETCH_TOO_MANY_JOBS;
    if (project->disk_full)
        return FETCH_DISK_FULL;
    if (project->failing_until > now)
        return FETCH_JOBS_FAILING;
    if (project->asking_since != 0 && now >= project->asking_since + ANSWER_PATIENCE)
        return FETCH_UNANSWERED;
    if (project->contact_after > now)
        return FETCH_CONTACT_BACKOFF;
    /* A request that waits for an upload to end can report that task too. An idle instance cuts the
     * wait short, but only once for each run of uploads. */
    if (uploads->active && now < uploads->since + UPLOAD_PATIENCE &&
        (uploads->fetched || first_need(workload, project, now) > 0))
        return FETCH_UPLOAD_FIRST;
    return FETCH_ALLOWED;
}

bool project_is_source(const struct project_sched *project, int resource)
{
    enum fetch_reason why = project->why, own = project->rsc[resource].why;
    return !project->background && project->rsc[resource].backoff_interval <= 0 &&
           own != FETCH_TOO_SLOW &&
           (!why || why == FETCH_MASTER_PENDING || why == FETCH_UPLOAD_FIRST ||
            (why == FETCH_CONTACT_BACKOFF && !project->contact_failing)) &&
           (!own || (own >= FETCH_MINIMAL && own < FETCH_RESOURCE_BACKOFF));
}

/* Whether the project's jobs for resource `r` seem to keep a faster resource idle. A server's limit
 * on tasks in progress may cover all resources, so a long queue of CPU jobs can leave no allowance
 * for GPU jobs. */
static bool starves_another(const struct workload *workload, const struct project_sched *project,
                            int r, double now)
{
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        const struct project_resource *other = &project->rsc[queue->resource];
        if (queue->resource != r && other->backoff_interval > 0 &&
            rr_sim_need(workload, other, now) <= IDLE_LEAD &&
            weight_of_instance(workload, queue->resource) > weight_of_instance(workload, r))
            return project->rsc[r].queued > 2 * project->rsc[r].due;
    }
    return false;
}

/* Holds back a project whose deadlines leave no room for more work. That is not done if an instance
 * is about to fall idle, or if the project has too few jobs to use its share of the instances and
 * one more would be on time. `alone` means that no source's jobs can be on time. */
static enum fetch_reason room_reason(const struct workload *workload,
                                     const struct project_sched *project, int r, bool alone,
                                     double now)
{
    const struct project_resource *rsc = &project->rsc[r];
    double room = rsc_room(rsc);
    if (rsc->hopeless && !alone && now < project->answered_at + PROBE_PERIOD)
        return FETCH_TOO_SLOW;
    if ((rsc->fits_one && project->fetch_priority > FAR_AHEAD &&
         rsc->queued < greater(floor(rsc->due), SLACK)) ||
        rr_sim_need(workload, rsc, now) <= IDLE_LEAD)
        return rsc->why;
    if (starves_another(workload, project, r, now))
        return FETCH_RATIONED;
    if (room <= 0)
        return FETCH_DEADLINES;
    return room < lesser(rsc->work / 2, rsc->rr_result.shortfall) ? FETCH_LITTLE_ROOM : rsc->why;
}

/* Saves room for a project that is behind on its share, and whose next job does not fit yet.
 * Otherwise projects that are far ahead would take each bit of room as it came free. */
static void keep_room(const struct workload *workload, int r, double now)
{
    bool crowded_out = false;
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->by_priority[i];
        struct project_resource *rsc = &project->rsc[r];
        crowded_out |= !project->why && rsc->why == FETCH_DEADLINES && !rsc->fits_one &&
                       project->fetch_priority > 1 / FAR_AHEAD;
        if (crowded_out && project->fetch_priority < FAR_AHEAD &&
            (!rsc->why || rsc->why == FETCH_LITTLE_ROOM) &&
            rr_sim_need(workload, rsc, now) > IDLE_LEAD)
            rsc->why = FETCH_DEADLINES;
    }
}

/* Divides the resource's instances among its sources by share, and then holds back the projects
 * that have no room for more work. */
static void survey_resource(const struct workload *workload, int r, double now)
{
    double shares = 0;
    bool any_hope = false;
    for (size_t i = 0; i < workload->project_count; i++)
        if (project_is_source(workload->projects[i], r)) {
            shares += share_of(workload, workload->projects[i]);
            any_hope |= !workload->projects[i]->rsc[r].hopeless;
        }
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        struct project_resource *rsc = &project->rsc[r];
        double own = share_of(workload, project);
        double all = shares + (project_is_source(project, r) ? 0 : own);
        rsc->due = workload->resources[r].count * (own > 0 ? own / all : 1);
        if (!project->background && (!rsc->why || rsc->why == FETCH_RESOURCE_BACKOFF))
            rsc->why = room_reason(workload, project, r, !any_hope, now);
    }
    keep_room(workload, r, now);
}

static bool is_contactable(const struct project_sched *project)
{
    return !project->suspended && !project->no_new_work && !project->background;
}

/* Stable, so that equal priorities keep the alphabetical order. */
static void insert_by_priority(struct project_sched **sorted, size_t count,
                               struct project_sched *project)
{
    for (; count && sorted[count - 1]->fetch_priority < project->fetch_priority; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = project;
}

void fetch_survey(struct workload *workload, double now)
{
    double credit = 0, shares = 0;
    size_t instances = 0;
    for (int r = 0; r < workload->resource_count; r++)
        instances += (size_t)workload->resources[r].count;
    for (size_t i = 0; i < workload->project_count; i++)
        if (is_contactable(workload->projects[i])) {
            credit += work_credited(workload, workload->projects[i]);
            shares += share_of(workload, workload->projects[i]);
        }
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        project->fetch_priority =
            priority_of(credit > 0 ? work_credited(workload, project) / credit : 0,
                        shares > 0 ? share_of(workload, project) / shares : 0);
        for (int r = 0; r < workload->resource_count; r++)
            project->rsc[r].why = resource_reason(workload, project, r, now);
        project->why = project_reason(workload, project, instances, now);
        insert_by_priority(workload->by_priority, i, project);
    }
    for (int r = 0; r < workload->resource_count; r++)
        survey_resource(workload, r, now);
}
