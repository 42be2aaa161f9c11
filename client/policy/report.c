/* Lookahead: when a project's finished tasks get a scheduler request of their own. */
#include "client/policy/parts.h"

#define HOLD_LONGEST (2 * HOUR)
#define BATCH_LEAD 600.0    /* before a batch job's end, from when results are reported at once */
#define MOMENT 1.5          /* even an immediate report waits this long for a result that is near */
#define MOMENT_IDLE 0.5     /* the same, while an instance may be idle until the report is made */
#define PAUSE_A_JOB 0.001   /* between requests, for each job, as every request lists them all */
#define GATHERING_PART 0.05 /* of the time to the deadline, that any report may wait */
#define WAITING_PART 0.75   /* of that time, that a report waits where the server is in reach */

enum { CONTACT_WAITS = 6 }; /* nearly every outage ends within this many times the expected wait */
enum { BACKLOG_MOST = 1000 };

/* Whether an instance that the project could fill falls idle within `lead` seconds, and the reason
 * for not asking it for that resource is `why`. */
static bool awaits_work(const struct workload *workload, const struct project_sched *project,
                        enum fetch_reason why, double lead, double now)
{
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        const struct project_resource *rsc = &project->rsc[queue->resource];
        if (rsc->why == why && rr_sim_need(workload, rsc, now) <= lead)
            return true;
    }
    return false;
}

bool report_is_awaited(const struct workload *workload, const struct project_sched *project,
                       double now)
{
    return !project->out_of_work &&
           (awaits_work(workload, project, FETCH_ALLOWED, 0, now) ||
            awaits_work(workload, project, FETCH_RESOURCE_BACKOFF, 0, now));
}

static bool expects_result(const struct project_sched *project, double by)
{
    return project->finishing_jobs || project->uploads.active ||
           (project->jobs && project->next_finish < by);
}

/* The latest time to report. The deadline is first moved earlier by enough to outlast nearly any
 * outage of the network or the server. The report is due a day before that or, if the task finished
 * less than four days before, three quarters of the way there. */
static double last_safe_time(const struct workload *workload, const struct project_sched *project)
{
    const struct backlog *backlog = &project->backlog;
    double end = backlog->deadline - CONTACT_WAITS * deadline_contact_wait(workload, project);
    return greater(greater(end - DAY, backlog->oldest + WAITING_PART * (end - backlog->oldest)),
                   backlog->oldest + GATHERING_PART * (backlog->deadline - backlog->oldest));
}

/* Returns why the report is sent now or is held. If it is held, sets `until`. */
static enum report_reason decide(const struct workload *workload,
                                 const struct project_sched *project, double now, double *until)
{
    const struct backlog *backlog = &project->backlog;
    if (backlog->urgent || workload->report_immediately || project->no_new_work ||
        workload->lookahead == LOOKAHEAD_NONE)
        return REPORT_IMMEDIATE;
    if (backlog->count >= BACKLOG_MOST)
        return REPORT_MANY;
    /* A server that has refused work may send more once it has the results. */
    if (awaits_work(workload, project, FETCH_RESOURCE_BACKOFF, IDLE_LEAD, now))
        return REPORT_IDLE;
    double latest = last_safe_time(workload, project);
    if (latest <= now)
        return REPORT_DEADLINE;
    latest = workload->batch_end > 0 ? lesser(latest, workload->batch_end - BATCH_LEAD) : latest;
    if (latest <= now)
        return REPORT_BATCH_END;
    enum report_reason why = REPORT_AWAITS_FLUSH;
    if (workload->lookahead == LOOKAHEAD_AUTO) {
        latest = lesser(latest, backlog->oldest + HOLD_LONGEST);
        if (expects_result(project, latest))
            why = REPORT_AWAITS_RESULT;
        else if (fetch_expected(workload, project, now) < latest)
            why = REPORT_AWAITS_FETCH;
        else
            return REPORT_ALONE;
    }
    *until = latest;
    return why;
}

struct report_time report_time(const struct workload *workload, const struct project_sched *project,
                               double now)
{
    const struct backlog *backlog = &project->backlog;
    if (!backlog->count || project->suspended)
        return (struct report_time){ INFINITY,
                                     backlog->count ? REPORT_PROJECT_SUSPENDED : REPORT_NOTHING };
    double moment = report_is_awaited(workload, project, now) ? MOMENT_IDLE : MOMENT;
    double time =
        backlog->oldest + (expects_result(project, backlog->oldest + moment) ? moment : 0);
    enum report_reason why = decide(workload, project, now, &time);
    return (struct report_time){
        greater(time, project->answered_at + PAUSE_A_JOB * (double)project->jobs), why
    };
}
