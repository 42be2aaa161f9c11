/* HTTP calls on libcurl's multi interface. They run on a thread of their own, so that TLS, disk
 * writes and parsing never hold up the loop. Connections are reused and certificates checked. */
#pragma once

#include <stdatomic.h>
#include <uv.h>

#include "client/model/model.h"

/* Starts zeroed. The caller sets the first two groups, and keeps the call alive until `done`. */
struct http_call {
    char *url;
    struct buf body; /* if not empty, the call is a POST */
    FILE *file;      /* if set, its bytes from `offset` to `file_size` follow the body */
    int64_t file_size;
    atomic_llong offset;            /* without `file`, the byte from which to GET */
    int64_t limit;                  /* on the size of the reply */
    struct curl_slist *get_headers; /* borrowed; NULL, or more headers for a GET */
    bool https_only, no_encoding;
    bool is_transfer; /* of a task's file, to which the limits on speed apply */

    /* On the network thread; both may be NULL. `begin` may change the members above; if it
     * returns false, the call ends with no request. Without `receive`, the reply is kept in
     * `reply`. A hook that fails sets `error`. */
    bool (*begin)(struct http_call *);
    bool (*receive)(struct http_call *, const char *data, size_t size);
    void (*done)(struct http_call *); /* on the loop, exactly once */

    long status;
    bool is_page;              /* the reply is labelled as HTML */
    double date;               /* from the server's Date header, or 0 */
    bool distrusted;           /* the server's certificate was refused */
    double wire_up, wire_down; /* bytes, with the headers */
    struct buf reply;
    struct error error;
    atomic_llong moved; /* the bytes of the reply, or of `file`, so far */

    struct http_private {
        struct link link;
        void *easy;
        struct http *http;
        struct pace *held_by; /* the limit on speed that has paused it, or NULL */
        struct gate *gate;
        double arrived;
        bool admitted;
        struct options options; /* a shallow copy, for the timeouts */
        size_t body_sent;
        int64_t received;
        atomic_bool cancelled;
        char detail[256];
    } private;
};

/* Both functions are called on the loop. */
struct http_observer {
    void *context;
    void (*moved)(void *, double up, double down);   /* bytes of all calls, since the last time */
    void (*ended)(void *, const struct http_call *); /* just before its `done` */
};

/* Certificates are checked against the system's, and those in `extra_ca_file` unless it is NULL. */
struct http *http_new(uv_loop_t *, const char *user_agent, const char *extra_ca_file,
                      struct http_observer);
void http_free(struct http *); /* when no call is in flight */
/* Sets the proxy of later calls, and the limits on speed of all. */
void http_configure(struct http *, const struct settings *, const struct proxy *);

void http_start(struct http *, struct http_call *, const struct options *);
/* Makes the call end soon with ERR_CANCELLED, as will any that is later made with its struct. */
void http_cancel(struct http *, struct http_call *);
/* Frees what an ended call holds, and readies it for another with the same hooks. */
void http_call_reset(struct http_call *);
