/* The demo project's web server, and the pages that it serves. */
#pragma once

#include "demo/project/project.h"

enum { OUTPUT_LIMIT = 4096 };

struct request {
    struct project *project;
    struct MHD_Connection *connection;
    struct buf body;
    bool too_big;
};

bool server_start(struct project *, int port, struct error *);
void server_stop(struct project *);
/* A value from the URL's query, or "". */
const char *request_value(const struct request *, const char *name);

void page_master(const struct request *, struct buf *out);
void page_config(const struct request *, struct buf *out);
void page_create_account(const struct request *, struct buf *out);
void page_lookup_account(const struct request *, struct buf *out);
void page_scheduler(const struct request *, struct buf *out);
void page_upload(const struct request *, struct buf *out);

const struct account *account_add(struct project *, const char *email, const char *password_hash,
                                  const char *name);
