/* What a scheduler request carries from files: trickle messages, and the logs that a project has
 * asked for. The plan is made on the loop; the rest blocks. */
#pragma once

#include "client/model/model.h"

struct attachments {
    char *trickle_directory, *job_log; /* NULL if not wanted */
    int job_log_after, time_log_after;
    struct strings sent; /* the paths of the trickles */
};

struct attachments attachments_plan(const struct project *);
/* Puts them before the end tag of a whole request. */
void attachments_add(struct attachments *, struct buf *request);
/* Deletes the trickles that the server has acknowledged. */
void attachments_settle(const struct attachments *);
void attachments_free(struct attachments *);
