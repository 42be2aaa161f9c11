/* prices.csv, which gives prices or carbon intensity over time. docs/guest.md lists its forms. */
#pragma once

#include "client/config/private.h"

#define PRICES_FILE "prices.csv"

/* Reads UTF-8 text. `column` counts from 1; with 0, a row must have just one number. */
bool prices_parse(const char *text, int column, struct prices *, struct error *);

/* Turns one or more rows into sorted spans that do not overlap. On entry, `end` is a row's second
 * time or NAN, and `value` is NAN if it has no number. `has_ranges` says that second times are
 * known to be ends. */
bool timetable_arrange(struct prices *, bool has_ranges, struct error *);
