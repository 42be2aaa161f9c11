/* The operations by which one kind of task is run. The rest of the run port reaches an app's
 * processes only through them. `pid` is that of the child that `launch` started. All can block. */
#pragma once

#include "client/run/child.h"

struct runtime {
    struct child *(*launch)(const struct launch *, int *pid, struct error *);
    /* Stops what the app's own API leaves running when it is suspended, or lets that go on.
     * Returns whether the app has more than one process. */
    bool (*pause)(int pid, enum hold);
    void (*terminate)(int pid); /* for an app that did not exit when it was asked to */
    void (*kill)(int pid);
    struct footprint (*measure)(int pid);
    struct vitals (*vitals)(int pid);
    double (*cpu_time)(int pid);
};

/* The kind must be that of a task for which task_can_run is true. */
const struct runtime *runtime_of(enum runtime_kind);
