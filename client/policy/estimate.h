/* How long a job will take. */
#pragma once

#include "client/policy/workload.h"

/* The whole run time, from the job's size and the version's speed alone (R8). */
double estimate_static(const struct job *);
/* What experience says that the static estimates of a lane must be multiplied by. */
double estimate_correction(const struct lane *);
/* Of the cards that it runs on, against the best; 1 for a CPU job or one that has not run. */
double estimate_speed(const struct job *);
/* The run time left; always above zero. */
double estimate_remaining(const struct job *, double now);
/* The app's own figure or, if it gives none, one that agrees with the time left. */
double estimate_fraction(const struct job *, double now);
/* The time left if the job turns out slow, or quick, by the spread of its lane's run times. */
double estimate_cautious(const struct job *, double now);
double estimate_hopeful(const struct job *, double now);
/* The factor by which an unstarted job's cautious estimate is the longer. */
double estimate_caution(const struct lane *);
/* The run time of the lane's next new job. */
double estimate_typical(const struct lane *);
/* The duration_correction_factor for a request. Not every server applies one, so it is never above
 * 1, and the seconds asked for are scaled here. */
double estimate_correction_sent(const struct supplier *);

/* Learns from a job that has arrived what its app version needs. */
void estimate_note_arrival(const struct job *, double received);
/* Learns from a job that ran to a good end, for its lane and, if asked, for its project. */
void estimate_correct(const struct job *, bool for_project);
