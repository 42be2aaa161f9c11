#include "client/policy/room.h"

#include <math.h>

#include "client/policy/deadline.h"
#include "client/policy/estimate.h"
#include "client/policy/forecast.h"

#define SHORT_JOB 0.75 /* of an app's usual estimate */

/* Whether the project is known to send jobs of this lane. */
static bool is_supplied(const struct workload *workload, const struct lane *lane, int resource)
{
    return lane->resource == resource && !lane->background && lane->latency > 0 &&
           lane_is_usable(workload, lane) && !lane_is_dormant(lane);
}

/* The queued work that is due by a time, taking each lane's deadlines to be spread evenly. */
static double work_due(const struct workload *workload, int resource, double time)
{
    double work = 0;
    EACH_LANE (lane, workload)
        if (lane->resource == resource && lane->work > 0 && time >= lane->first_deadline)
            work += lane->work * (time >= lane->last_deadline
                                      ? 1
                                      : (time - lane->first_deadline) /
                                            (lane->last_deadline - lane->first_deadline));
    return work;
}

/* The work with this lane's latency that makes neither itself nor a later job late. */
static double room_on_resource(const struct workload *workload, const struct lane *lane,
                               double window, double now)
{
    double deadline = now + lane->latency;
    double room = workload->resources[lane->resource].count * window -
                  work_due(workload, lane->resource, deadline);
    EACH_LANE (other, workload)
        if (other->resource == lane->resource && other->work > 0 && other->last_deadline > deadline)
            room = lesser(room, other->spare);
    return room;
}

static void review_supply(const struct workload *workload, struct supplier *supplier, int resource,
                          double now)
{
    struct supply *supply = &supplier->supplies[resource];
    size_t known = 0, hopeless = 0;
    supply->window = supply->room = INFINITY;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (!is_supplied(workload, lane, resource))
            continue;
        double length = estimate_typical(lane) / workload->resources[resource].availability;
        known++;
        if (length > lane->latency) {
            hopeless++;
            continue;
        }
        /* The time within which the last of its new jobs must start. */
        double window =
            deadline_budget(workload, lane, lane->latency) - length * estimate_caution(lane);
        double alone = lane_concurrency(workload, lane) * lane_width(lane) * window - lane->work;
        double room = lesser(alone, room_on_resource(workload, lane, window, now));
        double part = lane_supplied_part(lane);
        supply->window = lesser(supply->window, window / part);
        supply->room = lesser(supply->room, room / part / estimate_caution(lane));
    }
    supply->hopeless = known && hopeless == known;
}

void room_review(struct workload *workload, double now)
{
    EACH_LANE (lane, workload)
        if (lane->work > 0)
            lane->spare = workload->resources[lane->resource].count *
                              deadline_budget(workload, lane, lane->last_deadline - now) -
                          work_due(workload, lane->resource, lane->last_deadline);
    for (size_t i = 0; i < workload->supplier_count; i++)
        for (int r = 0; r < workload->resource_count; r++)
            review_supply(workload, workload->suppliers[i], r, now);
}

/* A server sends a job if estimated_delay and its own estimate fit the latency. */
static double server_slack(const struct lane *lane, double part_of_usual)
{
    return lane->latency - part_of_usual * lane->typical / lane->flops;
}

double room_steering_delay(const struct workload *workload, const struct supplier *supplier,
                           int resource)
{
    double buffer = supplier_buffer(workload, supplier), refused = 0, admitted = 0;
    if (supplier->supplies[resource].backoff_interval > 0)
        return 0;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (!is_supplied(workload, lane, resource))
            continue;
        if (lane->drained > buffer / 2 && lane_is_restricted(workload, lane))
            refused = greater(refused, server_slack(lane, SHORT_JOB));
        else
            admitted = greater(admitted, server_slack(lane, 1 / SHORT_JOB));
    }
    return admitted > refused ? refused : 0;
}

bool room_is_blocked(const struct workload *workload, const struct supplier *supplier, int resource,
                     double need)
{
    double buffer = supplier_buffer(workload, supplier);
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (lane->resource != resource || lane->drained <= buffer)
            continue;
        if (!lane_is_restricted(workload, lane)) {
            if (need > 0)
                return true;
        } else if (lane->drained > 2 * buffer + lane->longest || /* the server pays no heed */
                   room_steering_delay(workload, supplier, resource) <= 0) {
            return true;
        }
    }
    return false;
}
