/* Keeps in touch with the account manager, and has the core do what it says. */
#pragma once

#include "client/config/installer.h"
#include "client/net/net.h"

/* Starts zeroed. Control reads the first group. */
struct manager {
    struct manager_login login;
    struct project_init project_init;
    bool calling;
    bool settings_stale;  /* it has written files that they come from */
    struct error outcome; /* of the last call */

    struct net *net;
    struct config *config;
    int control_port;
    struct http_call call;
    struct manager_login attempt, wish; /* of the call in flight, and of one that is asked for */
    bool ended, disowned;
    int failures, unsaved, idle_calls;
    double idle_since;
};

void manager_open(struct manager *, struct net *, struct config *, int control_port);
/* Reads project_init.xml and the manager's files. */
void manager_configure(struct manager *);
/* These go before and after each step of the core. The second returns when it is next due. */
void manager_take_reply(struct manager *);
double manager_review(struct manager *);
void manager_close(struct manager *);

/* The password is in clear, or "hash:" and its hash. */
bool manager_join(struct manager *, const char *url, const char *name, const char *password,
                  struct error *);
/* Like manager_join, for when nobody is there to see it fail: the login is saved at once, and tried
 * until it works. The URL is canonical. */
void manager_enrol(struct manager *, const char *url, const char *name, const char *password);
bool manager_sync(struct manager *, struct error *);
void manager_leave(struct manager *);
