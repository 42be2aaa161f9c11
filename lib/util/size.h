/* Amounts of data as people type and read them. As in BOINC, a kilobyte is 1024 bytes. */
#pragma once

#include "lib/util/buf.h"
#include "lib/util/error.h"

/* A number with a unit, such as "500MB" or "1.5 GiB". A bare number is refused. */
bool size_parse(const char *, double *bytes, struct error *);
/* The same for a second, such as "200 kB/s" or "8 Mbit/s". The "/s" may be left out. */
bool rate_parse(const char *, double *bytes, struct error *);
/* In the largest unit that suits it: "512 B", "1.5 MB", "20 GB". */
void size_write(struct buf *, double bytes);
