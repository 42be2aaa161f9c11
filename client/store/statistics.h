/* Each project's credit, a record a day, in BOINC's statistics_PROJECT.xml files. */
#pragma once

#include "client/core/client.h"

/* Starts zeroed, but for the scribe. */
struct statistics {
    struct scribe *scribe;
    struct index ledgers; /* by URL */
};

/* Notes what schedulers have said since the last call, and removes detached projects' files. */
void statistics_review(struct statistics *, const struct client *);
/* Writes a <project_statistics>, if the project has any. */
void statistics_write(const struct statistics *, const struct project *, struct buf *);
void statistics_free(struct statistics *);
