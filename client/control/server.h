/* How the control port's carriers, guards and dispatcher call each other. */
#pragma once

#include "client/control/operations.h"
#include "client/control/page.h"

enum { LISTENERS_MOST = 8, PENALTIES = 251, TICKETS_MOST = 64 };

/* IPv6; an IPv4 address is mapped into it. A Unix socket's is zero. */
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
    const char *id, *seqno, *hash; /* NULL if absent */
    bool accepted;
    bool by_page; /* it is the daemon's own page's, and has this in their place: */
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

/* One request on its way to a reply. The carrier sets the first group. */
struct exchange {
    struct control *control;
    struct address peer;
    struct session *session;     /* over HTTP it is set later, */
    struct signature *signature; /* by what this proves */
    const char *request;
    size_t size;
    const char *language;            /* of a browser */
    void (*done)(struct exchange *); /* perhaps before exchange_start returns */

    struct buf reply;        /* the carrier frees it */
    struct listing *listing; /* set if `reply` is a part that more follow; never over HTTP */
    bool hang_up;
    const char *asked_language; /* that of its call, for a reply that comes later */
    struct session passing;     /* of an HTTP request that has not logged in */
    struct heap_node wake;
    struct async_op *async_op;
};

struct control {
    uv_loop_t *loop;
    struct client *client;
    struct control_hooks hooks;

    /* server.c */
    union stream listeners[LISTENERS_MOST];
    size_t listener_count;
    struct list connections; /* the one that has been quiet longest comes first */
    size_t unsent;           /* the bytes of all replies that callers have yet to take */
    struct list strangers;   /* the connections that wait for the list of hosts */
    struct allowed_hosts *allowed_hosts;
    uint64_t host_list_readings;
    double refusal_logged;
    struct web *webs[2]; /* plain and TLS, each once it is needed */

    /* operations.c */
    uv_timer_t timer;
    struct heap waiting;
    struct list async_ops; /* the first is running */

    /* login.c */
    char *password;
    struct penalty {
        int failures;
        double until;
    } penalties[PENALTIES];
    struct ticket {
        int id; /* 0 if the place is free */
        struct hex128 salt;
        double seqno, used;
        struct session session;
    } tickets[TICKETS_MOST];
    int last_ticket;

    /* visits.c */
    struct hex128 token_digest; /* of the metrics token; empty if there is none */
    struct page page;

    /* Some operations' own. */
    struct list site_calls;
    struct site_call *catalogue_call;
    double catalogue_tried;
    int attach_error;
    bool monitor_off;
    char language[24]; /* as HTTP spells it */
    struct buf disk_reply;
    double disk_reply_until;
};

/* operations.c */
void exchange_start(struct exchange *);
void exchange_continue(struct exchange *); /* puts the next part in `reply`, and calls `done` */
void exchange_cancel(struct exchange *);   /* `done` is not called after this */
void session_end(struct control *, struct session *);
void log_long_request(const struct control *);

/* login.c */
bool login_read_password(struct control *, struct error *);
/* Gives an HTTP request its session, if it has earned one. It may set `retry_after`. */
void login_by_signature(struct call *);
bool login_by_password(struct call *, const char *guess); /* likewise */

/* peers.c */
#define ALLOWED_HOSTS_FILE "remote_hosts.cfg"

struct allowed_hosts {
    struct work work;
    struct control *control;
    uint64_t number;
    struct allowed_host {
        struct address address;
        int bits;
    } * hosts;
    size_t count;
    struct error error; /* the first line that was no use */
};

struct address address_from(const struct sockaddr *);
bool address_is_local(const struct address *);
void address_write(const struct address *, struct buf *);
bool hosts_are_listed(void);
void allowed_hosts_read(struct allowed_hosts *); /* looks up names, so it blocks */
bool allowed_hosts_admits(const struct allowed_hosts *, const struct address *);

/* web.c: HTTP. */
struct web *web_open(struct control *, bool tls);
void web_adopt(struct web *, intptr_t socket, const struct sockaddr *peer); /* takes the socket */
void web_close(struct web *);

/* visits.c */
void http_prepare(struct control *); /* reads files, so only at the start */
/* Fills in the exchange's reply, or returns false if the request is one of GUI RPC. */
bool http_answer(struct exchange *, struct http_request *);

/* site.c */
void site_call_abandon(struct control *, struct site_call **);
