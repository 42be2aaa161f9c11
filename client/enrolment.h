/* Keeps the client attached to what the file of --attach_file names. */
#pragma once

#include "client/config/secret.h"
#include "client/net/manager.h"

/* Starts zeroed, but for the path, which may be NULL. */
struct enrolment {
    const char *path;
    struct secret applied;
    struct error fault; /* that the user has been told of */
};

/* Before the start: whether the file can be used. */
bool enrolment_check(const char *path, struct error *);
/* Acts on the file if it has changed. While it cannot be used, the accounts stay as they are. */
void enrolment_review(struct enrolment *, struct manager *);
void enrolment_free(struct enrolment *);
