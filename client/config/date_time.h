/* Reads dates, times of day and time zones, as power suppliers and spreadsheets write them. */
#pragma once

#include "lib/util/util.h"

struct zone {
    enum {
        ZONE_LOCAL,
        ZONE_FIXED,
        ZONE_EUROPEAN, /* an hour further east during Europe's summer time */
        ZONE_UNKNOWN   /* its name does not settle its offset */
    } kind;
    double east; /* of UTC, in seconds */
};

/* A date, a time of day (a "clock") or both. */
struct moment {
    bool has_date, has_clock;
    double wall; /* as the zone's clocks show it: seconds since 1970, or since midnight */
    struct zone zone;
    enum { CLOCK_24_HOUR, CLOCK_AM_PM, CLOCK_EITHER } form; /* "04:00", "4 pm" or "4:00" */
};

/* If the text begins with one of the words, in any letter case, skips it. `words` is a list such as
 * "am|a.m.". No letter may follow the word, unless it ends in '*'. */
bool word_take(const char **text, const char *words);
/* Skips the time that a text begins with. Returns 1, or 2 for a range, or 0 if there is none.
 * `month_first` decides a date such as 01/02/2027. */
size_t moments_take(const char **text, bool month_first, struct moment found[2]);
/* The zone that a heading such as "Start (CET)" or "HourUTC" names, or else the local one. */
struct zone zone_in_heading(const char *);
/* Gives the seconds by which local time is ahead of a zone. False if that varies over the year. */
bool zone_lag(struct zone, double *seconds);
/* Converts to Unix time. Of an hour that comes twice, it takes the one nearer to `expected`. */
double moment_instant(const struct moment *, double expected);
/* Reads a whole text such as "18:30" or "6 pm" as hours since midnight. */
bool local_clock_read(const char *, double *hours);
