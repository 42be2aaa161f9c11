/* How long a job will take. */
#pragma once

#include "client/policy/workload.h"

/* The whole run time, from the job's size and the version's speed alone (R8). */
double estimate_static(const struct job *);
/* What experience says that the static estimates of a lane must be multiplied by. */
double estimate_correction(const struct lane *);
/* The run time left; always above zero. */
double estimate_remaining(const struct job *, double now);
/* The app's own figure or, if it gives none, one that agrees with the time left. */
double estimate_fraction(const struct job *, double now);
/* Learns from a job that has arrived what its app version needs. */
void estimate_note_arrival(const struct job *);
/* Learns from a job that ran to a good end. */
void estimate_correct(const struct job *);
