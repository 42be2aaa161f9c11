/* The hours in which power is cheap or clean enough to compute, and the user's quiet hours. */
#pragma once

#include "lib/base.h"

#define TARIFF_SLOT 300.0 /* a price is looked at this often */

enum { SLOTS_A_DAY = 288, DAYS_PLANNED = 3 };

struct price {
    double start, end;
    double value; /* NAN if it is not known */
};

/* In order of time. */
struct prices {
    struct price *items;
    size_t count;
    bool daily; /* the times are seconds from local midnight, and hold for every day */
};

enum price_data { PRICES_CURRENT, PRICES_STALE, PRICES_MISSING };

/* Of the time ahead: the part that will be off, and the mean wait for an hour that is on. */
struct prospect {
    double off_part, wait;
};

struct tariff {
    bool has_plan;
    double midnight; /* at which it begins */
    bool on[DAYS_PLANNED * SLOTS_A_DAY];
    enum price_data data;
    bool off, quiet;
    double off_until, quiet_until; /* the first is 0 if that is beyond the plan */
    struct prospect tasks, gpus;   /* in the mode auto */
    double quiet_part;             /* of the hours that will be on */
};

struct client;
/* Outside the data, that of the same hour on the nearest day within it. NAN if there is none. */
double client_price(const struct client *, double time);
