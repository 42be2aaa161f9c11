/* Durations and dates as people type and read them. */
#pragma once

#include "lib/util/buf.h"
#include "lib/util/error.h"

#define SECONDS_MOST 1e11 /* of any duration or time */

/* Seconds, or numbers with units such as "2h", "1h30m" and "1.5 days". */
bool duration_parse(const char *, double *seconds, struct error *);
/* As Slurm spells a time limit, where a bare number is minutes: "90", "90:30", "12:00:00", "2-12",
 * "2-12:30:00" or "UNLIMITED", which gives 0. Or a duration with units. */
bool wall_time_parse(const char *, double *seconds, struct error *);
/* In its two largest units: "45s", "3m20s", "2h05m", "3d04h". */
void duration_write(struct buf *, double seconds);

/* A local "2027-01-31", perhaps with a time of day, or a duration before `now`. With `day_end`, a
 * date alone means the end of that day. */
bool date_parse(const char *, double now, bool day_end, double *time, struct error *);
/* A local date with a time of day, or Unix seconds. */
bool instant_parse(const char *, double *time, struct error *);
/* In local time, by strftime's format. */
void date_write(struct buf *, const char *format, double time);
