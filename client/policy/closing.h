/* The end of an allotment of time: which jobs can still end, and how much more may be fetched. With
 * no `closing` in the workload, none of this restricts anything. */
#pragma once

#include "client/policy/ask.h"

/* Jobs are to end this long before an allotment of `seconds` does, so that one which runs over
 * still ends, and its outputs can be sent. `last` is what the leaving itself takes. */
double closing_margin(double seconds, double last);

/* Whether the job is of no use here. One that has begun must be far from making it. */
bool closing_rules_out(const struct workload *, const struct job *, double now);

enum fetch_reason closing_reason(const struct workload *, const struct supplier *, int resource,
                                 double now);
/* The seconds from now within which idle time may be filled with the project's jobs. */
double closing_horizon(const struct workload *, const struct supplier *, int resource, double now);
/* Cuts a request down to that, and has the server refuse the jobs that are too long. */
void closing_trim(const struct workload *, const struct supplier *, int resource, struct ask *);
/* By the last survey, when a project may next be asked for work; INFINITY if none will. */
double closing_next_request(const struct workload *, double now);

/* From when results are reported at once. */
double closing_report_time(const struct workload *);
