/* What a scheduler request carries from files: trickle messages, and the logs that a project has
 * asked for. The plan is made on the loop; the rest blocks. */
#pragma once

#include "client/core/model.h"

struct enclosures {
    char *trickle_directory, *job_log; /* NULL if not wanted */
    int job_log_after, time_log_after;
    struct strings sent; /* the paths of the trickles */
};

struct enclosures enclosures_plan(const struct project *);
/* Puts them before the end tag of a whole request. */
void enclosures_add(struct enclosures *, struct buf *request);
/* Deletes the trickles that the server has acknowledged. */
void enclosures_settle(const struct enclosures *);
void enclosures_free(struct enclosures *);
