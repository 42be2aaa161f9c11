/* The daemon's use of the network: schedulers, transfers, the account manager and news feeds. */
#pragma once

#include "client/config/config.h"
#include "client/net/http.h"

/* The core's net port. */

struct net {
    uv_loop_t *loop;
    struct client *client;
    struct http *http;
    struct file_writer *writer;
    double traffic_saved; /* when daily_xfer_history.xml was last written */
    bool traffic_unsaved;
    struct strings distrusted;  /* the file servers whose certificates the user was warned of */
    struct list trickle_copies; /* the calls in flight */
};

/* Sets client->ports.net. */
struct net *net_open(uv_loop_t *, struct client *, struct file_writer *);
void net_configure(struct net *); /* after the settings have changed */
void net_close(struct net *);
/* Logs what is wrong with the user's certificates, for --check_config. It blocks. */
void net_check_files(struct config *);

/* The bytes of a running transfer: all that are across, and those that this attempt moved. */
struct net_progress {
    double done, moved;
};
struct net_progress net_progress(const struct transfer *);

/* Adds the environment variables, as NAME=VALUE, that tell other programs of the proxy. */
void proxy_add_variables(const struct proxy *, struct strings *);

/* Writes the <daily_xfers> of daily_xfer_history.xml and of GUI RPC. */
void traffic_write(const struct traffic *, struct buf *);

/* The core's manager port, which calls the account manager and keeps its files. */

/* Starts zeroed, but for write_tasks and its context. */
struct manager {
    struct project_init project_init;
    bool settings_stale; /* it has written files that the settings come from */

    struct net *net;
    struct config *config;
    int control_port;
    /* Writes the tasks as GUI RPC does, for a manager that asks for them. */
    void (*write_tasks)(void *context, bool active_only, struct buf *);
    void *context;
    struct http_call call;
    int unsaved; /* writes of the login that are in flight */
};

/* Sets client->ports.manager. */
void manager_open(struct manager *, struct net *, struct config *, int control_port);
/* Reads project_init.xml and the manager's files. */
void manager_configure(struct manager *);
void manager_close(struct manager *); /* when no call is in flight */

/* The news feeds that projects and the account manager name. Their items become notices. */

/* Starts zeroed, but for the net. */
struct feeds {
    struct net *net;
    struct index publishers; /* by the project's or manager's URL */
    int calls;
};

/* Call it after each step of the core. It returns when it is next due. */
double feeds_review(struct feeds *, const struct manager_login *);
void feeds_close(struct feeds *);
