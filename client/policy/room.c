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

static void review_supply(const struct workload *workload, struct supplier *supplier, int resource)
{
    struct supply *supply = &supplier->supplies[resource];
    size_t known = 0, hopeless = 0;
    supply->window = supply->room = INFINITY;
    supply->fits_one = true;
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
        double delay = length / lane_capacity(workload, lane); /* that one job causes */
        double room = lesser(alone, lane_capacity(workload, lane) * lane_width(lane) *
                                        lesser(window - lane->ahead, lane->spare - delay));
        supply->fits_one &= lane->ahead + length <= lane->latency && delay <= lane->spare;
        double part = lane_supplied_part(lane);
        supply->window = lesser(supply->window, window / part);
        supply->room = lesser(supply->room, room / part / estimate_caution(lane));
    }
    supply->hopeless = known && hopeless == known;
}

void room_review(struct workload *workload)
{
    for (size_t i = 0; i < workload->supplier_count; i++)
        for (int r = 0; r < workload->resource_count; r++)
            review_supply(workload, workload->suppliers[i], r);
}

/* A server sends a job if estimated_delay and its own estimate fit the latency. */
static double server_slack(const struct lane *lane, double part_of_usual)
{
    return lane->latency - part_of_usual * lane->typical / lane->flops;
}

bool room_is_stocked(const struct workload *workload, const struct lane *lane)
{
    return lane_is_restricted(workload, lane) &&
           lane_backlog(workload, lane) > supplier_buffer(workload, lane->supplier) / 2;
}

double room_steering_delay(const struct workload *workload, const struct supplier *supplier,
                           int resource)
{
    double refused = 0, admitted = 0;
    if (supplier->supplies[resource].backoff_interval > 0)
        return 0;
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        if (!is_supplied(workload, lane, resource))
            continue;
        if (room_is_stocked(workload, lane))
            refused = greater(refused, server_slack(lane, SHORT_JOB));
        else
            admitted = greater(admitted, server_slack(lane, 1 / SHORT_JOB));
    }
    return admitted > refused ? refused : 0;
}

bool room_is_blocked(const struct workload *workload, const struct supplier *supplier, int resource)
{
    double buffer = greater(supplier_buffer(workload, supplier), workload->buffer_max);
    LIST_EACH (lane, &supplier->lanes, struct lane, link) {
        double backlog = lane->resource == resource ? lane_backlog(workload, lane) : 0;
        bool unheeded = backlog > 2 * buffer + lane->longest;
        if (backlog > buffer &&
            (unheeded || room_steering_delay(workload, supplier, resource) <= 0))
            return true;
    }
    return false;
}
