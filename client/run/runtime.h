/* The operations by which one kind of task is run. The rest of the run port reaches an app's
 * processes only through them. `pid` is that of the child that `launch` started. All can block. */
#pragma once

#include "client/run/child.h"

struct run;

struct runtime {
    /* Adds to a launch what the runtime needs. It runs on the loop, and may be NULL. */
    void (*prepare)(struct run *, struct launch *);
    struct child *(*launch)(struct launch *, int *pid, struct error *);
    /* After the child's end: ends what else the task had, and adds what that shows to the ending.
     * Returns whether the runtime itself may be broken. It may be NULL. */
    bool (*conclude)(struct launch *, struct ending *);
    /* Stops what the app's own API leaves running when it is suspended, or lets that go on.
     * Returns whether the app has more than one process. */
    bool (*pause)(int pid, enum hold);
    void (*terminate)(int pid); /* for an app that did not exit when it was asked to */
    void (*kill)(int pid);
    struct footprint (*measure)(int pid);
    struct vitals (*vitals)(int pid);
    double (*cpu_time)(int pid);

    /* The app's reports of CPU time and of checkpoints are not believed. It is paused without being
     * asked, and has nothing to save when it is to quit. */
    bool is_ruled_from_outside;
    bool hides_daemon; /* the app cannot see the daemon's process */
    double
        saving_grace; /* if not 0, the seconds that the app gets to quit, however idle it seems */
};

extern const struct runtime container_runtime, vm_runtime;
extern const struct runtime enclosed_runtime; /* of native apps that may make namespaces */

/* The kind must be that of a task for which task_can_run is true. */
const struct runtime *runtime_of(enum runtime_kind);
