/* A client of GUI RPC, for Gleaner's daemon or BOINC's. It blocks. */
#pragma once

#include "lib/crypto.h"
#include "lib/socket.h"
#include "lib/text.h"
#include "lib/xml_scan.h"

#define RPC_PASSWORD_FILE "gui_rpc_auth.cfg"
#define RPC_SOCKET_FILE "boinc_socket"

enum { RPC_END = 3 }; /* the byte after each request and reply */

/* The outcomes of calls, beyond those in codes.h. */
enum {
    ERR_REFUSED = -1, /* <error> */
    ERR_NO_OPERATION = -2,
    ERR_IN_PROGRESS = -204,
};

struct rpc {
    struct socket socket;
    bool connected;
    struct buf arguments; /* the next call's, as XML */
    struct strings replies;
    struct xml_arena arena;
};

/* Starts from a zeroed struct. See socket_connect. */
bool rpc_connect(struct rpc *, const char *host, int port, double patience, struct error *);
bool rpc_log_in(struct rpc *, const char *password, struct error *);
/* Sends the operation with the arguments gathered, and returns the reply's `element`, or with NULL
 * its root. Any other answer is an error. Nodes last until rpc_close. */
const struct xml_node *rpc_call(struct rpc *, const char *operation, const char *element,
                                struct error *);
void rpc_close(struct rpc *); /* leaves it zeroed */

/* The MD5 of two texts, one after the other: a nonce and a password, or a password and a login. */
struct hex128 rpc_hash(const char *first, const char *second);
/* What a project's web site takes in place of an account's password. */
struct hex128 rpc_account_hash(const char *password, const char *login);
/* A file that a person saved, as UTF-8 in a buffer that was empty; or its trimmed lines. */
bool rpc_read_text(const char *path, struct buf *text, struct error *);
bool rpc_read_lines(const char *path, struct strings *lines, struct error *);
/* The first line of a password file, or NULL. The caller frees it. */
char *rpc_read_password(const char *path, struct error *);
