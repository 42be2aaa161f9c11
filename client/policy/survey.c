#include "client/policy/survey.h"

#include <math.h>

#include "client/policy/closing.h"
#include "client/policy/forecast.h"
#include "client/policy/priority.h"
#include "client/policy/room.h"

#define WINDOW_USED 0.8        /* a fuller one would leave its jobs always at the edge of urgency */
#define FAR_AHEAD (-1.5)       /* the priority at half as much again as a project's share */
#define PROBE_PERIOD (7 * DAY) /* after which a project that was too slow is tried again */

enum { JOBS_PER_INSTANCE_MOST = 1000 };

static enum fetch_reason resource_reason(const struct workload *workload,
                                         const struct supplier *supplier, int r, double now)
{
    const struct resource *resource = &workload->resources[r];
    const struct supply *supply = &supplier->supplies[r];
    if (!resource->count)
        return FETCH_NO_DEVICE;
    if (resource->suspended)
        return FETCH_RESOURCE_SUSPENDED;
    if (supply->barred_by_preferences)
        return FETCH_PREFERENCES;
    if (r != CPU && !(all_devices(resource) & ~supply->excluded))
        return FETCH_EXCLUDED;
    if (supply->no_apps)
        return FETCH_NO_APPS;
    if (supply->deferred)
        return FETCH_JOB_DEFERRED;
    enum fetch_reason closing = closing_reason(workload, supplier, r, now);
    if (closing)
        return closing;
    if (!supplier->background) {
        double need = forecast_need(workload, supply, now);
        double buffer = supplier_buffer(workload, supplier);
        if (share_of(workload, supplier) <= 0 && need > IDLE_LEAD)
            return FETCH_BACKUP_NOT_NEEDED;
        if (workload->fetch_minimal_work && need > 0)
            return FETCH_MINIMAL;
        if (need >= buffer)
            return forecast_saturated(workload, r, now) >= buffer ? FETCH_BUFFER_FULL
                                                                  : FETCH_NO_FIT;
        if (room_is_blocked(workload, supplier, r))
            return FETCH_APP_FULL;
    }
    return supply->backoff_until > now ? FETCH_RESOURCE_BACKOFF : FETCH_ALLOWED;
}

/* The seconds until an instance falls idle that the project might be asked for. */
static double first_need(const struct workload *workload, const struct supplier *supplier,
                         double now)
{
    double first = DAY;
    for (int r = 0; r < workload->resource_count; r++)
        if (!supplier->supplies[r].why)
            first = lesser(first, forecast_need(workload, &supplier->supplies[r], now));
    return first;
}

static enum fetch_reason project_reason(const struct workload *workload,
                                        const struct supplier *supplier, size_t instances,
                                        double now)
{
    const struct uploads *uploads = &supplier->uploads;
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
    if (workload->finishing)
        return FETCH_FINISHING;
    if (supplier->stalled_jobs && (supplier->background || supplier->stalled_jobs > 2 * instances ||
                                   first_need(workload, supplier, now) > IDLE_LEAD))
        return FETCH_DOWNLOAD_STALLED;
    if (supplier->suspended_jobs)
        return FETCH_JOB_SUSPENDED;
    if (supplier->uploading > 2 * instances)
        return FETCH_TOO_MANY_UPLOADS;
    if (supplier->jobs > JOBS_PER_INSTANCE_MOST * instances)
        return FETCH_TOO_MANY_JOBS;
    if (supplier->disk_full)
        return FETCH_DISK_FULL;
    if (supplier->failing_until > now)
        return FETCH_JOBS_FAILING;
    if (supplier->asking_since != 0 && now >= supplier->asking_since + ANSWER_PATIENCE)
        return FETCH_UNANSWERED;
    if (supplier->contact_after > now)
        return FETCH_CONTACT_BACKOFF;
    if (uploads->active && now < uploads->since + UPLOAD_PATIENCE &&
        (uploads->fetched || first_need(workload, supplier, now) > 0))
        return FETCH_UPLOAD_FIRST; /* R14, R15 */
    return FETCH_ALLOWED;
}

bool supplier_is_source(const struct supplier *supplier, int resource)
{
    enum fetch_reason why = supplier->why, own = supplier->supplies[resource].why;
    return !supplier->background && supplier->supplies[resource].backoff_interval <= 0 &&
           own != FETCH_TOO_SLOW &&
           (!why || why == FETCH_MASTER_PENDING || why == FETCH_UPLOAD_FIRST ||
            (why == FETCH_CONTACT_BACKOFF && !supplier->contact_failing)) &&
           (!own || (own >= FETCH_MINIMAL && own < FETCH_RESOURCE_BACKOFF));
}

double supply_room(const struct supply *supply)
{
    return lesser(supply->room, WINDOW_USED * supply->due * supply->window - supply->work);
}

/* A server's limit on tasks in progress may cover all resources, so the tasks that wait for one can
 * keep another idle. */
static bool starves_another(const struct workload *workload, const struct supplier *supplier, int r,
                            double now)
{
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        const struct supply *other = &supplier->supplies[lane->resource];
        if (lane->resource != r && other->backoff_interval > 0 &&
            forecast_need(workload, other, now) <= IDLE_LEAD &&
            weight_of_instance(workload, lane->resource) > weight_of_instance(workload, r))
            return supplier->supplies[r].queued > 2 * supplier->supplies[r].due;
    }
    return false;
}

/* These never keep an instance idle, nor a project that is not far ahead from using its share of
 * the instances. */
static enum fetch_reason room_reason(const struct workload *workload,
                                     const struct supplier *supplier, int r, bool alone, double now)
{
    const struct supply *supply = &supplier->supplies[r];
    double room = supply_room(supply);
    if (supply->hopeless && !alone && now < supplier->answered_at + PROBE_PERIOD)
        return FETCH_TOO_SLOW;
    if ((supply->fits_one && supplier->fetch_priority > FAR_AHEAD &&
         supply->queued < greater(floor(supply->due), SLACK)) ||
        forecast_need(workload, supply, now) <= IDLE_LEAD)
        return supply->why;
    if (starves_another(workload, supplier, r, now))
        return FETCH_RATIONED;
    if (room <= 0)
        return FETCH_DEADLINES;
    return room < lesser(supply->work / 2, supply->outlook.shortfall) ? FETCH_LITTLE_ROOM
                                                                      : supply->why;
}

/* Projects that are far ahead would take each bit of room as it comes, and a project that needs
 * more of it for one job would never get in. */
static void keep_room(const struct workload *workload, int r, double now)
{
    bool crowded_out = false;
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->by_priority[i];
        struct supply *supply = &supplier->supplies[r];
        crowded_out |= !supplier->why && supply->why == FETCH_DEADLINES && !supply->fits_one &&
                       supplier->fetch_priority > 1 / FAR_AHEAD;
        if (crowded_out && supplier->fetch_priority < FAR_AHEAD &&
            (!supply->why || supply->why == FETCH_LITTLE_ROOM) &&
            forecast_need(workload, supply, now) > IDLE_LEAD)
            supply->why = FETCH_DEADLINES;
    }
}

/* Divides a resource among its sources, and then holds back those with no room for more. */
static void survey_resource(const struct workload *workload, int r, double now)
{
    double shares = 0;
    bool any_hope = false;
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (supplier_is_source(workload->suppliers[i], r)) {
            shares += share_of(workload, workload->suppliers[i]);
            any_hope |= !workload->suppliers[i]->supplies[r].hopeless;
        }
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        struct supply *supply = &supplier->supplies[r];
        double own = share_of(workload, supplier);
        double all = shares + (supplier_is_source(supplier, r) ? 0 : own);
        supply->due = workload->resources[r].count * (own > 0 ? own / all : 1);
        if (!supplier->background && (!supply->why || supply->why == FETCH_RESOURCE_BACKOFF))
            supply->why = room_reason(workload, supplier, r, !any_hope, now);
    }
    keep_room(workload, r, now);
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
    double credit = 0, shares = 0;
    size_t instances = 0;
    for (int r = 0; r < workload->resource_count; r++)
        instances += (size_t)workload->resources[r].count;
    for (size_t i = 0; i < workload->supplier_count; i++)
        if (is_contactable(workload->suppliers[i])) {
            credit += work_credited(workload, workload->suppliers[i]);
            shares += share_of(workload, workload->suppliers[i]);
        }
    for (size_t i = 0; i < workload->supplier_count; i++) {
        struct supplier *supplier = workload->suppliers[i];
        supplier->fetch_priority =
            priority_of(credit > 0 ? work_credited(workload, supplier) / credit : 0,
                        shares > 0 ? share_of(workload, supplier) / shares : 0);
        for (int r = 0; r < workload->resource_count; r++)
            supplier->supplies[r].why = resource_reason(workload, supplier, r, now);
        supplier->why = project_reason(workload, supplier, instances, now);
        insert_by_priority(workload->by_priority, i, supplier);
    }
    for (int r = 0; r < workload->resource_count; r++)
        survey_resource(workload, r, now);
}
