/* The control port: BOINC's GUI RPC. docs/control.md lists the operations. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

/* What the operations need from the daemon, beyond the core. */
struct control_hooks {
    void *context;
    /* Brings the core up to the present. With `progress`, the apps' latest status too. */
    void (*catch_up)(void *context, bool progress);
    void (*reconfigure)(void *context);
    void (*quit)(void *context);
    const char *directory; /* absolute */
};

struct control;

/* Listens on loopback. Makes the password file if there is none. */
struct control *control_open(uv_loop_t *, struct client *, const struct control_hooks *, int port,
                             struct error *);
void control_close(struct control *);
