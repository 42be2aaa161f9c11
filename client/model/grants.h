/* What the user lets one project's apps have, beyond their confinement. The members are named as in
 * gleaner.xml. */
#pragma once

#include "lib/util/util.h"

struct grants {
    char *url;                                            /* canonical */
    struct strings allow_read, allow_write, allow_device; /* absolute paths */
    bool allow_namespaces;
};

extern const struct field grants_fields[];

/* Adds what `more` grants. */
void grants_add(struct grants *, const struct grants *more);
