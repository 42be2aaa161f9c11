/* What the control port's transports (server.c and web.c), its logins and its dispatcher
 * (operations.c) share. */
#pragma once

#include "client/control/operations.h"
#include "lib/rpc/rpc.h"

#define PAGE_PATH "/page/"

enum { LISTENERS_MOST = 8, PENALTIES = 251, TICKETS_MOST = 64, PAGE_LOGINS_MOST = 16 };

/* A caller's address as IPv6, with IPv4 mapped into it. That of a Unix socket is all zeros. */
struct address {
    unsigned char bytes[16];
};

union stream {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
};

/* The headers by which an HTTP request proves that its sender has the password. */
struct signature {
    const char *id, *seqno, *hash; /* Auth-ID, Auth-Seqno and Auth-Hash; NULL if absent */
    bool accepted; /* so that a request that is tried again is not taken for a replay */
    bool by_page;  /* the daemon's own web page sends `token` instead of those three */
    const char *token;
};

/* An HTTP request's line and headers, and the status and type of its answer. */
struct http_request {
    const char *path;
    const char *host, *origin, *bearer; /* NULL if absent */
    bool is_post, is_tls;
    unsigned status;
    const char *type;
};

/* One GUI RPC request on its way to a reply. The transport sets the first group of members. */
struct exchange {
    struct control *control;
    struct address peer;
    struct session *session;     /* over HTTP it is found from the signature */
    struct signature *signature; /* NULL unless the request came over HTTP */
    const char *request;
    size_t size;
    const char *language;            /* from a browser's Accept-Language, or NULL */
    void (*done)(struct exchange *); /* may be called before exchange_start returns */

    struct buf reply;        /* the transport frees it */
    struct listing *listing; /* set while more parts follow `reply`; never over HTTP */
    bool hang_up;
    const char *element;        /* is open in `reply`, around what the handler writes */
    const char *asked_language; /* the call's language, kept for an async_op's reply */
    struct session anonymous;   /* for an HTTP request that has not logged in */
    struct heap_node retry;     /* in control->waiting */
    struct async_op *async_op;
    struct tls *tls;      /* set once the connection is encrypted; the transport frees both */
    struct tls *next_tls; /* from start_tls, for all that follows its reply */
};

/* The web page's TLS files and logins. */
struct page {
    struct buf certificate, key; /* both empty unless TLS is offered */
    struct hex128 code; /* the one-time code in the link that boinccmd --web last printed */
    double code_until;
    struct page_login {
        struct hex128 token; /* empty if this login is free */
        double used;
        struct session session;
    } logins[PAGE_LOGINS_MOST];
};

/* This daemon's end of the encrypted link. */
struct link_end {
    char *secret;                  /* of its key, or NULL */
    struct error trouble;          /* why there is no secret */
    struct tls_identity *identity; /* once a caller has wanted it */
    struct link_code code;         /* empty unless remote control is on */
};

struct control {
    uv_loop_t *loop;
    struct client *client;
    struct control_hooks hooks;

    /* listeners.c */
    union stream *listeners[LISTENERS_MOST];
    size_t listener_count;
    bool has_listed_hosts; /* remote_hosts.cfg had an entry at the start */

    /* server.c */
    struct list connections; /* the one that has been quiet longest comes first */
    size_t unsent;           /* the bytes of all replies that callers have yet to take */
    struct list unchecked;   /* connections from other hosts that wait for remote_hosts.cfg */
    struct allowed_hosts *allowed_hosts; /* set while that file is being read */
    uint64_t host_list_readings;         /* how many readings have begun */
    double refusal_logged;
    struct web *webs[2]; /* plain and TLS, each once it is needed */

    /* operations.c */
    uv_timer_t timer;
    struct heap waiting;   /* the exchanges whose handler set retry_after */
    struct list async_ops; /* the first is running */

    /* login.c */
    char *password;
    struct penalty {
        int failures;
        double until;
    } penalties[PENALTIES];
    /* What get_auth_id gives out, for signing HTTP requests. */
    struct ticket {
        int id; /* 0 if this ticket is free */
        struct hex128 salt;
        double seqno, used;
        struct session session;
    } tickets[TICKETS_MOST];
    int last_ticket;

    struct link_end link; /* link_login.c */
    struct fleet *fleet;  /* the hosts that this daemon manages */

    /* http_routes.c */
    struct hex128 token_digest; /* of the metrics token; empty if there is none */
    struct page page;

    /* What single operations keep between calls. */
    struct list site_calls;
    struct site_call *catalogue_call;
    double catalogue_tried;
    struct preview *preview;
    int previews; /* with those that are abandoned, but whose processes have yet to end */
    int attach_error;
    bool monitor_off;
    char language[24]; /* from set_language, as Accept-Language spells it: "de-AT" */
    struct buf disk_reply;
    double disk_reply_until;
};

/* server.c */
void connection_accept(uv_stream_t *listener, int status);
void connections_drop_managers(struct control *); /* all who came by remote control */

/* listeners.c */
/* Closes any listeners, and listens where the flags, the settings and remote control now say. */
bool listeners_renew(struct control *, struct error *);
void listeners_close(struct control *);

/* link_login.c */
void link_read_code(struct control *); /* both read files, so only at the start */
void link_read_key(struct control *);
void link_close(struct control *);

/* operations.c */
void exchange_start(struct exchange *);
void exchange_continue(struct exchange *); /* puts the next part in `reply`, and calls `done` */
void exchange_cancel(struct exchange *);   /* `done` is not called after this */
void session_end(struct control *, struct session *);
void log_long_request(const struct control *);

/* login.c */
bool login_read_password(struct control *, struct error *);
/* The secret in a file, which is made if there is none. NULL on an error; the caller frees it. */
char *login_read_secret(const char *path, struct error *);
/* These may set `retry_after`. The first gives an HTTP request its session, if it is signed. */
void login_by_signature(struct call *);
bool login_by_password(struct call *, const char *guess);
bool login_by_proof(struct call *, const struct hex128 *proof, const char *guess);

/* peers.c */
#define ALLOWED_HOSTS_FILE "remote_hosts.cfg"

struct allowed_hosts {
    struct work work;
    struct control *control;
    uint64_t number; /* which reading of the file this is */
    struct allowed_host {
        struct address address;
        int bits; /* the length of the prefix that must match */
    } * hosts;
    size_t count;
    struct error error; /* about the first line that could not be used */
};

struct address address_from(const struct sockaddr *);
bool address_is_local(const struct address *);
struct message address_text(const struct address *);
bool hosts_are_listed(void);
void allowed_hosts_read(struct allowed_hosts *); /* looks up names, so it blocks */
bool allowed_hosts_include(const struct allowed_hosts *, const struct address *);

/* web.c */
struct web *web_open(struct control *, bool tls);
void web_adopt(struct web *, intptr_t socket, const struct sockaddr *peer); /* takes the socket */
void web_close(struct web *);

/* http_routes.c */
void http_prepare(struct control *); /* reads files, so only at the start */
/* Fills in the exchange's reply, or returns false if the request is one of GUI RPC. */
bool http_answer(struct exchange *, struct http_request *);

/* page.c */
void page_open(struct page *, struct log *); /* reads files, so only at the start */
void page_close(struct control *);
/* Why this request may not use the page, untranslated, or NULL if it may. */
const char *page_refusal(const struct page *, const struct http_request *,
                         const struct address *peer);
/* Appends a file and returns its media type, or NULL if there is none by that name. */
const char *page_file(const char *name, struct buf *);
/* Replaces the text of client/web/words.js with the same module for another language. */
void page_write_words(const char *language, struct buf *);

/* page_login.c: gives the call the session that this token stands for, if any. */
void page_resume_login(struct call *, const char *token);

/* metrics.c */
void metrics_write(const struct client *, const struct monitor *, struct buf *);

/* preview.c */
void preview_abandon(struct control *);

/* site.c */
void site_call_abandon(struct control *, struct site_call **);
