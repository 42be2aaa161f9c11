/* How much more work each project's deadlines leave room for. All amounts are instance-seconds of
 * wall time. */
#pragma once

#include "client/model/model.h"

/* Part of making a simulation: sets each supply's window and room. */
void room_review(struct workload *);

/* Whether a restricted queue has enough for now. */
bool room_is_stocked(const struct workload *, const struct version_queue *);
/* The server picks the apps. If one app is stocked, this is the
 * estimated_delay at which the server's own deadline check refuses that app and no other; else 0.
 */
double room_steering_delay(const struct workload *, const struct project_sched *, int resource);
/* Whether one app has so much that nothing more may be asked for. */
bool room_is_blocked(const struct workload *, const struct project_sched *, int resource);
