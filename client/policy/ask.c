#include "client/policy/ask.h"

#include <math.h>

#include "client/policy/forecast.h"
#include "client/policy/priority.h"
#include "client/policy/survey.h"

/* The project's part of the shares of those that could supply a resource. */
static double share_part(const struct workload *workload, const struct supplier *supplier,
                         int resource)
{
    double others = 0, own = share_of(workload, supplier);
    for (size_t i = 0; i < workload->supplier_count; i++) {
        const struct supplier *other = workload->suppliers[i];
        if (other != supplier && supplier_is_source(other, resource))
            others += share_of(workload, other);
    }
    return own + others > 0 ? own / (own + others) : 1;
}

static double idle_for(const struct supply *supply)
{
    return greater(supply->outlook.idle, supply->gap);
}

/* The server picks the apps, so a request must be small enough that what it brings of a restricted
 * app still fits that app's buffer. */
static void fit_restricted_apps(const struct workload *workload, const struct supplier *supplier,
                                int resource, struct ask *ask)
{
    double buffer = supplier_buffer(workload, supplier);
    LIST_EACH (lane, &supplier->lanes, struct lane, link)
        if (lane->resource == resource && lane_is_restricted(workload, lane)) {
            double instances =
                lane_concurrency(workload, lane) * lane_width(lane) / lane_supplied_part(lane);
            ask->seconds = lesser(ask->seconds, instances * (buffer - lane->drained));
            ask->instances = lesser(ask->instances, instances);
        }
}

struct ask ask_size(const struct workload *workload, const struct supplier *supplier, int resource)
{
    const struct supply *supply = &supplier->supplies[resource];
    double buffer = supplier_buffer(workload, supplier);
    double due = workload->resources[resource].count * share_part(workload, supplier, resource);
    struct ask ask = {
        .seconds =
            greater(supply->outlook.shortfall, supply->gap * lesser(buffer, workload->buffer_min)),
        .instances = greater(idle_for(supply), supplier_is_lean(workload, supplier)
                                                   ? supply->opening
                                                   : lesser(due - supply->queued, supply->opening)),
        .delay = workload->forecast.busy[resource],
    };
    fit_restricted_apps(workload, supplier, resource, &ask);
    /* With estimates this far off, a request for a length of time could bring any amount. */
    bool blind = supplier->correction < 0.02 || supplier->correction > 80;
    ask.seconds = blind || workload->fetch_minimal_work ? 1 : greater(ask.seconds, 1);
    return ask;
}

struct ask ask_first(const struct workload *workload, const struct supplier *supplier, int resource)
{
    double idle = idle_for(&supplier->supplies[resource]);
    return (struct ask){ 1, ceil(idle * share_part(workload, supplier, resource)),
                         workload->forecast.busy[resource] };
}
