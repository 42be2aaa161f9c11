/* How long something tends to be away: the host, its link, or a project's server. The one figure is
 * the mean, over all moments, of how long it has been away by then. It grows with both the length
 * and the frequency of absences, and is the wait to expect from a moment picked at random. */
#pragma once

#include "lib/util/util.h"

struct absence {
    double mean; /* negative until it is known */
    double age;  /* of the present one, or 0 */
};

void absence_advance(struct absence *, double seconds, bool away);
/* Gives an unknown mean a first value, from the part of the time that the thing is there. */
void absence_assume(struct absence *, double present_part);
