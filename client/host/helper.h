/* A long-lived child, "gleaner FLAG WORD", that holds a library which the daemon must not load,
 * and prints what it learns. */
#pragma once

#include "lib/base.h"

/* The running program; on Linux even after an upgrade has replaced its file. */
const char *own_program(void);

/* The helpers that this platform has. The table ends with a zeroed row. */
extern const struct helper_role {
    const char *flag;
    int (*main)(const char *word);
} helper_roles[];

/* Zeroed, it is not running. */
struct helper {
    int pid;
    int fd; /* its output */
};

bool helper_start(struct helper *, const char *flag, const char *word);
/* Takes what it has printed, if anything, without waiting. False once it has ended. */
bool helper_hear(const struct helper *, char *text, size_t room);
void helper_stop(struct helper *);
/* In the child: waits, and is false if the daemon has gone. */
bool helper_rest(double seconds);
