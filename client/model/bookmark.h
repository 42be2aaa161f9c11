/* A place among a project's tasks or files, for a walk that goes on after records have come and
 * gone. It relies on an index being in the order of its records' ids. */
#pragma once

#include "client/model/records.h"

/* A zeroed one marks the first record. */
struct bookmark {
    char *name;
    int64_t id;
};

void bookmark_set(struct bookmark *, const char *name, const struct record *);
void bookmark_clear(struct bookmark *);

/* These give the marked record or, if it has gone, the one that followed it. */
struct task *bookmark_task(const struct bookmark *, const struct project *);
struct file *bookmark_file(const struct bookmark *, const struct project *);
