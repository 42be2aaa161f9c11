/* A process with all that it has started, whether or not this client started it. */
#pragma once

#include <math.h>

#include "lib/util/util.h"

/* The environment variable by which a process that has lost its parent is known for a slot's. */
#define TREE_MARK "GLEANER_SLOT="
char *tree_mark(const char *slot); /* its whole entry, which the caller frees */

struct vitals {
    double cpu_time; /* with that of children that have ended */
    double io;       /* bytes written anywhere, or read from a disk */
    double gpu_time; /* as far as the kernel's drivers count it */
    bool busy;       /* a thread is waiting for a CPU or a disk */
    bool stopped;    /* by a signal or a debugger */
    /* The threads that something outside the tree could wake, such as a timer or a socket; where
     * the system does not say, all are taken for such. */
    int loose_threads, loose_in_root;
    bool root_is_loose; /* its first thread is one of those */
    int processes;
};

#define TIMER_LOAD 0.005 /* more of a CPU than the API's own timer takes */

static inline bool vitals_show_work(const struct vitals *before, const struct vitals *after,
                                    double seconds)
{
    return after->busy || after->io != before->io || after->gpu_time != before->gpu_time ||
           fabs(after->cpu_time - before->cpu_time) > TIMER_LOAD * seconds + 0.02;
}

/* These can block. */
struct footprint {
    double memory;   /* resident bytes */
    double cpu_wait; /* the longest that one of its processes has waited for a CPU, in all */
};
struct footprint tree_footprint(int pid);
double tree_cpu_time(int pid);
struct vitals tree_vitals(int pid);

/* Visits each process before it looks for that one's children. Only Linux's caps need it. */
void tree_visit(int pid, void (*visit)(void *context, int pid), void *context);

/* Stops the processes of a suspended app that its API leaves running, or lets them go on. Returns
 * whether the tree has more than its root. */
enum hold { HOLD_NONE, HOLD_DESCENDANTS, HOLD_ALL };
bool tree_hold(int pid, enum hold);
void tree_terminate(int pid);
void tree_kill(int pid);

/* Makes what an app leaves behind stay a descendant of this process, so that it can be found. */
void strays_adopt(void);
/* Kills those of a slot, or all for NULL. */
void strays_kill(const char *slot);
void strays_reap(void); /* on the main thread */

/* At the start: the ids of the processes that an earlier client's apps have left. */
struct strings survivors_find(void);
void survivors_kill(const struct strings *survivors, const char *slot);
