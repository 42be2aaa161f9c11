#include "client/policy/fetch.h"

#include <math.h>

#include "client/policy/backoff.h"
#include "client/policy/forecast.h"

#define REVIEW_SHORTEST 60.0 /* between forecasts made only because time has passed */

unsigned order_resources(const struct order *order)
{
    unsigned asked = 0;
    for (int r = 0; r < RESOURCES_MAX; r++)
        asked |= (unsigned)(order->asks[r].seconds > 0) << r;
    return asked;
}

/* Work is fetched once less than this is left. It stays under the buffer's top, or each second
 * that passes would call for a request. */
static double low_mark(const struct workload *workload, const struct supplier *supplier)
{
    if (supplier_is_lean(workload, supplier))
        return IDLE_LEAD;
    return lesser(workload->buffer_min, workload->buffer_max - REVIEW_SHORTEST);
}

static double need_of(const struct workload *workload, const struct supplier *supplier,
                      int resource, double now)
{
    return forecast_need(workload, &supplier->supplies[resource], now);
}

/* Projects that are confined to different instances reach the low mark at different times. So that
 * this does not overturn their order, one that is halfway there goes before any that has arrived.
 */
static double middle_mark(const struct workload *workload, const struct supplier *supplier)
{
    return (low_mark(workload, supplier) + supplier_buffer(workload, supplier)) / 2;
}

/* The next in line steps in for a project that waits for its upload only if an instance is idle. */
static bool is_in_line(const struct supplier *supplier, int resource, double need)
{
    return !supplier->supplies[resource].why && !supplier->background &&
           (!supplier->why || (supplier->why == FETCH_UPLOAD_FIRST && need > 0));
}

/* A project of higher priority stands in the way only if it could supply what is lacking. */
static bool is_outranked(const struct workload *workload, const struct supplier *supplier,
                         int resource, double now)
{
    double need = need_of(workload, supplier, resource, now);
    bool low = need < low_mark(workload, supplier);
    for (size_t i = 0; workload->by_priority[i] != supplier; i++) {
        const struct supplier *other = workload->by_priority[i];
        if (is_in_line(other, resource, need) &&
            (!low || need_of(workload, other, resource, now) < middle_mark(workload, other)))
            return true;
    }
    return false;
}

/* Whether another request already covers the resource's shortfall. */
static bool is_on_order(const struct workload *workload, int resource, bool starved)
{
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        if (supplier->asking >> resource & 1 && !(starved && supplier->why == FETCH_UNANSWERED))
            return true;
    }
    return false;
}

bool fetch_is_first(const struct workload *workload, const struct supplier *supplier, int resource,
                    double now)
{
    bool starved = need_of(workload, supplier, resource, now) <= 0;
    return !is_on_order(workload, resource, starved) &&
           !is_outranked(workload, supplier, resource, now);
}

static bool is_low(const struct workload *workload, int resource, double now)
{
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        if (!supplier->why && !supplier->supplies[resource].why && !supplier->background &&
            need_of(workload, supplier, resource, now) < low_mark(workload, supplier))
            return true;
    }
    return false;
}

static bool is_needed(const struct workload *workload, const struct supplier *supplier,
                      unsigned low, double now)
{
    if (supplier->why || supplier->asking_since != 0)
        return false;
    if (supplier->background)
        return !supplier->supplies[CPU].why;
    for (int r = 0; r < workload->resource_count; r++)
        if (low >> r & 1 && !supplier->supplies[r].why &&
            need_of(workload, supplier, r, now) < middle_mark(workload, supplier) &&
            fetch_is_first(workload, supplier, r, now))
            return true;
    return false;
}

struct order fetch_piggyback(const struct workload *workload, const struct supplier *supplier,
                             enum purpose purpose, double now)
{
    struct order order = { 0 };
    bool may_ask = !supplier->why || supplier->why == FETCH_UPLOAD_FIRST;
    bool insists = purpose == PURPOSE_USER && workload->fetch_on_update;
    for (int r = 0; r < workload->resource_count; r++) {
        enum fetch_reason why = supplier->supplies[r].why;
        struct ask *ask = &order.asks[r];
        ask->delay = workload->forecast.busy[r];
        if (!may_ask)
            continue;
        if (purpose == PURPOSE_FIRST_CONTACT && !supplier->background &&
            (!why || why >= FETCH_BUFFER_FULL))
            *ask = ask_first(workload, supplier, r);
        else if (why && (why < FETCH_LITTLE_ROOM || purpose == PURPOSE_FETCH))
            continue;
        else if (supplier->background)
            ask->seconds = r == CPU;
        else if (insists || fetch_is_first(workload, supplier, r, now))
            *ask = ask_size(workload, supplier, r);
    }
    return order;
}

struct supplier *fetch_choose(const struct workload *workload, double now, struct order *order)
{
    unsigned low = 0;
    for (int r = 0; r < workload->resource_count; r++)
        low |= (unsigned)is_low(workload, r, now) << r;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->by_priority[i];
        if (is_needed(workload, supplier, low, now)) {
            *order = fetch_piggyback(workload, supplier, PURPOSE_FETCH, now);
            return supplier;
        }
    }
    return NULL;
}

double fetch_expected(const struct workload *workload, const struct supplier *supplier, double now)
{
    double soonest = INFINITY;
    for (int r = 0; r < workload->resource_count; r++) {
        double need = need_of(workload, supplier, r, now);
        if (supplier_is_source(supplier, r) && !supplier->supplies[r].why &&
            !is_outranked(workload, supplier, r, now))
            soonest = lesser(soonest, now + need - low_mark(workload, supplier));
    }
    return greater(soonest, supplier->contact_after);
}

static double sooner(double soonest, double time, double now)
{
    return time > now && time < soonest ? time : soonest;
}

double fetch_review_time(const struct workload *workload, double now)
{
    double soonest = INFINITY;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        const double marks[] = { low_mark(workload, supplier), IDLE_LEAD };
        soonest = sooner(soonest, supplier->contact_after, now);
        soonest = sooner(soonest, supplier->failing_until, now);
        soonest = sooner(soonest, supplier->asking_since + ANSWER_PATIENCE, now);
        if (supplier->why == FETCH_UPLOAD_FIRST)
            soonest = sooner(soonest, supplier->uploads.since + UPLOAD_PATIENCE, now);
        for (int r = 0; r < workload->resource_count; r++) {
            const struct supply *supply = &supplier->supplies[r];
            soonest = sooner(soonest, supply->backoff_until, now);
            for (size_t m = 0; m < COUNT(marks); m++) {
                double until_mark = supply->outlook.saturated - marks[m];
                if (until_mark >= 0)
                    soonest = sooner(
                        soonest, workload->forecast.at + greater(until_mark + 1, REVIEW_SHORTEST),
                        now);
            }
        }
    }
    return soonest;
}

void fetch_note_request(struct supplier *supplier, const struct order *order, double now)
{
    supplier->asking_since = order ? now : 0;
    supplier->asking = order ? order_resources(order) : 0;
    for (int r = 0; order && r < RESOURCES_MAX; r++)
        supplier->supplies[r].steered = order->asks[r].steers;
    supplier->uploads.fetched |= supplier->asking && supplier->uploads.active;
}

void fetch_note_reply(struct supplier *supplier, enum purpose purpose, unsigned asked,
                      unsigned supplied, struct rng *rng, double now)
{
    bool counts =
        purpose == PURPOSE_FETCH || purpose == PURPOSE_REPORT || purpose == PURPOSE_TRICKLE;
    for (int r = 0; r < RESOURCES_MAX; r++) {
        struct supply *supply = &supplier->supplies[r];
        if (supplied >> r & 1)
            backoff_resource_clear(supply);
        else if (asked >> r & 1 && counts && supply->backoff_until <= now)
            backoff_resource(rng, supply, now);
    }
}
