/* Windows trims a process's memory by itself. */
#include <math.h>

#include "client/host/private.h"

double settle_review(struct settling *settling)
{
    (void)settling;
    return INFINITY;
}
