/* A client of GUI RPC, for Gleaner's daemon or BOINC's. It blocks. Between two Gleaners the
 * connection can be encrypted, and is then called the link. */
#pragma once

#include "lib/boinc/boinc.h"
#include "lib/os/os.h"
#include "lib/rpc/screenful.h"
#include "lib/rpc/tls.h"
#include "lib/xml/xml.h"

/* The outcomes of calls, beyond those in codes.h. */
enum {
    ERR_REFUSED = -1, /* <error> */
    ERR_NO_OPERATION = -2,
    ERR_KEY_CHANGED = -3, /* or the daemon no longer offers the link */
    ERR_UNENCRYPTED = -4,
};

struct rpc {
    struct socket socket;
    bool connected;
    bool is_broken;         /* a request got no whole reply, so the connection is of no more use */
    struct tls *tls;        /* NULL unless the connection is encrypted */
    const char *language;   /* of the replies; NULL is the one that _() speaks */
    bool is_frugal;         /* set by a daemon, which takes smaller replies than a tool */
    struct buf *transcript; /* if set, it is also given the bytes of each reply */
    struct buf arguments;   /* the next call's, as XML */
    struct xml_reader **replies;
    size_t reply_count;
};

/* Starts from a zeroed struct. See socket_connect. */
bool rpc_connect(struct rpc *, const char *host, int port, double patience, struct error *);
bool rpc_log_in(struct rpc *, const char *password, struct error *);
/* The second half of that, after auth1. */
bool rpc_answer_nonce(struct rpc *, const char *nonce, const char *password, struct error *);
/* Sends the operation with the arguments gathered, and returns the reply's `element`, or with NULL
 * its root. Any other answer is an error. Nodes last until rpc_drop_replies or rpc_close. */
const struct xml_node *rpc_call(struct rpc *, const char *operation, const char *element,
                                struct error *);
/* Sends an operation's element as it is, and returns the reply's root, whatever that says. */
const struct xml_node *rpc_exchange(struct rpc *, const char *request, struct error *);
/* Whether a reply's root says that the daemon has not done it. The error then says why. */
bool rpc_is_refusal(const struct xml_node *root, struct error *);
/* A reader for a text in the form of a reply. It lasts as long as the replies do. */
struct xml_reader *rpc_reader(struct rpc *);
void rpc_drop_replies(struct rpc *);
bool rpc_start_tls(struct rpc *, struct error *); /* once the daemon has agreed to it */
void rpc_close(struct rpc *);                     /* leaves it zeroed */

/* address.c */

struct rpc_address {
    char host[256];
    int port;
};

/* Reads "NAME", "NAME:PORT", "IPV6" or "[IPV6]:PORT". An empty name is this host. */
bool rpc_address_parse(const char *given, struct rpc_address *, struct error *);
char *rpc_address_text(const struct rpc_address *); /* one spelling for each; the caller frees it */
bool rpc_address_is_here(const struct rpc_address *);

/* link.c */

struct link_terms {
    const char *password;    /* or a code, or "" for no login */
    struct hex128 key;       /* the daemon's, or empty until it has proved who it is */
    bool may_be_unencrypted; /* it counts only while there is neither a key nor a code */
};

/* Encrypts a new connection and logs in. Nothing that depends on the password is sent to a daemon
 * with another key than the known one. The first login that succeeds fills in the key. */
bool rpc_open_link(struct rpc *, struct link_terms *, struct error *);

/* A nonce for auth1, by which a caller can tell that the daemon offers the link. A machine in the
 * middle could pose as BOINC and pass an unencrypted login on, but cannot change the nonce. */
struct hex128 link_nonce_new(void);

/* What boinccmd --remote_control prints: a random password that serves only for the link. */
struct link_code {
    char text[48];
};

struct link_code link_code_new(void);
bool link_code_read(const char *typed, struct link_code *); /* false for any other password */

/* replies.c */

int rpc_integer(const struct xml_node *record, const char *name); /* 0 unless it is one */
const struct xml_node *rpc_project_with_url(const struct xml_node *list, const char *url);
const char *rpc_project_title(const struct xml_node *project);
/* In the reply to get_state, the app or workunit of that name among those that follow a project. */
const struct xml_node *rpc_record_of(const struct xml_node *project, const char *kind,
                                     const char *name);
enum task_stage rpc_task_stage(const struct xml_node *task);
/* Writes a message as an element, in the language of the connection's replies. */
void rpc_write_message(const struct rpc *, struct buf *, const char *name, const char *message);

/* overview.c: the <overview> of get_overview, which is made here if the daemon is BOINC's. */
const struct xml_node *rpc_overview(struct rpc *, struct error *);
