/* Reads BOINC's client_state.xml into a client that has not started, as a stream.
 *
 * It takes the host's identity and speed, its availability, the run modes, and each project with
 * its apps, files, versions and tasks. Account keys are in the account files, and devices are the
 * host port's. Nothing on disk is looked at: a file is present if the state says so. */
#pragma once

#include "client/core/client.h"
#include "lib/xml_read.h"

/* Any function may be NULL. */
struct state_hooks {
    void *context;
    /* Sees each child of the root once it has been read, for the tags that the reader does not
     * know. `record` is what it became, or NULL. False stops the reading. */
    bool (*element)(void *context, const struct xml_node *, struct record *, struct error *);
    /* Sees each task just before it is restored, when its slot can still be changed. */
    void (*task)(void *context, struct task *);
    /* Hears of each record that has to be left out, with its line and the cause. Without this
     * function the first such record is an error. */
    void (*problem)(void *context, const struct error *);
};

/* Errors name the file and the line. After one, the client holds a part of the state. */
bool state_read(struct client *, const char *path, const struct state_hooks *, struct error *);
