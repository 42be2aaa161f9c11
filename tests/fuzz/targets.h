/* A target gives its input to one parser, and what comes out to the code that uses it. The input
 * ends in NUL, and may hold others. A table of targets ends with a zeroed row. */
#pragma once

#include <check.h>

#include "lib/util/util.h"

struct target {
    const char *name; /* also that of its directory in seeds/ */
    void (*run)(const struct buf *input);
};

extern const struct target text_targets[], server_targets[], local_targets[];

/* Unless libxml2 takes the text as it is, with no repair, the input has found a fault. */
void require_well_formed(const struct buf *text);
void put_file(const char *path, const struct buf *content);
