/* Tracks the outages of something: the host, its network, or a project's server.
 *
 * `mean` is the wait to expect at a moment picked at random, counting 0 for the moments when the
 * thing is there. It grows with both the length and the frequency of outages. A host that is off
 * for 12 hours of each day has a mean of 3 hours: it is off half the time, and then for 6 more
 * hours on average. */
#pragma once

#include "lib/util/util.h"

struct absence {
    double mean; /* negative until it is known */
    double part; /* of the time that the thing is away */
    double
        youth;  /* by how many seconds the averages' memory is short, while they rest on a guess */
    double age; /* how long the present outage has lasted, or 0 */
};

void absence_advance(struct absence *, double seconds, bool away);
/* Gives an unknown mean a first value, from the fraction of the time that the thing is there. */
void absence_assume(struct absence *, double present_part);
/* The seconds of work to keep on hand, so that the outages seldom outlast it. */
double absence_cover(const struct absence *);
