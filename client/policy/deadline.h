/* Which jobs must run ahead of their turn to be on time, and which are bound to be late. */
#pragma once

#include "client/policy/workload.h"

/* Part of making a forecast: fills each lane's urgent list and the busy times,
 * and moves the unstarted jobs that are bound to be late to the end of their queues. */
void deadlines_review(struct workload *, double now);

/* Whether `a` is to run before `b` when both are urgent. */
bool deadline_goes_before(const struct job *a, const struct job *b);
