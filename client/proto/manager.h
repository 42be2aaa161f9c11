/* The account manager's RPC, and the two files that hold the login. */
#pragma once

#include "client/core/managed.h"
#include "lib/xml_read.h"

#define MANAGER_URL_FILE "acct_mgr_url.xml"
#define MANAGER_LOGIN_FILE "acct_mgr_login.xml"

/* The members are named as in the files. */
struct manager_login {
    char *name, *url, *signing_key, *cookie_failure_url;
    bool send_gui_rpc_info, cookie_required;

    char *authenticator, *login, *password_hash, *previous_host_cpid, *user_name, *team_name;
    char *opaque, *user_keywords, *rss_feeds; /* raw */
    double next_rpc_time;
    bool no_project_notices, dynamic;
};

extern const struct field manager_url_fields[], manager_login_fields[];
extern const struct xml_dialect manager_url_dialect, manager_login_dialect;

bool manager_login_is_usable(const struct manager_login *);
void manager_url_file_write(const struct manager_login *, struct buf *);
void manager_login_file_write(const struct manager_login *, struct buf *);
void manager_login_copy(struct manager_login *to, const struct manager_login *from);
void manager_login_free(struct manager_login *);

/* How the manager can reach the daemon. It is told only if `send_gui_rpc_info` is set. */
struct control_address {
    int port;
    const char *password;
};

void manager_request_write(const struct client *, const struct manager_login *,
                           struct control_address, struct buf *);

struct manager_reply {
    struct manager_login login; /* begins as a copy of the one that was sent */
    char *signing_key, *host_venue;
    char *global_preferences; /* raw */
    double repeat_sec;
    struct strings messages;
    struct managed_account *accounts;
    size_t account_count;
};

/* Fails with the manager's own number and text if it sent an error. Free the reply either way. */
bool manager_reply_read(const struct buf *text, struct manager_reply *, struct error *);
void manager_reply_free(struct manager_reply *);
