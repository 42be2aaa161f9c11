/* A long-lived child, "gleaner FLAG WORD", that holds a library which the daemon must not load,
 * and prints what it learns. */
#pragma once

#include "lib/base.h"

/* The running program, even after an upgrade has replaced its file. */
#define OWN_PROGRAM "/proc/self/exe"

/* Zeroed, it is not running. */
struct helper {
    int pid;
    int fd; /* its output, which does not block */
};

bool helper_start(struct helper *, const char *flag, const char *word);
void helper_stop(struct helper *);
/* In the child: waits, and is false if the daemon has gone. */
bool helper_rest(double seconds);
