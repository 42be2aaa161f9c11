#include <math.h>

#include "client/model/model.h"

#define MEMORY (10 * DAY)
#define USUAL_LENGTH (8 * HOUR)
#define GUESS_WORTH (2 * DAY) /* a first guess weighs as much as this long a record */
#define UNCOVERED_PART 0.01

void absence_advance(struct absence *absence, double seconds, bool away)
{
    absence->youth = greater(absence->youth - seconds, 0);
    if (away || absence->mean > 0) {
        double weight = -expm1(-seconds / (MEMORY - absence->youth));
        absence->mean += weight * ((away ? absence->age + seconds / 2 : 0) - absence->mean);
        absence->part += weight * (away - absence->part);
    }
    absence->age = away ? absence->age + seconds : 0;
}

void absence_assume(struct absence *absence, double present_part)
{
    if (absence->mean < 0)
        *absence = (struct absence){ .mean = (1 - present_part) * USUAL_LENGTH,
                                     .part = 1 - present_part,
                                     .youth = MEMORY - GUESS_WORTH };
}

/* If outages have exponential lengths with mean L, then L is mean / part, and a stock of S seconds
 * is used up for a fraction part x exp(-S / L) of the time. */
double absence_cover(const struct absence *absence)
{
    return absence->part > UNCOVERED_PART
               ? absence->mean / absence->part * log(absence->part / UNCOVERED_PART)
               : 0;
}
