/* What a volunteer wants to know of a run: tasks a day, idle time and late tasks, and what the
 * emulator had to assume. Each report opens with it. */
#pragma once

#include "sched_sim/figures.h"

double outlook_a_day(const struct world *, long count);
/* The part of the time in which the resource could have computed, and did not. */
double outlook_idle(const struct world *, int resource);

void outlook_write_text(const struct world *, struct buf *);
void outlook_write_json(const struct world *, struct buf *);
