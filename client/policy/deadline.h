/* Deadlines: how much of the time before one can be counted on, which jobs must run ahead of their
 * turn, and which are bound to be late. */
#pragma once

#include "client/model/model.h"

/* The seconds of wall time in which a queue's jobs can be expected to get their usual computing,
 * if they are to be reported within `seconds`. It may be negative. */
double deadline_budget(const struct workload *, const struct version_queue *, double seconds);
enum { CONTACT_WAITS = 6 }; /* this many such waits outlast nearly every absence */

/* The wait to expect before a project can be reached. */
double deadline_contact_wait(const struct workload *, const struct project_sched *);
/* The part of the wait for a link in which the host computes, and so uses up its queue. */
double deadline_link_wait(const struct workload *);

/* Part of making a simulation: fills each queue's urgent list and the busy times, and moves the
 * unstarted jobs that are bound to be late to the end of their queues. */
void deadlines_review(struct workload *, double now);

/* Whether `a` is to run before `b` when both are urgent. */
bool deadline_goes_before(const struct job *a, const struct job *b);
