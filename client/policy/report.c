#include "client/policy/report.h"

#include <math.h>

#include "client/policy/closing.h"
#include "client/policy/deadline.h"
#include "client/policy/fetch.h"
#include "client/policy/forecast.h"
#include "lib/text.h"

#define HOLD_LONGEST (2 * HOUR)
#define MOMENT 1.5      /* results this close together share even an immediate report */
#define MOMENT_IDLE 0.5 /* the same, while an instance may be idle for want of the report */
#define PAUSE_A_JOB \
    0.001 /* every request lists the project's jobs, so long lists come less often */

#define GATHERING_PART 0.02 /* of the time left, that even a pressing report may wait */
#define STOCK_MOST 0.85     /* of the buffer */

enum { BACKLOG_MOST = 1000 };

const char *lookahead_name(enum lookahead mode)
{
    static const char *const names[LOOKAHEADS] = {
        [LOOKAHEAD_AUTO] = "auto", [LOOKAHEAD_NONE] = "none", [LOOKAHEAD_INFINITE] = "infinite"
    };
    return names[mode];
}

bool lookahead_parse(const char *name, enum lookahead *mode)
{
    for (enum lookahead each = 0; each < LOOKAHEADS; each++)
        if (text_compare_folded(name, lookahead_name(each)) == 0) {
            *mode = each;
            return true;
        }
    return false;
}

/* A server may hold work back until it has the results. One that has, gets them `lead` early. */
static bool awaits_work(const struct workload *workload, const struct supplier *supplier,
                        double lead, double now)
{
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        const struct supply *supply = &supplier->supplies[lane->resource];
        if ((!supply->why || supply->why == FETCH_RESOURCE_BACKOFF) &&
            forecast_need(workload, supply, now) <= (supply->why ? lead : 0))
            return true;
    }
    return false;
}

bool report_is_awaited(const struct workload *workload, const struct supplier *supplier, double now)
{
    return !supplier->out_of_work && awaits_work(workload, supplier, 0, now);
}

static bool expects_result(const struct supplier *supplier, double by)
{
    return supplier->finishing_jobs || supplier->uploads.active ||
           (supplier->jobs && supplier->next_finish < by);
}

/* A day before the deadline or, if that is too soon, halfway to it. The waits allowed for make it
 * rare that an absence of the host or the server covers all the rest. */
static double last_safe_time(const struct workload *workload, const struct supplier *supplier)
{
    const struct backlog *backlog = &supplier->backlog;
    double end = backlog->deadline - CONTACT_WAITS * deadline_contact_wait(workload, supplier);
    return greater(greater(end - DAY, (backlog->oldest + end) / 2),
                   backlog->oldest + GATHERING_PART * (backlog->deadline - backlog->oldest));
}

/* When the queue gets too short to last a usual outage of the link, or of the main project. A
 * report that leaves then brings new work with it. */
static double restock_time(const struct workload *workload, const struct supplier *supplier,
                           double now)
{
    double time = INFINITY;
    for (int r = 0; r < workload->resource_count; r++) {
        const struct supply *supply = &supplier->supplies[r];
        bool is_main = supply->due > workload->resources[r].count / 2.0;
        double wait = deadline_link_wait(workload) + (is_main ? supplier->outage.mean : 0);
        double stock = lesser(CONTACT_WAITS * wait, STOCK_MOST * workload->buffer_max);
        if (!supply->why && stock > workload->buffer_min &&
            fetch_is_first(workload, supplier, r, now))
            time = lesser(time, now + forecast_need(workload, supply, now) - stock);
    }
    return greater(time, supplier->answered_at + (1 - STOCK_MOST) * workload->buffer_max);
}

/* Sets `until` for a report that is held. */
static enum report_reason decide(const struct workload *workload, const struct supplier *supplier,
                                 double now, double *until)
{
    const struct backlog *backlog = &supplier->backlog;
    if (backlog->urgent || workload->report_immediately || supplier->no_new_work ||
        workload->lookahead == LOOKAHEAD_NONE)
        return REPORT_IMMEDIATE;
    if (backlog->count >= BACKLOG_MOST)
        return REPORT_MANY;
    if (awaits_work(workload, supplier, IDLE_LEAD, now))
        return REPORT_IDLE;
    double latest = last_safe_time(workload, supplier);
    if (latest <= now)
        return REPORT_DEADLINE;
    latest = lesser(latest, closing_report_time(workload));
    if (latest <= now)
        return REPORT_CLOSING;
    enum report_reason why = REPORT_AWAITS_FLUSH;
    double restock = restock_time(workload, supplier, now);
    if (restock <= now)
        return REPORT_RESTOCK;
    latest = lesser(latest, restock);
    if (workload->lookahead == LOOKAHEAD_AUTO) {
        latest = lesser(latest, backlog->oldest + HOLD_LONGEST);
        if (expects_result(supplier, latest))
            why = REPORT_AWAITS_RESULT;
        else if (fetch_expected(workload, supplier, now) < latest)
            why = REPORT_AWAITS_FETCH;
        else
            return REPORT_ALONE;
    }
    *until = latest;
    return why;
}

double report_time(const struct workload *workload, struct supplier *supplier, double now)
{
    const struct backlog *backlog = &supplier->backlog;
    if (!backlog->count || supplier->suspended) {
        supplier->report_why = backlog->count ? REPORT_PROJECT_SUSPENDED : REPORT_NOTHING;
        return INFINITY;
    }
    double moment = report_is_awaited(workload, supplier, now) ? MOMENT_IDLE : MOMENT;
    double time =
        backlog->oldest + (expects_result(supplier, backlog->oldest + moment) ? moment : 0);
    supplier->report_why = decide(workload, supplier, now, &time);
    return greater(time, supplier->answered_at + PAUSE_A_JOB * (double)supplier->jobs);
}
