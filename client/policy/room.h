/* How much more work each project's deadlines leave room for. All amounts are instance-seconds of
 * wall time. */
#pragma once

#include "client/policy/workload.h"

/* Part of making a forecast: sets each supply's window and room. */
void room_review(struct workload *);

/* Whether a restricted lane has enough for now. */
bool room_is_stocked(const struct workload *, const struct lane *);
/* The server picks the apps. If one app is stocked, this is the
 * estimated_delay at which the server's own deadline check refuses that app and no other; else 0.
 */
double room_steering_delay(const struct workload *, const struct supplier *, int resource);
/* Whether one app has so much that nothing more may be asked for. */
bool room_is_blocked(const struct workload *, const struct supplier *, int resource);
