/* What the handlers of GUI RPC operations use. They need not know which transport a request took.
 */
#pragma once

#include "client/control/control.h"
#include "client/control/listing.h"
#include "lib/os/os.h"
#include "lib/xml/xml.h"

/* The variants of operations that share a handler. */
enum action {
    ACTION_UPDATE,
    ACTION_RESET,
    ACTION_DETACH,
    ACTION_SUSPEND,
    ACTION_RESUME,
    ACTION_NO_MORE_WORK,
    ACTION_MORE_WORK,
    ACTION_DETACH_WHEN_DONE,
    ACTION_DONT_DETACH,
    ACTION_ABORT,
    ACTION_RUN_NEXT,
    ACTION_RUN_IN_TURN,
    ACTION_SUSPEND_AT_CHECKPOINT,
    ACTION_RAISE_TIME,
    ACTION_RAISE_DISK,
};
enum document { DOCUMENT_OPTIONS, DOCUMENT_SERVER_PREFS, DOCUMENT_OVERRIDE, DOCUMENT_APP_CONFIG };
enum site_call_kind { SITE_CONFIG, SITE_LOOKUP, SITE_CREATE, SITE_CALL_KINDS };

/* What is remembered of one caller. */
struct session {
    struct hex128 nonce; /* from auth1; it is empty again once auth2 has used it */
    bool authorized;
    bool by_code;        /* it logged in by the code of remote control, not by the password */
    bool is_stranger;    /* its host is admitted only to log in by that code */
    int refusals;        /* how often it has been told <unauthorized/> */
    char *program;       /* the name that it gave in exchange_versions */
    int notice_removals; /* notices.removals + 1 at its last get_notices, or 0 before that */
    struct site_call *site_calls[SITE_CALL_KINDS];
    const char *language; /* from set_language; its notices are shown in it */
};

/* One request, as its handler sees it. */
struct call {
    struct control *control;
    struct client *client;
    const struct control_hooks *hooks;
    struct exchange *exchange;
    struct session *session;
    struct buf *out;
    const char *language; /* asked for by the browser or the request's <language>, or NULL */
    struct viewer viewer; /* is extended for the web page, and if the request has <extended/> */
    bool hang_up;         /* set if the connection is to close after the reply */
    double retry_after;   /* set to write nothing now, and be called again after these seconds */

    const struct xml_node *request; /* the operation's element */
    int variant;                    /* from its row in operations.def */
    struct error error;             /* set by a handler that returns false */
};

enum access {
    ACCESS_OPEN, /* callers on this host need no password, except over HTTP */
    ACCESS_PASSWORD,
    ACCESS_NETWORK, /* needs the password, and lets scheduler requests through for a while */
    ACCESS_OWNER,   /* needs the password itself: the code of remote control does not serve */
    ACCESS_ANYONE,  /* the operations by which a caller logs in */
    ACCESS_LINK,    /* those of them that a stranger may use too */
};

/* A handler that succeeds and writes nothing answers <success/>. */
#define OPERATION(name, handler, ...) bool handle_##handler(struct call *);
#include "client/control/operations.def"
#undef OPERATION

/* The attached project that a child of the request names, or NULL with the call's error set. */
struct project *call_project(struct call *, const char *element);

/* Writes a message as an element, in the call's language. */
void call_write_message(const struct call *, struct buf *, const char *name, const char *message);

/* typed.c. Gives a number that the caller has typed, perhaps with a unit, as English writes it. It
 * is NULL, with the call's error set, if it could be read in two ways. The caller frees it. */
char *call_typed_number(struct call *, const char *text);
bool call_typed_share(struct call *, double *share); /* from <share>; negative for "default" */

/* Continues the reply with every task and then with `tail`, which it takes. The handler writes
 * nothing after this, and returns true. */
void call_listing(struct call *, enum listing_kind, struct buf *tail);

/* The part of an operation that can block. Only one runs at a time. `run` is called on a worker
 * thread, and writes `reply` or sets `error`. If it succeeds and the caller is still connected,
 * `finish` is then called on the loop, unless it is NULL. */
struct async_op {
    bool (*run)(struct async_op *);
    void (*finish)(struct async_op *, struct call *);

    /* The handler copies here what `run` needs, since that must not touch the client. */
    int variant;
    struct strings words;
    struct buf text;
    void *data; /* anything else; it is freed with the operation */
    void (*free_data)(void *);
    struct {
        double used, total, free, seconds_taken;
    } disk;

    struct buf reply;
    struct error error;

    /* The rest belongs to operations.c. */
    bool succeeded;
    struct work work;
    struct link link;
    struct control *control;
    struct exchange *exchange;
};

/* The operation starts when the handler, having filled it in, returns true. With no `run`, it waits
 * instead for whoever the handler gave it to, who later calls async_op_end on the loop. */
struct async_op *call_async_op(struct call *, bool (*run)(struct async_op *));
void async_op_end(struct async_op *, bool ok); /* answers the caller, and frees it */

#define ATTACH_COMMAND "--project_attach URL KEY" /* the remedy for no project, or a wrong key */

/* reasons.c: each writes <reason> elements. A NULL card is the CPU. */
void reasons_for_device(const struct call *, int resource, int instance, const char *name,
                        struct buf *);
void reasons_for_throttling(const struct call *, const struct device *card, const char *name,
                            struct buf *);
void reasons_for_runtimes(const struct call *, struct buf *);
void reasons_for_tuning(const struct call *, struct buf *);
void reasons_for_tasks(const struct call *, const struct project *, struct buf *);
void reason_for_task(const struct call *, const struct task *, struct buf *); /* if it waits */
void reasons_for_project(const struct call *, const struct project *, struct buf *);

/* alerts.c */
void alerts_write(const struct call *);

/* messages.c: a notice as plain text, unless it is HTML. The caller frees it. */
char *notice_text(const struct notice *, const char *language);

/* task_info.c: how a task on hand stands and why, and all that is known of a finished one. */
struct finished;
void task_write_standing(const struct call *, const struct task *, struct buf *);
void finished_write(const struct call *, const struct finished *, struct buf *);

/* history_operations.c: answers get_task_info for a task that is no longer on hand. */
void call_reported_task(struct call *);
