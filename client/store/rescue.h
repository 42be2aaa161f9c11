/* What is done about a damaged database. Both functions can block. */
#pragma once

#include "lib/util/util.h"

/* False only for damage, and not for a database that is absent or cannot be opened. */
bool database_is_sound(const char *path);

struct rescue {
    char kept_as[300];
    double
        last_run; /* as the rows that were saved say, or 0 if they lack the host or all projects */
};

bool database_set_aside(const char *path, struct rescue *, struct error *);
/* Sets the database aside, and puts one with all the rows that can still be read in its place. */
bool database_rescue(const char *path, struct rescue *, struct error *);
