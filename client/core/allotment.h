/* The part of a machine, and of its time, that a batch system or a container engine has given to
 * the client, and how the client leaves it. */
#pragma once

#include "lib/util/util.h"

struct client;

/* A zero is no limit. */
struct allotment_terms {
    int cpus;
    double memory;
    double end;
    double grace;    /* the seconds that leaving may take */
    bool keep_tasks; /* a later allotment will go on with this state */
};

struct allotment {
    struct allotment_terms terms;
    double stop_at; /* when it leaves by itself */
    double idle_since, look_at;

    /* While it leaves. */
    double quit_at; /* at the latest; 0 before */
    double kill_at, retry_at, retry_period;
    bool returns_begun; /* tasks too */

    size_t succeeded, failed, returned;
};

/* Before the host is described. An allotment with an end always has a grace. */
void command_allot(struct client *, struct allotment_terms);
/* Stops the tasks and sends what is finished, within the grace. False if there is no grace. */
bool command_leave(struct client *);
/* Whether that, or the leaving at the allotment's end, is over: it is time for command_quit. */
bool client_has_left(const struct client *);

struct allotment_outcome {
    size_t unsent;     /* finished or given back, and not acknowledged */
    size_t unfinished; /* and kept */
    bool has_computed; /* a task has succeeded, or one that has begun is kept */
};

struct allotment_outcome allotment_outcome(const struct client *);
void allotment_describe(const struct client *, struct buf *); /* as a message */

static inline bool allotment_is_leaving(const struct allotment *allotment)
{
    return allotment->quit_at > 0;
}
