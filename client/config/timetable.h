/* From the rows of a sheet of prices to spans of time, in order and apart. */
#pragma once

#include "client/model/model.h"

/* There is at least one row. Its `end` is its other time, or NAN, and so is the `value` of one with
 * no figure. With `has_ranges`, that time is known to be the end. */
bool timetable_arrange(struct prices *, bool has_ranges, struct error *);
