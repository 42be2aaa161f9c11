/* Dates, clocks and time zones, as suppliers and spreadsheets write them. */
#pragma once

#include "lib/util/util.h"

struct zone {
    enum {
        ZONE_LOCAL,
        ZONE_FIXED,
        ZONE_EUROPEAN, /* an hour more in summer */
        ZONE_UNKNOWN   /* named, but its offset is in doubt */
    } kind;
    double east; /* of UTC, in seconds */
};

struct moment {
    bool has_date, has_clock;
    double
        wall; /* what the zone's clocks show: seconds since 1970, or with no date since midnight */
    struct zone zone;
};

/* Skips the date, clock or both that a text begins with, and gives how many moments there are:
 * none, one, or the two of a range. `month_first` decides a date such as 01/02/2027. */
size_t moments_read(const char **text, bool month_first, struct moment found[2]);
/* The zone in a heading such as "Start (CET)" or "HourUTC". The local one if it names none. */
struct zone zone_in_heading(const char *);

enum hour_kind { HOURS_NONE, HOURS_NUMBERED, HOURS_ENDING };
/* Whether a heading is such as "Hour" or "Hour ending", below which a bare number is an hour. */
enum hour_kind hours_in_heading(const char *);
/* Whether a cell begins with "noon" or "midnight"; or with such as "Mon-Fri" or "weekends". */
bool names_clock(const char *);
bool names_weekdays(const char *);

/* The seconds by which the host's clocks are ahead of a zone's. False if that varies in the year.
 */
bool zone_lag(struct zone, double *seconds);
/* In Unix seconds. Where the clocks show it twice, the one that is nearer to `expected`. */
double moment_instant(const struct moment *, double expected);

/* Reads a whole text such as "18:30" or "6 pm" as hours since midnight. */
bool local_clock_read(const char *, double *hours);
