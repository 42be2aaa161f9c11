/* A layer between the core and its ports that counts each call and forwards it. Like the core it
 * makes no system call, so the daemon and the emulator share it. */
#pragma once

#include "client/core/core.h"

struct call_counts {
    int64_t calls, completed, errors; /* a cancelled call is completed, and no error */
    double bytes;                     /* over the network */
    double seconds;                   /* from call to answer, summed over the completed ones */
};

/* Zero it and set `client`, and it is ready but disabled. */
struct monitor {
    struct client *client;
    int users;             /* calls of monitor_enable that monitor_disable has not yet undone */
    struct ports saved;    /* the real ports, while the wrappers are in their place */
    struct index projects; /* the counts, by the project's URL */
    struct index pending;  /* the calls that wait for their answer */
};

/* The first user wraps the client's ports, which must then stay as they are, and the last to leave
 * restores them. A call is counted, with its answer, if the monitor was enabled when it was made.
 */
void monitor_enable(struct monitor *);
void monitor_disable(struct monitor *);
void monitor_free(struct monitor *); /* before the client */

/* Visits each operation that was called, first those for no project (NULL), then by project. */
struct monitor_row {
    const struct project *project;
    const char *port, *operation;
    const struct call_counts *counts;
};
void monitor_each(const struct monitor *, void (*visit)(const struct monitor_row *, void *context),
                  void *context);
/* Writes a row's fields with the given functions, which are those for XML or those for JSON. */
struct row_writer {
    void (*text)(struct buf *, const char *name, const char *);
    void (*whole)(struct buf *, const char *name, int64_t);
    void (*real)(struct buf *, const char *name, double);
};
void monitor_write_row(const struct monitor_row *, struct row_writer, struct buf *);
