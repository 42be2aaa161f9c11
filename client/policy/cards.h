/* How the cards of one resource differ: in speed, and in the jobs that the user wants on each. */
#pragma once

#include "client/policy/workload.h"

/* The part of one card that a job of the lane takes. */
double card_load(const struct workload *, const struct lane *, int device);
/* Like lane_width, for a job on these devices. */
double cards_width(const struct workload *, const struct lane *, uint64_t devices);
/* Its speed on them, as a part of that which the server assumed. 1 for no devices. */
double cards_speed(const struct workload *, const struct lane *, uint64_t devices);
/* The work that the lane's cards get done, as a part of what as many of the best card would. */
double cards_mean_speed(const struct workload *, const struct lane *);
