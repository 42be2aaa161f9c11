/* Writes the log to standard output. A reader that has stalled must not block the daemon, so
 * unwritten text is queued up to a limit, and later messages are dropped. */
#pragma once

#include "lib/util/util.h"

/* A zeroed one is ready. */
struct output_queue {
    struct buf text;
    size_t dropped;       /* messages */
    double stalled_since; /* or 0 */
};

void output_add(void *queue, const struct log_entry *); /* a sink for the log */
/* Writes what can be written without blocking. Returns the seconds after which to call it again. */
double output_flush(struct output_queue *);
void output_close(struct output_queue *); /* waits for a reader that is only slow */
