#include "client/policy/closing.h"

#include <math.h>

#include "client/policy/estimate.h"
#include "client/policy/forecast.h"

#define MARGIN_PART 0.02
#define MARGIN_MOST 600.0
#define REPORT_LEAD 600.0
#define OVERRUN 1.5      /* of the time left: few apps' progress is even */
#define TREND_KNOWN 0.02 /* the fraction done from which it says something */
#define SHRUNK 0.5
#define STOCKED_PART 0.5  /* of the window is fetched for, as estimates may be low */
#define RESTOCK_PART 0.25 /* and more only once the queue is down to this */

double closing_margin(double seconds, double last)
{
    return greater(lesser(MARGIN_PART * seconds, MARGIN_MOST), last);
}

static double wall_seconds(const struct workload *workload, const struct lane *lane, double seconds)
{
    return seconds / workload->resources[lane->resource].availability;
}

bool closing_rules_out(const struct workload *workload, const struct job *job, double now)
{
    double left = greater(workload->closing - now, 0);
    if (!workload->closing_is_final || job->lane->background)
        return false;
    if (!job->running && job_elapsed(job, now) <= 0)
        return wall_seconds(workload, job->lane, estimate_remaining(job, now)) > left;
    return job->fraction >= TREND_KNOWN &&
           wall_seconds(workload, job->lane, estimate_hopeful(job, now)) >
               OVERRUN * left + MARGIN_MOST;
}

/* How long the lane's next job will take, or 0 if that does not matter or is not known. */
static double length_of(const struct workload *workload, const struct lane *lane, int resource)
{
    bool counts = workload->closing_is_final && lane->resource == resource && !lane->background &&
                  lane_is_usable(workload, lane) && !lane_is_dormant(lane);
    /* The mean would take many jobs to follow a project that has turned to much shorter ones. */
    bool has_shrunk = lane->latest > 0 && lane->latest < SHRUNK * lane->typical;
    double part = has_shrunk ? lane->latest / lane->typical : 1;
    return counts ? part * wall_seconds(workload, lane, estimate_typical(lane)) : 0;
}

/* The seconds within which a job of the project's quickest app must start. */
static double window_of(const struct workload *workload, const struct supplier *supplier,
                        int resource, double now)
{
    double shortest = INFINITY;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        double length = length_of(workload, lane, resource);
        shortest = length > 0 ? lesser(shortest, length) : shortest;
    }
    return workload->closing - now - (isfinite(shortest) ? shortest : 0);
}

enum fetch_reason closing_reason(const struct workload *workload, const struct supplier *supplier,
                                 int resource, double now)
{
    if (workload->closing <= 0)
        return FETCH_ALLOWED;
    double window = window_of(workload, supplier, resource, now);
    double need = forecast_need(workload, &supplier->supplies[resource], now);
    /* What an earlier allotment learnt may be out of date, so the project gets one try. */
    if (window <= 0)
        return now < workload->closing && supplier->answered_at <= 0 ? FETCH_ALLOWED
                                                                     : FETCH_NO_TIME;
    double mark = greater(RESTOCK_PART * window, IDLE_LEAD + supplier->request_delay);
    return need >= lesser(mark, window) && !supplier->background ? FETCH_TIME_FILLED
                                                                 : FETCH_ALLOWED;
}

double closing_horizon(const struct workload *workload, const struct supplier *supplier,
                       int resource, double now)
{
    if (workload->closing <= 0)
        return INFINITY;
    double window = greater(window_of(workload, supplier, resource, now), 0);
    return lesser(greater(STOCKED_PART * window, 2 * (IDLE_LEAD + supplier->request_delay)),
                  window);
}

/* No request can state an end. But a server sends a job only if estimated_delay, the jobs already
 * in the reply and its own estimate fit the latency, so a delay that leaves just the time that
 * there is has the same effect. The server counts as if the reply's jobs ran one after another, for
 * which one that fits is allowed on top. This also refuses apps with shorter deadlines than any
 * seen so far, so it is done only when some app's jobs come near to not fitting. */
static double refusing_delay(const struct workload *workload, const struct supplier *supplier,
                             int resource, double left)
{
    double fitting = INFINITY, others = INFINITY;
    bool is_tight = false;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        double length = length_of(workload, lane, resource);
        if (length <= 0 || lane->latency <= 0)
            continue;
        bool fits = length <= left;
        double *delay = fits ? &fitting : &others;
        *delay = lesser(*delay,
                        lane->latency - (left + (fits ? length : 0)) / estimate_correction(lane));
        is_tight |= 2 * length > left;
    }
    return !is_tight ? 0 : isfinite(fitting) ? fitting : others;
}

void closing_trim(const struct workload *workload, const struct supplier *supplier, int resource,
                  struct ask *ask)
{
    if (workload->closing <= 0)
        return;
    const struct supply *supply = &supplier->supplies[resource];
    double now = workload->forecast.at;
    double horizon = closing_horizon(workload, supplier, resource, now);
    double delay = refusing_delay(workload, supplier, resource, workload->closing - now);
    ask->seconds = lesser(ask->seconds, greater(supply->outlook.shortfall, supply->gap * horizon));
    if (horizon <= 0)
        ask->instances = lesser(ask->instances, 1);
    ask->steers |= delay > ask->delay;
    ask->delay = greater(ask->delay, delay);
}

/* Whether waiting alone will not end the reason. */
static bool is_lasting(enum fetch_reason why)
{
    return why == FETCH_NO_TIME || why == FETCH_NO_DEVICE || why == FETCH_PREFERENCES ||
           why == FETCH_EXCLUDED || why == FETCH_NO_APPS || why == FETCH_TOO_SLOW;
}

double closing_next_request(const struct workload *workload, double now)
{
    double soonest = INFINITY;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        double free_at = greater(greater(supplier->contact_after, supplier->failing_until), now);
        if (supplier->asking_since != 0)
            return now;
        for (int r = 0; r < workload->resource_count; r++) {
            double time = greater(free_at, supplier->supplies[r].backoff_until);
            if (!supplier->suspended && !supplier->no_new_work &&
                !is_lasting(supplier->supplies[r].why) &&
                (time <= now || window_of(workload, supplier, r, time) > 0))
                soonest = lesser(soonest, time);
        }
    }
    return soonest;
}

double closing_report_time(const struct workload *workload)
{
    return workload->closing > 0 ? workload->closing - REPORT_LEAD : INFINITY;
}
