/* A client of GUI RPC, for Gleaner's daemon or BOINC's. It blocks. */
#pragma once

#include "lib/boinc/boinc.h"
#include "lib/os/os.h"
#include "lib/xml/xml.h"

/* The outcomes of calls, beyond those in codes.h. */
enum {
    ERR_REFUSED = -1, /* <error> */
    ERR_NO_OPERATION = -2,

};

struct rpc {
    struct socket socket;
    bool connected;
    struct buf arguments; /* the next call's, as XML */
    struct xml_reader **replies;
    size_t reply_count;
};

/* Starts from a zeroed struct. See socket_connect. */
bool rpc_connect(struct rpc *, const char *host, int port, double patience, struct error *);
bool rpc_log_in(struct rpc *, const char *password, struct error *);
/* Sends the operation with the arguments gathered, and returns the reply's `element`, or with NULL
 * its root. Any other answer is an error. Nodes last until rpc_close. */
const struct xml_node *rpc_call(struct rpc *, const char *operation, const char *element,
                                struct error *);
/* A reader for a text in the form of a reply. It lasts until rpc_close. */
struct xml_reader *rpc_reader(struct rpc *);
void rpc_close(struct rpc *); /* leaves it zeroed */
