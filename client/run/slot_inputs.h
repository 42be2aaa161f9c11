/* Holds a task's program and inputs on disk against what the store says of them. It can block. */
#pragma once

#include "client/run/slot.h"

/* Whose content is read. Sizes are always compared, and lost permissions are given back. */
enum scrutiny {
    CHECK_CHANGED_PROGRAM, /* for a task that has run, since some apps write to their inputs */
    CHECK_CHANGED,         /* the files that have changed since they were last checked */
    CHECK_ALL,
};

/* Sets `bad` and `checked`. */
bool slot_check_inputs(const struct slot_plan *, enum scrutiny, struct staged *, struct error *);
