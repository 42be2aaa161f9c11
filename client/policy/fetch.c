#include "client/policy/fetch.h"

#include <math.h>

#include "client/policy/backoff.h"
#include "client/policy/forecast.h"
#include "client/policy/priority.h"

#define BACKUP_LEAD 180.0    /* a backup project is asked this long before an instance idles */
#define IDLE_PATIENCE 10.0   /* an idle instance waits this long for a slow project's answer */
#define REVIEW_SHORTEST 60.0 /* between forecasts made only because time has passed */

enum { JOBS_MOST = 1000, JOBS_PER_INSTANCE_MOST = 250 };

const char *fetch_reason_text(enum fetch_reason reason)
{
    static const char *const texts[FETCH_REASONS] = {
        [FETCH_ALLOWED] = N_("may be asked"),
        [FETCH_BACKGROUND_BUSY] = N_("it gets one task at a time, and has one"),
        [FETCH_RESETTING] = N_("it is being reset or detached"),
        [FETCH_SUSPENDED] = N_("the project is suspended"),
        [FETCH_MASTER_PENDING] = N_("its scheduler's address is not known yet"),
        [FETCH_NO_NEW_WORK] = N_("it is set to no new tasks"),
        [FETCH_DOWNLOAD_STALLED] = N_("a download is stalled"),
        [FETCH_JOB_SUSPENDED] = N_("one of its tasks is suspended"),
        [FETCH_TOO_MANY_UPLOADS] = N_("too many of its results wait to be uploaded"),
        [FETCH_TOO_MANY_JOBS] = N_("too many of its tasks are queued"),
        [FETCH_JOBS_FAILING] = N_("its tasks keep failing"),
        [FETCH_UNANSWERED] = N_("its scheduler has not answered yet"),
        [FETCH_CONTACT_BACKOFF] = N_("it may not be contacted yet"),
        [FETCH_NO_DEVICE] = N_("the host has no such device"),
        [FETCH_RESOURCE_SUSPENDED] = N_("computing is suspended"),
        [FETCH_PREFERENCES] = N_("the project's preferences rule it out"),
        [FETCH_NO_APPS] = N_("the project has no app for it"),
        [FETCH_JOB_DEFERRED] = N_("a task is postponed"),
        [FETCH_BACKUP_NOT_NEEDED] = N_("it is a backup project, and there is other work"),
        [FETCH_RESOURCE_BACKOFF] = N_("the last request brought no task"),
    };
    return texts[reason];
}

unsigned order_resources(const struct order *order)
{
    unsigned asked = 0;
    for (int r = 0; r < RESOURCES_MAX; r++)
        asked |= (unsigned)(order->asks[r].seconds > 0) << r;
    return asked;
}

static enum fetch_reason project_reason(const struct workload *workload,
                                        const struct supplier *supplier, double now)
{
    size_t instances = 0;
    for (int r = 0; r < workload->resource_count; r++)
        instances += (size_t)workload->resources[r].count;
    if (supplier->background && supplier->jobs)
        return FETCH_BACKGROUND_BUSY;
    if (supplier->resetting)
        return FETCH_RESETTING;
    if (supplier->suspended)
        return FETCH_SUSPENDED;
    if (supplier->master_pending)
        return FETCH_MASTER_PENDING;
    if (supplier->no_new_work)
        return FETCH_NO_NEW_WORK;
    if (supplier->stalled_downloads)
        return FETCH_DOWNLOAD_STALLED;
    if (supplier->suspended_jobs)
        return FETCH_JOB_SUSPENDED;
    if (supplier->uploading > 2 * instances)
        return FETCH_TOO_MANY_UPLOADS;
    if (supplier->jobs > JOBS_MOST && supplier->jobs > JOBS_PER_INSTANCE_MOST * instances)
        return FETCH_TOO_MANY_JOBS;
    if (supplier->failing_until > now)
        return FETCH_JOBS_FAILING;
    if (supplier->asking_since && now >= supplier->asking_since + IDLE_PATIENCE)
        return FETCH_UNANSWERED;
    return supplier->contact_after > now ? FETCH_CONTACT_BACKOFF : FETCH_ALLOWED;
}

static enum fetch_reason resource_reason(const struct workload *workload,
                                         const struct supplier *supplier, int resource, double now)
{
    const struct supply *supply = &supplier->supplies[resource];
    if (!workload->resources[resource].count)
        return FETCH_NO_DEVICE;
    if (workload->resources[resource].suspended)
        return FETCH_RESOURCE_SUSPENDED;
    if (supply->barred_by_preferences)
        return FETCH_PREFERENCES;
    if (supply->no_apps)
        return FETCH_NO_APPS;
    if (supply->deferred)
        return FETCH_JOB_DEFERRED;
    if (share_of(workload, supplier) <= 0 && !supplier->background &&
        forecast_saturated(workload, resource, now) > BACKUP_LEAD)
        return FETCH_BACKUP_NOT_NEEDED;
    return supply->backoff_until > now ? FETCH_RESOURCE_BACKOFF : FETCH_ALLOWED;
}

static bool is_contactable(const struct supplier *supplier)
{
    return !supplier->suspended && !supplier->no_new_work && !supplier->background;
}

/* Stable, so that equal priorities keep the alphabetical order. */
static void insert_by_priority(struct supplier **sorted, size_t count, struct supplier *supplier)
{
    for (; count && sorted[count - 1]->fetch_priority < supplier->fetch_priority; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = supplier;
}

void fetch_survey(struct workload *workload, double now)
{
    double credit = 0, shares = 0, buffer = workload->buffer_max * weight_of_host(workload);
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (is_contactable(workload->suppliers[i])) {
            credit += workload->suppliers[i]->rec;
            shares += share_of(workload, workload->suppliers[i]);
        }
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->fetch_priority =
            priority_of(credit > 0 ? supplier->rec / credit : 0,
                        shares > 0 ? share_of(workload, supplier) / shares : 0) -
            supplier->queued_fpops / buffer;
        supplier->why = project_reason(workload, supplier, now);
        for (int r = 0; r < workload->resource_count; r++)
            supplier->supplies[r].why = resource_reason(workload, supplier, r, now);
        insert_by_priority(workload->by_priority, i, supplier);
    }
}

static bool may_fetch(const struct supplier *supplier, int resource)
{
    return !supplier->why && !supplier->supplies[resource].why && !supplier->background;
}

static bool is_outranked(const struct workload *workload, const struct supplier *supplier,
                         int resource)
{
    for (size_t i = 0; workload->by_priority[i] != supplier; i++)
        if (may_fetch(workload->by_priority[i], resource))
            return true;
    return false;
}

/* Whether another request already covers the resource's shortfall. */
static bool is_on_order(const struct workload *workload, int resource, double now)
{
    bool starved = forecast_saturated(workload, resource, now) <= 0;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        if (supplier->asking >> resource & 1 && !(starved && supplier->why == FETCH_UNANSWERED))
            return true;
    }
    return false;
}

static bool is_short(const struct workload *workload, int resource, double mark, double now)
{
    return forecast_saturated(workload, resource, now) < mark &&
           !is_on_order(workload, resource, now);
}

/* The project's part of the shares of those that could supply a resource. */
static double share_part(const struct workload *workload, const struct supplier *supplier,
                         int resource)
{
    double others = 0, own = share_of(workload, supplier);
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *other = workload->suppliers[i];
        if (other != supplier && !other->supplies[resource].why &&
            (!other->why || other->why == FETCH_MASTER_PENDING))
            others += share_of(workload, other);
    }
    return own + others > 0 ? own / (own + others) : 1;
}

static struct ask size_ask(const struct workload *workload, const struct supplier *supplier,
                           int resource)
{
    const struct outlook *outlook = &workload->forecast.resources[resource];
    if (share_of(workload, supplier) <= 0)
        return (struct ask){ .seconds = 1, .instances = fmax(outlook->idle, 1) };
    double due = workload->resources[resource].count * share_part(workload, supplier, resource);
    /* With estimates this far off, a request for a length of time could bring any amount. */
    bool blind = supplier->correction < 0.02 || supplier->correction > 80;
    return (struct ask){ .seconds = blind ? 1 : fmax(outlook->shortfall, 1),
                         .instances =
                             fmax(outlook->idle, due - supplier->supplies[resource].queued) };
}

static struct order empty_order(const struct workload *workload)
{
    struct order order = { 0 };
    for (int r = 0; r < workload->resource_count; r++)
        order.asks[r].delay = workload->forecast.resources[r].busy;
    return order;
}

static void add_ask(struct order *order, int resource, struct ask ask)
{
    ask.delay = order->asks[resource].delay;
    order->asks[resource] = ask;
}

static bool is_needed(const struct workload *workload, const struct supplier *supplier, double now)
{
    if (supplier->background)
        return !supplier->why && !supplier->supplies[CPU].why;
    for (int r = 0; r < workload->resource_count; r++)
        if (may_fetch(supplier, r) && is_short(workload, r, workload->buffer_min, now) &&
            !is_outranked(workload, supplier, r))
            return true;
    return false;
}

struct order fetch_piggyback(const struct workload *workload, const struct supplier *supplier,
                             enum purpose purpose, double now)
{
    struct order order = empty_order(workload);
    for (int r = 0; r < workload->resource_count && !supplier->why; r++) {
        enum fetch_reason why = supplier->supplies[r].why;
        double idle = workload->forecast.resources[r].idle;
        if (why && (why != FETCH_RESOURCE_BACKOFF || purpose == PURPOSE_FETCH))
            continue;
        if (supplier->background) {
            add_ask(&order, r, (struct ask){ .seconds = r == CPU });
        } else if (purpose == PURPOSE_FIRST_CONTACT) {
            /* Nothing is known of its jobs yet: take only enough to start on. */
            add_ask(&order, r,
                    (struct ask){ 1, ceil(idle * share_part(workload, supplier, r)), 0 });
        } else if (is_short(workload, r, workload->buffer_max, now) &&
                   !is_outranked(workload, supplier, r)) {
            add_ask(&order, r, size_ask(workload, supplier, r));
        }
    }
    return order;
}

struct supplier *fetch_choose(const struct workload *workload, double now, struct order *order)
{
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->by_priority[i];
        if (!supplier->asking_since && is_needed(workload, supplier, now)) {
            *order = fetch_piggyback(workload, supplier, PURPOSE_FETCH, now);
            return supplier;
        }
    }
    return NULL;
}

static double sooner(double soonest, double time, double now)
{
    return time > now && time < soonest ? time : soonest;
}

double fetch_review_time(const struct workload *workload, double now)
{
    const struct forecast *forecast = &workload->forecast;
    const double marks[] = { workload->buffer_min, BACKUP_LEAD };
    double soonest = INFINITY;
    for (int r = 0; r < workload->resource_count; r++)
        for (size_t i = 0; i < COUNT(marks); i++) {
            double until_mark = forecast->resources[r].saturated - marks[i];
            if (until_mark >= 0)
                soonest =
                    sooner(soonest, forecast->at + fmax(until_mark + 1, REVIEW_SHORTEST), now);
        }
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *supplier = workload->suppliers[i];
        soonest = sooner(soonest, supplier->contact_after, now);
        soonest = sooner(soonest, supplier->failing_until, now);
        soonest = sooner(soonest, supplier->asking_since + IDLE_PATIENCE, now);
        for (int r = 0; r < workload->resource_count; r++)
            soonest = sooner(soonest, supplier->supplies[r].backoff_until, now);
    }
    return soonest;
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
