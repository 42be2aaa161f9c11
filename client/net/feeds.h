/* Polls the news feeds that projects and the account manager name, and makes notices of them. */
#pragma once

#include "client/net/net.h"
#include "client/proto/manager.h"

/* Starts zeroed, but for the net. */
struct feeds {
    struct net *net;
    struct index publishers; /* by the project's or manager's URL */
    int calls;
};

/* After each step of the core. Returns when it is next due. */
double feeds_review(struct feeds *, const struct manager_login *);
void feeds_close(struct feeds *);
