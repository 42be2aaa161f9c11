/* A staged client with the daemon's readers and writers around it, in an empty directory. It has no
 * socket: an HTTP call waits in a list until a target answers it. */
#pragma once

#include "client/control/server.h"
#include "client/net/net.h"
#include "client/store/store.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/core/stage.h"

struct world {
    struct stage *stage;
    struct client *client;
    struct project *project; /* https://alpha.test/, whose first request is open */
    struct config config;
    struct net net;
    struct manager manager;
    struct feeds feeds;
    struct control *control;
    struct session session;
    struct flags flags;
    struct history history;
    struct statistics statistics;
    struct buf reply; /* to the last control request */
    bool stale;
};

struct world *world_new(void);
void world_free(struct world *);
/* Starts a client that has been read from a file, and gives back the one that the world had. */
void world_replace_client(struct world *, struct client **);

/* Reads the files that people edit. */
void world_configure(struct world *);
void world_step(struct world *);
/* Ends each open HTTP call with this reply. */
void world_answer(struct world *, const struct buf *reply);
/* Serves a control request from a caller that has logged in. The reply must be well formed. */
void world_serve(struct world *, const char *request, size_t size);
/* Likewise for the inside of a request. */
void world_ask(struct world *, const char *operation);
/* Uses what the client holds: shows it to a manager, runs its tasks and reports them. */
void world_live(struct world *);
