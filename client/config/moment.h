/* Dates, clocks and time zones, as suppliers and spreadsheets write them. */
#pragma once

#include "lib/base.h"

struct zone {
    enum { ZONE_LOCAL, ZONE_FIXED, ZONE_EUROPEAN /* an hour more in summer */ } kind;
    double east; /* of UTC, in seconds */
};

struct moment {
    bool has_date, has_clock;
    double
        wall; /* what the zone's clocks show: seconds since 1970, or with no date since midnight */
    struct zone zone;
};

/* Reads a cell that begins with a date, a clock or both, and gives how many moments it has: none,
 * one, or the two of a range. `month_first` decides a date such as 01/02/2027. */
size_t moments_read(const char *cell, bool month_first, struct moment found[2]);
/* The zone in a heading such as "Start (CET)" or "HourUTC". The local one if it names none. */
struct zone zone_in_heading(const char *);
/* In Unix seconds. Where the clocks show it twice, the one that is nearer to `expected`. */
double moment_instant(const struct moment *, double expected);
