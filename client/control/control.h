/* The control port. It serves BOINC's GUI RPC, and over HTTP the web page and the metrics too.
 * operations.def lists the operations. */
#pragma once

#include <uv.h>

#include "client/core/core.h"

struct config;
struct flags;
struct history;
struct manager;
struct monitor;
struct net;
struct statistics;

/* What the operations need from the daemon, beyond the core. */
struct control_hooks {
    void *context;
    /* Brings the core up to the present. With `progress`, it also reads how far the apps are. */
    void (*catch_up)(void *context, bool progress);
    void (*reconfigure)(void *context); /* reads the settings files again */
    void (*quit)(void *context);
    const char *directory; /* the data directory's absolute path */
    struct manager *manager;
    const struct flags *flags;
    struct config *config;
    struct net *net;
    struct monitor *monitor;
    const struct history *history;
    struct statistics *statistics;
};

struct control;

/* Listens where the flags and the settings say. Makes the password file if there is none. */
struct control *control_open(uv_loop_t *, struct client *, const struct control_hooks *,
                             struct error *);
void control_close(struct control *); /* call it before the net port is closed */

/* Writes each task's <result> as get_results does. It needs no open port. */
void control_write_tasks(const struct client *, const char *directory, bool active_only,
                         struct buf *);

/* Logs what is wrong with the files that the port reads, and changes none. It blocks. */
void control_check_files(struct config *, const struct settings *);
