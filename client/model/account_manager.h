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
    bool send_tasks_all, send_tasks_active;
};

/* An <account> of its reply. The members are named as on the wire. */
struct managed_account {
    char *url, *url_signature, *authenticator;
    bool detach, update, abort_not_started, dont_request_more_work, detach_when_done;
    bool suspend, has_suspend;
    double resource_share; /* negative restores the project's own */
    struct strings no_rsc;
    /* From a dynamic manager: the user's estimated credit, and the totals to go on from. */
    double user_avg_ec, user_total_ec, cpu_ec, cpu_time, gpu_ec, gpu_time;
    int njobs_success, njobs_error;
};

struct manager_reply {
    struct manager_login login; /* begins as a copy of the one that was sent */
    char *signing_key, *host_venue;
    char *global_preferences; /* raw */
    char *prefs_source;       /* this and the next are what those say of themselves */
    double prefs_time;
    double repeat_sec;
    struct strings messages;
    struct strings problems; /* with elements that had to be left out */
    struct managed_account *accounts;
    size_t account_count;
};

extern const struct field manager_url_fields[], manager_login_fields[];
extern const struct field managed_account_fields[], manager_reply_fields[];

bool manager_login_is_usable(const struct manager_login *);
void manager_login_copy(struct manager_login *to, const struct manager_login *from);
void manager_login_free(struct manager_login *);
void manager_reply_free(struct manager_reply *); /* and the reply itself */
