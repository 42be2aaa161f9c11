/* The scheduler RPC, and the master page that says where schedulers are. */
#pragma once

#include "client/core/client.h"

enum { SCHEDULER_REPLY_LIMIT = 256 << 20, SERVER_REPLY_LIMIT = 16 << 20 };

/* Finds the schedulers that a master page names. None is an error. */
bool master_page_read(const char *page, struct strings *schedulers, struct error *);

/* Writes the request that project->contact describes. */
void scheduler_request_write(const struct client *, const struct project *, struct buf *);

/* Reads a reply as it arrives. After reply_reader_new it does not touch the project, so it can be
 * fed on another thread. */
struct reply_reader;

struct reply_reader *reply_reader_new(const struct project *);
bool reply_reader_feed(struct reply_reader *, const char *data, size_t size, struct error *);
/* The caller frees the reply. NULL if it is broken or cut short. */
struct reply *reply_reader_finish(struct reply_reader *, struct error *);
void reply_reader_free(struct reply_reader *);
