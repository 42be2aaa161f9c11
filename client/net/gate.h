/* Decides when a call may start, so that a burst of small calls shares a few connections and does
 * not pay for a TLS handshake each. A server first gets one call at a time. Once calls have queued
 * for a tenth of a second in all, it gets two. After that, the number doubles whenever a single
 * call has waited that long. */
#pragma once

#include "lib/util/util.h"

/* The calls to one server. */
struct gate;

/* Counts a call in, and returns the gate of its URL. `gates` starts zeroed. */
struct gate *gate_join(struct index *gates, const char *url);
/* Counts it out, and frees the gate with its last call. */
void gate_leave(struct index *gates, struct gate *, bool was_admitted);
/* Admits a call that has waited since `since` and returns 0, or returns the seconds to wait. */
double gate_admit(struct gate *, double since, double now);
