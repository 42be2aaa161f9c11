/* The other hosts that this daemon manages for its web page: their list with their passwords, and
 * the calls to them. A host is called only while someone asks about it. docs/hosts.md is the
 * manual. All of this is used on the loop, and none of it blocks after fleet_open. */
#pragma once

#include <uv.h>

#include "lib/util/util.h"

struct fleet;

/* Who waits for an outcome. `done` is called exactly once, and never before the function that took
 * it has returned true. It is given either the children of a reply, or an error with a code. */
struct fleet_caller {
    void (*done)(void *context, const struct buf *reply, const struct error *);
    void *context;
    const char *language; /* of the reply; NULL is English */
};

/* Reads the list. If that fails, the log says so, and the list is empty and cannot be changed. */
struct fleet *fleet_open(uv_loop_t *, struct log *);
void fleet_close(struct fleet *); /* runs the loop until the list is stored */

struct fleet_wish {
    const char *address, *password;
    bool may_be_unencrypted;
};

/* Logs in to the host, and then adds it or replaces its password. The reply has its <address>, and
 * <encrypted/> if it is. Or it is <needs_consent/>, if nothing was done because the host offers no
 * encrypted link. */
bool fleet_add(struct fleet *, const struct fleet_wish *, struct fleet_caller, struct error *);
bool fleet_remove(struct fleet *, const char *address, struct fleet_caller, struct error *);

/* Has a host perform a request, which is the element of a GUI RPC operation. */
bool fleet_call(struct fleet *, const char *address, const char *request, struct fleet_caller,
                struct error *);

/* Starts a request on several hosts, and returns the number by which fleet_write gives the outcome
 * on each. On an error it returns 0, and has started none. */
int64_t fleet_act(struct fleet *, const struct strings *addresses, const char *request,
                  const char *language, struct error *);

/* Writes what each host last said, and asks again those whose answer has become old. With an
 * address that is not empty, it is for that host alone. */
bool fleet_write(struct fleet *, const char *address, const char *language, struct buf *,
                 struct error *);
