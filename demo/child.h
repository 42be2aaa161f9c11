/* The daemon that the demo starts, in a temporary directory of its own. */
#pragma once

#include "demo/project/project.h"
#include "lib/rpc/rpc.h"

struct child {
    char *directory;
    struct hex128 password;
    int pid; /* 0 unless it runs */
    int port, reservation;
};

/* It is attached to the project and trusts its certificate. child_stop must follow, also a failure.
 */
bool child_start(struct child *, const char *program, const struct project *, struct error *);
bool child_is_running(struct child *);
/* Connects and logs in. It fails for a moment after the start. */
bool child_connect(const struct child *, struct rpc *);
void child_print_log(const struct child *);
/* Ends it, serving the project meanwhile, and removes the directory. */
bool child_stop(struct child *, struct project *, struct error *);
