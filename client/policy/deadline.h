/* Deadlines: how much of the time before one can be counted on, which jobs must run ahead of their
 * turn, and which are bound to be late. */
#pragma once

#include "client/policy/workload.h"

/* The seconds of wall time in which a lane's jobs can be expected to get their usual computing,
 * if they are to be reported within `seconds`. It may be negative. */
double deadline_budget(const struct workload *, const struct lane *, double seconds);
enum { CONTACT_WAITS = 6 }; /* this many such waits outlast nearly every absence */

/* The wait to expect before a project can be reached. */
double deadline_contact_wait(const struct workload *, const struct supplier *);
/* The part of the wait for a link in which the host computes, and so uses up its queue. */
double deadline_link_wait(const struct workload *);

/* Part of making a forecast: fills each lane's urgent list and the busy times, and moves the
 * unstarted jobs that are bound to be late to the end of their queues. */
void deadlines_review(struct workload *, double now);

/* Whether `a` is to run before `b` when both are urgent. */
bool deadline_goes_before(const struct job *a, const struct job *b);
