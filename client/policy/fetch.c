/* Work fetch: which project to ask, when, and for which resources. Once the work on hand for a
 * resource falls below the low mark, the project of highest priority that may be asked is asked to
 * fill the buffer. */
#include "client/policy/parts.h"

unsigned order_resources(const struct fetch_order *order)
{
    unsigned asked = 0;
    for (int r = 0; r < RESOURCES_MAX; r++)
        asked |= (unsigned)(order->resources[r].seconds > 0) << r;
    return asked;
}

static bool is_low(const struct workload *workload, const struct project_sched *project, int r,
                   double now)
{
    return rr_sim_need(workload, &project->rsc[r], now) < buffer_low_mark(workload, project, r);
}

/* Whether it is the project's turn for the resource, and no request for that is unanswered. An idle
 * instance waits neither for a project that is slow to reply, nor for one's upload. When work is
 * low, a project of higher priority counts only if it could fill instances that are running low. */
static bool is_first(const struct workload *workload, const struct project_sched *project, int r,
                     double now)
{
    bool idle = rr_sim_need(workload, &project->rsc[r], now) <= 0;
    bool low = is_low(workload, project, r, now), is_before = true;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *other = workload->by_priority[i];
        is_before &= other != project;
        if (other->asking >> r & 1 && !(idle && other->why == FETCH_UNANSWERED))
            return false;
        if (is_before && !other->rsc[r].why && !other->background &&
            (!other->why || (other->why == FETCH_UPLOAD_FIRST && !idle)) &&
            (!low || is_low(workload, other, r, now)))
            return false;
    }
    return true;
}

static bool is_needed(const struct workload *workload, const struct project_sched *project,
                      double now)
{
    if (project->why || project->asking_since != 0)
        return false;
    if (project->background)
        return !project->rsc[CPU].why;
    for (int r = 0; r < workload->resource_count; r++)
        if (!project->rsc[r].why && is_low(workload, project, r, now) &&
            is_first(workload, project, r, now))
            return true;
    return false;
}

struct fetch_order fetch_piggyback(const struct workload *workload,
                                   const struct project_sched *project, enum purpose purpose,
                                   double now)
{
    struct fetch_order order = { 0 };
    bool may_ask = !project->why || project->why == FETCH_UPLOAD_FIRST;
    bool insists = purpose == PURPOSE_USER && workload->fetch_on_update;
    enum fetch_reason lenient_from = insists ? FETCH_DEADLINES : FETCH_LITTLE_ROOM;
    for (int r = 0; may_ask && r < workload->resource_count; r++) {
        enum fetch_reason why = project->rsc[r].why;
        struct work_request *request = &order.resources[r];
        if (purpose == PURPOSE_FIRST_CONTACT && !project->background &&
            (!why || why >= FETCH_BUFFER_FULL))
            *request = work_request_first(workload, project, r);
        else if (why && (why < lenient_from || purpose == PURPOSE_FETCH))
            continue;
        else if (project->background)
            request->seconds = r == CPU;
        else if (insists || is_first(workload, project, r, now))
            *request = work_request_size(workload, project, r);
    }
    return order;
}

struct project_sched *fetch_choose(const struct workload *workload, double now,
                                   struct fetch_order *order)
{
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->by_priority[i];
        if (is_needed(workload, project, now)) {
            *order = fetch_piggyback(workload, project, PURPOSE_FETCH, now);
            return project;
        }
    }
    return NULL;
}

double fetch_expected(const struct workload *workload, const struct project_sched *project,
                      double now)
{
    double soonest = INFINITY;
    for (int r = 0; r < workload->resource_count; r++)
        if (project_is_source(project, r))
            soonest = lesser(soonest, now + rr_sim_need(workload, &project->rsc[r], now) -
                                          buffer_low_mark(workload, project, r));
    return greater(soonest, project->contact_after);
}

static double sooner(double soonest, double time, double now)
{
    return time > now && time < soonest ? time : soonest;
}

double fetch_review_time(const struct workload *workload, double now)
{
    double soonest = INFINITY;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *project = workload->projects[i];
        soonest = sooner(soonest, project->contact_after, now);
        soonest = sooner(soonest, project->failing_until, now);
        soonest = sooner(soonest, project->asking_since + ANSWER_PATIENCE, now);
        if (project->why == FETCH_UPLOAD_FIRST)
            soonest = sooner(soonest, project->uploads.since + UPLOAD_PATIENCE, now);
        for (int r = 0; r < workload->resource_count; r++) {
            const struct project_resource *rsc = &project->rsc[r];
            const double marks[] = { buffer_low_mark(workload, project, r), IDLE_LEAD };
            soonest = sooner(soonest, rsc->backoff_until, now);
            for (size_t m = 0; m < COUNT(marks); m++) {
                double wait = rsc->rr_result.saturated - marks[m];
                double time = workload->rr_sim.at + greater(wait + 1, REVIEW_SHORTEST);
                soonest = wait < 0 ? soonest : sooner(soonest, time, now);
            }
        }
    }
    return soonest;
}

void fetch_note_request(struct project_sched *project, const struct fetch_order *order, double now)
{
    project->asking_since = order ? now : 0;
    project->asking = order ? order_resources(order) : 0;
    for (int r = 0; order && r < RESOURCES_MAX; r++)
        project->rsc[r].steered = order->resources[r].delay > 0;
    project->uploads.fetched |= project->asking && project->uploads.active;
}

void fetch_note_reply(struct project_sched *project, enum purpose purpose, unsigned asked,
                      unsigned supplied, struct rng *rng, double now)
{
    bool counts =
        purpose == PURPOSE_FETCH || purpose == PURPOSE_REPORT || purpose == PURPOSE_TRICKLE;
    for (int r = 0; r < RESOURCES_MAX; r++) {
        struct project_resource *rsc = &project->rsc[r];
        if (supplied >> r & 1)
            rsc->backoff_interval = rsc->backoff_until = 0;
        if (!((asked & ~supplied) >> r & 1) || !counts || rsc->backoff_until > now)
            continue;
        rsc->backoff_interval = lesser(greater(2 * rsc->backoff_interval, 600), DAY);
        rsc->backoff_until = now + rsc->backoff_interval * rng_between(rng, 0.5, 1.5);
    }
}
