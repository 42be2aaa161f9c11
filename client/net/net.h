/* The daemon's use of the network. */
#pragma once

#include "client/config/config.h"
#include "client/net/http.h"

/* net.c: The daemon's net port. */

struct file_writer;

struct net {
    uv_loop_t *loop;
    struct client *client;
    struct http *http;
    struct file_writer *writer;
    double traffic_saved;
    bool traffic_unsaved;
    struct strings distrusted; /* the file servers that the user has been told of */
};

/* Sets client->ports.net. */
struct net *net_open(uv_loop_t *, struct client *, struct file_writer *);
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

/* manager.c: The daemon's manager port: the account manager's RPC and its files. */

/* Starts zeroed. */
struct manager {
    struct project_init project_init;
    bool settings_stale; /* it has written files that they come from */

    struct net *net;
    struct config *config;
    int control_port;
    struct http_call call;
    int unsaved; /* writes of the login that are in flight */
};

/* Sets client->ports.manager. */
void manager_open(struct manager *, struct net *, struct config *, int control_port);
/* Reads project_init.xml and the manager's files. */
void manager_configure(struct manager *);
void manager_close(struct manager *); /* when no call is in flight */

/* feeds.c: Polls the news feeds that projects and the account manager name, and makes notices of
 * them. */

/* Starts zeroed, but for the net. */
struct feeds {
    struct net *net;
    struct index publishers; /* by the project's or manager's URL */
    int calls;
};

/* After each step of the core. Returns when it is next due. */
double feeds_review(struct feeds *, const struct manager_login *);
void feeds_close(struct feeds *);

/* traffic.c: Sees every HTTP call: counts its bytes in daily_xfer_history.xml, logs it, and tells
 * the user of a file server whose certificate is not trusted. */

/* Reads the history. It blocks, so it is for start-up. */
void traffic_load(struct client *);
void traffic_count(void *net, double up, double down);
void traffic_note(void *net, const struct http_call *);
void traffic_save(struct net *);
/* The <daily_xfers> of the file and of GUI RPC. */
void traffic_write(const struct traffic *, struct buf *);
