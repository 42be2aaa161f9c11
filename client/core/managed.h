/* What an account manager may do to the projects. */
#pragma once

#include "client/core/client.h"

/* An <account> of its reply. The members are named as on the wire. */
struct managed_account {
    char *url, *url_signature, *authenticator;
    bool detach, update, abort_not_started, dont_request_more_work, detach_when_done;
    bool suspend, has_suspend;
    double resource_share; /* negative restores the project's own */
    struct strings no_rsc;
};

/* A project is attached only if its URL is signed with `key`. */
void command_manage(struct client *, const struct managed_account *, const char *key);
/* The projects stay, as the user's own. */
void command_unmanage(struct client *);
