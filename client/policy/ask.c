#include "client/policy/ask.h"

#include <math.h>

#include "client/policy/cards.h"
#include "client/policy/closing.h"
#include "client/policy/deadline.h"
#include "client/policy/estimate.h"
#include "client/policy/forecast.h"
#include "client/policy/priority.h"
#include "client/policy/room.h"
#include "client/policy/survey.h"

enum { LEVEL_STEPS = 40 };

static double idle_for(const struct supply *supply)
{
    return greater(supply->outlook.idle, supply->gap);
}

/* What brings a project up to `level` FLOPs for each unit of its share. */
static double lacking(const struct workload *workload, const struct supplier *supplier,
                      double level)
{
    return greater(level * supplier->share - work_credited(workload, supplier), 0);
}

/* The shortfall is poured over the projects that could fill it, so that those who have had least
 * for their share end level. Returns this project's part. */
static double level_part(const struct workload *workload, const struct supplier *supplier,
                         int resource, double seconds)
{
    double flops = seconds * workload->resources[resource].availability *
                   weight_of_instance(workload, resource);
    if (supplier->share <= 0 || flops <= 0)
        return 1;
    double low = work_credited(workload, supplier) / supplier->share;
    double high = low + flops / supplier->share;
    for (int step = 0; step < LEVEL_STEPS; step++) {
        double level = (low + high) / 2, poured = 0;
        for (size_t i = 0; i < workload->supplier_count; i++) {
            const struct supplier *other = workload->suppliers[i];
            if (other == supplier ||
                (supplier_is_source(other, resource) && !other->supplies[resource].why))
                poured += lacking(workload, other, level);
        }
        *(poured > flops ? &high : &low) = level;
    }
    return lacking(workload, supplier, high) / flops;
}

/* Its level part of the shortfall. Requests have a cost too, so it is no less than its share of the
 * whole buffer, than what lasts the link's usual outage, or than half, unless that is more than its
 * share earns in a half-life. With infinite lookahead it is all. Priority evens that out later. */
static double fair_seconds(const struct workload *workload, const struct supplier *supplier,
                           int resource)
{
    const struct supply *supply = &supplier->supplies[resource];
    double shortfall = supply->outlook.shortfall;
    if (supplier_is_lean(workload, supplier))
        return shortfall;
    double portion = greater(supply->due * supplier_buffer(workload, supplier),
                             lesser(shortfall / 2, supply->due * workload->rec_half_life));
    if (workload->lookahead == LOOKAHEAD_INFINITE)
        portion = shortfall;
    portion = greater(portion, workload->resources[resource].count * CONTACT_WAITS *
                                   deadline_link_wait(workload));
    return lesser(shortfall, greater(portion, shortfall * level_part(workload, supplier, resource,
                                                                     shortfall)));
}

/* The server picks the apps, so a request must be small enough that what it brings of a restricted
 * app still fits that app's buffer. */
static void fit_restricted_apps(const struct workload *workload, const struct supplier *supplier,
                                int resource, struct ask *ask)
{
    double buffer = supplier_buffer(workload, supplier);
    double steering = room_steering_delay(workload, supplier, resource);
    ask->steers = steering > 0;
    ask->delay = greater(ask->delay, steering);
    LIST_EACH (lane, &supplier->lanes, struct lane, link)
        if (lane->resource == resource && lane_is_restricted(workload, lane) &&
            !lane_is_dormant(lane) && !(ask->steers && room_is_stocked(workload, lane))) {
            double instances =
                lane_concurrency(workload, lane) * lane_width(lane) / lane_supplied_part(lane);
            ask->seconds =
                lesser(ask->seconds, instances * (buffer - lane_backlog(workload, lane)));
            ask->instances = lesser(ask->instances, instances);
        }
}

/* What the server counts for each second that its jobs will really take. */
static double server_seconds(const struct workload *workload, const struct supplier *supplier,
                             int resource)
{
    double real = 0, estimated = 0;
    LIST_EACH (lane, &supplier->lanes, struct lane, link)
        if (lane->resource == resource) {
            estimated += lane->supplied;
            real += lane->supplied * estimate_correction(lane) / cards_mean_speed(workload, lane);
        }
    return estimate_correction_sent(supplier) * (1 - workload->resources[resource].untold) *
           (real > 0 ? estimated / real : 1 / supplier->correction);
}

struct ask ask_size(const struct workload *workload, const struct supplier *supplier, int resource)
{
    const struct supply *supply = &supplier->supplies[resource];
    double buffer = supplier_buffer(workload, supplier);
    struct ask ask = {
        .seconds = greater(fair_seconds(workload, supplier, resource),
                           supply->gap * lesser(buffer, workload->buffer_min)),
        .instances =
            greater(idle_for(supply), supplier_is_lean(workload, supplier)
                                          ? supply->opening
                                          : lesser(supply->due - supply->queued, supply->opening)),
        .delay = idle_for(supply) > 0 ? 0 : workload->forecast.busy[resource],
    };
    /* With no room it is asked only so as not to idle; a little more saves a request for each job.
     */
    double least = supply->due * lesser(workload->buffer_min, HOUR);
    ask.seconds = lesser(ask.seconds, greater(supply_room(supply), least));
    /* Until its deadlines are known, a long buffer could be filled with jobs that expire in it. */
    if (isinf(supply->window))
        ask.seconds = lesser(ask.seconds, workload->resources[resource].count * DAY);
    fit_restricted_apps(workload, supplier, resource, &ask);
    closing_trim(workload, supplier, resource, &ask);
    /* With estimates this far off, a request for a length of time could bring any amount. */
    bool blind = supplier->correction < 0.02 || supplier->correction > 80;
    ask.seconds = blind || workload->fetch_minimal_work
                      ? 1
                      : greater(ask.seconds * server_seconds(workload, supplier, resource), 1);
    return ask;
}

struct ask ask_first(const struct workload *workload, const struct supplier *supplier, int resource)
{
    const struct supply *supply = &supplier->supplies[resource];
    return (struct ask){
        .seconds = 1,
        .instances = ceil(idle_for(supply) * supply->due / workload->resources[resource].count),
        .delay = workload->forecast.busy[resource],
    };
}
