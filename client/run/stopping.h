/* The use of force on an app that was asked to exit. One that computes or writes may be finishing a
 * checkpoint, and has a minute. One that does nothing has 5 seconds. */
#pragma once

#include "client/run/runtime.h"

struct stopping {
    enum { STOP_ASKED, STOP_TERMINATED, STOP_KILLED } force;
    double since, due;
    double limit;               /* however busy it is */
    bool may_work_unseen;       /* as on a GPU whose work the kernel does not count */
    double active_at, measured; /* the second is 0 before the first look */
    struct vitals vitals;
};

struct stopping stopping_begin(double now);
void stopping_hurry(struct stopping *, double now);      /* its work is not wanted */
void stopping_kill(struct stopping *);                   /* at the next press */
void stopping_extend(struct stopping *, double seconds); /* for which it could not run */
/* Does what is due, which can block, and returns when to call again. */
double stopping_press(struct stopping *, const struct runtime *, int pid, double now);
