/* Terminates and then kills an app that was asked to exit and does not. An app that is computing
 * or writing may be finishing a checkpoint, and gets a minute. An idle one gets 5 seconds. */
#pragma once

#include "client/run/runtime.h"

struct stopping {
    enum { STOP_ASKED, STOP_TERMINATED, STOP_KILLED } force;
    double since, due;
    double limit;               /* the time at which even a busy app is terminated */
    bool may_work_unseen;       /* as on a GPU whose work the kernel does not count */
    double active_at, measured; /* the second is 0 before the first look */
    struct vitals vitals;
};

struct stopping stopping_begin(double now);
void stopping_suit(struct stopping *, const struct runtime *); /* gives it the runtime's grace */
void stopping_hurry(struct stopping *, double now);      /* for an abort: allows only 5 seconds */
void stopping_kill(struct stopping *);                   /* at the next stopping_escalate */
void stopping_extend(struct stopping *, double seconds); /* for time in which it was stopped */
/* Does what is due, which can block, and returns when to call again. */
double stopping_escalate(struct stopping *, const struct runtime *, int pid, double now);
