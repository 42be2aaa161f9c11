#include <math.h>

#include "client/model/model.h"

#define MEMORY (10 * DAY)
#define USUAL_LENGTH (8 * HOUR)

void absence_advance(struct absence *absence, double seconds, bool away)
{
    if (away || absence->mean > 0)
        absence->mean +=
            -expm1(-seconds / MEMORY) * ((away ? absence->age + seconds / 2 : 0) - absence->mean);
    absence->age = away ? absence->age + seconds : 0;
}

void absence_assume(struct absence *absence, double present_part)
{
    if (absence->mean < 0)
        absence->mean = (1 - present_part) * USUAL_LENGTH;
}
