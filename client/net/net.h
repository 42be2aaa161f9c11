/* The daemon's net port. */
#pragma once

#include "client/core/client.h"
#include "client/net/http.h"

struct scribe;

struct net {
    uv_loop_t *loop;
    struct client *client;
    struct http *http;
    struct scribe *scribe;
    double traffic_saved;
    bool traffic_unsaved;
    struct strings distrusted; /* the file servers that the user has been told of */
};

/* Sets client->ports.net. */
struct net *net_open(uv_loop_t *, struct client *, struct scribe *);
void net_configure(struct net *); /* after the settings have changed */
void net_close(struct net *);

/* For a transfer that is moving: the bytes of the file that are across, and of those the ones
 * that this attempt moved. */
struct net_progress {
    double done, moved;
};
struct net_progress net_progress(const struct transfer *);

/* The port's operations. Each keeps its struct http_call in the subject's `call`. */
void net_read_master(void *self, struct project *);
void net_call_scheduler(void *self, struct project *);
void net_download(struct net *, struct transfer *);
void net_upload(struct net *, struct transfer *);
