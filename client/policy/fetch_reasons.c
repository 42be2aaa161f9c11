/* The survey for work fetch: each project's priority, and the reason, if any, why it may not be
 * asked for work, or for one resource. model/reasons.c has the text of each reason. */
#include "client/policy/parts.h"

#define LEAD_LEFT 0.8 /* work against an outage is topped up once this much of it is left */
#define PROBE_PERIOD (7 * DAY) /* after which a project that was too slow is tried again */
#define EARNED_ERROR 0.01      /* in instances, as they are found by bisection */
#define OUTAGE_FORGIVEN 4      /* times as long as the work on hand would last */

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
        double buffer = buffer_high_mark(workload, project, r);
        if (share_of(workload, project) <= 0 && need > IDLE_LEAD)
            return FETCH_BACKUP_NOT_NEEDED;
        if (workload->fetch_minimal_work && need > 0)
            return FETCH_MINIMAL;
        if (need >= buffer)
            return workload->rr_sim.resources[r].saturated >= rsc->rr_result.saturated
                       ? FETCH_BUFFER_FULL
                       : FETCH_NO_FIT;
        enum fetch_reason lack = room_trim(workload, project, r, &(struct work_request){ 0 });
        if (lack)
            return lack;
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

/* A server that is down keeps its part while it may well be back before the work runs out. */
bool project_is_source(const struct project_sched *project, int resource)
{
    enum fetch_reason why = project->why, own = project->rsc[resource].why;
    bool is_gone =
        project->contact_failing &&
        project->outage.age >= OUTAGE_FORGIVEN * project->rsc[resource].rr_result.saturated;
    return !project->background && project->rsc[resource].backoff_interval <= 0 &&
           own != FETCH_TOO_SLOW &&
           (!why || why == FETCH_MASTER_PENDING || why == FETCH_UPLOAD_FIRST ||
            (why == FETCH_CONTACT_BACKOFF && !is_gone)) &&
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

/* Holds back a project that has all that it could finish on time at the rate that it has earned.
 * That is not done if an instance would otherwise idle, or if the project has too few jobs for the
 * instances that it has earned. `alone` means that no source's jobs can be on time. */
static enum fetch_reason room_reason(const struct workload *workload,
                                     const struct project_sched *project, int r, bool alone,
                                     double now)
{
    const struct project_resource *rsc = &project->rsc[r];
    struct work_request room = { .seconds = room_on_time(rsc) };
    if (rsc->hopeless && !alone && now < project->answered_at + PROBE_PERIOD)
        return FETCH_TOO_SLOW;
    if (rr_sim_need(workload, rsc, now) <= greater(IDLE_LEAD, LEAD_LEFT * rsc->lead) ||
        rsc->queued + EARNED_ERROR < rsc->earned)
        return rsc->why;
    if (starves_another(workload, project, r, now))
        return FETCH_RATIONED;
    if (room.seconds <= 0)
        return FETCH_DEADLINES;
    room_trim(workload, project, r, &room);
    return room.seconds < lesser(rsc->work, rsc->rr_result.shortfall) ? FETCH_LITTLE_ROOM
                                                                      : rsc->why;
}

/* Divides the resource's instances among its sources by share, and then holds back the projects
 * that have no room for more work. */
static void survey_resource(const struct workload *workload, int r, double now)
{
    double shares = 0;
    bool any_hope = false;
    if (workload->rr_sim.at == now && !workload->resources[r].suspended)
        shares_divide(workload, r);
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
}

static bool is_contactable(const struct project_sched *project)
{
    return !project->suspended && !project->no_new_work && !project->background;
}

/* The mean length of the projects' CPU jobs, which stands in for that of jobs not yet seen. */
static double usual_length(const struct workload *workload)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < workload->project_count; i++) {
        sum += workload->projects[i]->rsc[CPU].length;
        known += workload->projects[i]->rsc[CPU].length > 0;
    }
    return known > 0 ? sum / known : HOUR;
}

/* What a project has had lately, and has queued. Half of its next job is added, because whole jobs
 * then divide most evenly. It is taken off instead if the project has results to report, as asking
 * it then costs no request of its own. */
static double credit_of(const struct workload *workload, const struct project_sched *project,
                        double usual)
{
    double next = 0;
    for (int r = 0; r < workload->resource_count; r++)
        next = greater(next, project->rsc[r].length * workload->resources[r].availability *
                                 weight_of_instance(workload, r));
    if (next <= 0)
        next = usual * workload->resources[CPU].availability * weight_of_instance(workload, CPU);
    next *= project->backlog.count ? -0.5 : 0.5;
    return greater(project->rec + rec_of(workload, project->queued_fpops + next), 0);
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
    double credit = 0, shares = 0, usual = usual_length(workload);
    size_t instances = 0;
    for (int r = 0; r < workload->resource_count; r++)
        instances += (size_t)workload->resources[r].count;
    for (size_t i = 0; i < workload->project_count; i++)
        if (is_contactable(workload->projects[i])) {
            credit += credit_of(workload, workload->projects[i], usual);
            shares += share_of(workload, workload->projects[i]);
        }
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        project->fetch_priority =
            priority_of(credit > 0 ? credit_of(workload, project, usual) / credit : 0,
                        shares > 0 ? share_of(workload, project) / shares : 0);
        for (int r = 0; r < workload->resource_count; r++)
            project->rsc[r].why = resource_reason(workload, project, r, now);
        project->why = project_reason(workload, project, instances, now);
        insert_by_priority(workload->by_priority, i, project);
    }
    for (int r = 0; r < workload->resource_count; r++)
        survey_resource(workload, r, now);
}
