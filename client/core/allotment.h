/* An allotment is the CPUs, memory and time that a batch system or a container engine gives the
 * client. To leave it is to stop the tasks, send what is finished, and quit. */
#pragma once

#include "lib/util/util.h"

struct client;

/* A member that is zero sets no limit. */
struct allotment_terms {
    int cpus;
    double memory;
    double end;
    double grace;    /* the seconds that leaving may take */
    bool keep_tasks; /* a later allotment will go on with this state */
};

struct allotment {
    struct allotment_terms terms;
    double stop_at; /* when the client begins to leave unasked */
    double idle_since;
    double look_at; /* when the queue is next checked for tasks that cannot finish */

    /* These are set once the client begins to leave. */
    double quit_at; /* when it quits at the latest */
    double kill_at, retry_at, retry_period;
    bool returns_begun; /* tasks that have begun are given back too */

    size_t succeeded, failed, returned;
};

/* Must come before client_describe_host. An allotment that has an end gets a default grace. */
void command_allot(struct client *, struct allotment_terms);
/* Stops the tasks and sends what is finished, within the grace. False if there is no grace. */
bool command_leave(struct client *);
/* Whether leaving is complete, however it began. The driver then calls command_quit. */
bool client_has_left(const struct client *);

struct allotment_outcome {
    size_t unsent;     /* finished or given back, and not acknowledged */
    size_t unfinished; /* kept for a later allotment */
    bool has_computed; /* a task has succeeded, or one that has begun is kept */
};

struct allotment_outcome allotment_outcome(const struct client *);
void allotment_describe(const struct client *, struct buf *); /* as a message */

static inline bool allotment_is_leaving(const struct allotment *allotment)
{
    return allotment->quit_at > 0;
}
