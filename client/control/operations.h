/* The GUI RPC operations, apart from how they are carried. */
#pragma once

#include "client/control/control.h"
#include "lib/xml_read.h"

/* What is remembered of one caller. */
struct session {
    struct hex128 nonce; /* empty until asked for, and once used */
    bool authorized;
    int refusals;
};

struct call {
    struct client *client;
    const struct control_hooks *hooks;
    const char *password;
    struct session *session;
    struct buf *out;
    bool hang_up; /* set if the connection is to close after the reply */

    const struct xml_node *request; /* the operation's element */
    int variant;                    /* from its row */
    struct error error;             /* set by a handler that returns false */
};

enum access { ACCESS_OPEN, ACCESS_PASSWORD };

struct operation {
    const char *name;
    bool (*handle)(struct call *); /* one that writes nothing and succeeds answers <success/> */
    enum access access;
    int variant; /* tells apart the operations that share a handler */
};

/* Each table ends with a zeroed row. */
extern const struct operation login_operations[], query_operations[], action_operations[];

/* Appends the whole reply to one request, without the final 0x03. */
void operations_answer(struct call *, const char *request, size_t size);
