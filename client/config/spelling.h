/* Finds the known name that a mistyped one is nearest to. */
#pragma once

#include "lib/util/util.h"

/* Starts zeroed, but for `typed`. */
struct spelling {
    const char *typed;
    const char *nearest;
    size_t distance; /* in letters added, dropped, changed or swapped */
};

void spelling_consider(struct spelling *, const char *known);
/* Whether the nearest name is so near that it was surely meant. */
bool spelling_is_slip(const struct spelling *);
