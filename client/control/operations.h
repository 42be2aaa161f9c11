/* The GUI RPC operations, apart from how they are carried. */
#pragma once

#include "client/control/control.h"
#include "client/control/listing.h"
#include "lib/os/os.h"

enum site_call_kind { SITE_CONFIG, SITE_LOOKUP, SITE_CREATE, SITE_CALL_KINDS };

/* What is remembered of one caller. */
struct session {
    struct hex128 nonce; /* empty until asked for, and once used */
    bool authorized;
    int refusals;
    char *program;       /* as it named itself */
    int notice_removals; /* the notices' count of them, plus 1, when it last had the list */
    struct site_call *site_calls[SITE_CALL_KINDS];
    const char *language; /* that it has set, for its notices */
};

struct call {
    struct control *control;
    struct client *client;
    const struct control_hooks *hooks;
    struct exchange *exchange;
    struct session *session;
    struct buf *out;
    const char *language; /* that the browser or the request's <language> asks for */
    bool hang_up;         /* set if the connection is to close after the reply */
    double retry_after;   /* set to write nothing now, and be called again after these seconds */

    const struct xml_node *request; /* the operation's element */
    int variant;                    /* from its row */
    struct error error;             /* set by a handler that returns false */
};

enum access {
    ACCESS_OPEN, /* callers on this host need no password, except over HTTP */
    ACCESS_PASSWORD,
    ACCESS_NETWORK, /* also lets scheduler requests through for a while */
    ACCESS_ANYONE,
};

struct operation {
    const char *name;
    bool (*handle)(struct call *); /* one that writes nothing and succeeds answers <success/> */
    enum access access;
    int variant; /* tells apart the operations that share a handler */
};

/* Each table ends with a zeroed row. */
extern const struct operation login_operations[], query_operations[], action_operations[];
extern const struct operation message_operations[], file_operations[], site_operations[];
extern const struct operation record_operations[], setting_operations[], overview_operations[];
extern const struct operation network_operations[], count_operations[], card_operations[];
extern const struct operation page_operations[], search_operations[];

/* The attached project that a child of the request names, or NULL with the call's error set. */
struct project *call_project(struct call *, const char *element);

/* Writes a message as an element, in the call's language. */
void call_write_message(const struct call *, struct buf *, const char *name, const char *message);

/* Continues the reply with every task and then with `tail`, which it takes. The handler writes
 * nothing after this, and returns true. */
void call_listing(struct call *, enum listing_kind, struct buf *tail);

/* The part of an operation that can block. Its reply is the call's. */
struct async_op {
    bool (*run)(struct async_op *); /* on a worker, and never beside another operation */
    void (*finish)(struct async_op *,
                   struct call *); /* NULL, or on the loop if the caller is still there */
    struct strings words;          /* for `run`, as are the next two */
    struct buf text;
    double numbers[4];

    struct buf reply;
    struct error error;

    bool succeeded;
    struct work work;
    struct link link;
    struct control *control;
    struct exchange *exchange;
};

/* The operation starts when the handler, having filled it in, returns true. */
struct async_op *call_async_op(struct call *, bool (*run)(struct async_op *));
