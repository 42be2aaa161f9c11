/* The login to an account manager, and the manager's reply. */
#pragma once

#include "lib/util/util.h"

/* The members are named as in the files. */
struct manager_login {
    char *name, *url, *signing_key, *cookie_failure_url;
    bool send_gui_rpc_info, cookie_required;

    char *authenticator, *login, *password_hash, *previous_host_cpid, *user_name, *team_name;
    char *opaque, *user_keywords, *rss_feeds; /* raw */
    double next_rpc_time;
    bool no_project_notices, dynamic;
};

/* An <account> of its reply. The members are named as on the wire. */
struct managed_account {
    char *url, *url_signature, *authenticator;
    bool detach, update, abort_not_started, dont_request_more_work, detach_when_done;
    bool suspend, has_suspend;
    double resource_share; /* negative restores the project's own */
    struct strings no_rsc;
};

struct manager_reply {
    struct manager_login login; /* begins as a copy of the one that was sent */
    char *signing_key, *host_venue;
    char *global_preferences; /* raw */
    double repeat_sec;
    struct strings messages;
    struct managed_account *accounts;
    size_t account_count;
};

extern const struct field manager_url_fields[], manager_login_fields[];
extern const struct field managed_account_fields[], manager_reply_fields[];

bool manager_login_is_usable(const struct manager_login *);
void manager_login_copy(struct manager_login *to, const struct manager_login *from);
void manager_login_free(struct manager_login *);
void manager_reply_free(struct manager_reply *); /* and the reply itself */
