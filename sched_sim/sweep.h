/* --sweep: runs a scenario for each value of one setting, over several seeds. */
#pragma once

#include "sched_sim/flags.h"

/* Appends a table of each figure's mean and standard deviation, or with --json an array. */
bool sweep_run(const struct sim_flags *, struct buf *out, struct error *);
