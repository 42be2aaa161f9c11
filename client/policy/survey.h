/* Whether each project may be asked for work, and in which order (R2, R3, R6). */
#pragma once

#include "client/policy/workload.h"

#define UPLOAD_PATIENCE 300.0 /* a request waits this long for an upload */
#define ANSWER_PATIENCE 10.0  /* an idle instance waits this long for a slow project's answer */

/* Works out each project's priority and reasons from the forecast and the run plan. */
void fetch_survey(struct workload *, double now);

/* The most that a project may be asked for: what it can finish on time at its own share. */
double supply_room(const struct supply *);

/* Whether the project counts as a source of work for a resource: it may be asked, or is held back
 * only for the moment or by the work that it has already sent. */
bool supplier_is_source(const struct supplier *, int resource);
