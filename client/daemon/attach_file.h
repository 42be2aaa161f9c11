/* Keeps the client attached to the projects and the account manager that --attach_file lists. */
#pragma once

#include "client/config/config.h"

/* Starts zeroed, but for the path, which may be NULL. */
struct attach_file {
    const char *path;
    struct secret applied;
    struct error fault; /* the last one that was reported */
};

/* Before the start: whether the file can be used. */
bool attach_file_check(const char *path, struct error *);
/* Acts on the file if it has changed. While it cannot be used, the accounts stay as they are. */
void attach_file_review(struct attach_file *, struct config *, struct client *);
void attach_file_free(struct attach_file *);
