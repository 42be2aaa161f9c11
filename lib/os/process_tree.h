/* A process tree: an app's first process (the root) and all that it has started. */
#pragma once

#include <math.h>

#include "lib/util/util.h"

/* Every app gets this environment variable, so that an orphaned process can be traced to its
 * slot. */
#define TREE_MARK "GLEANER_SLOT="
char *tree_mark(const char *slot); /* its whole entry, which the caller frees */

/* The signs that a tree is still working. */
struct vitals {
    double cpu_time; /* with that of children that have ended */
    double io;       /* bytes written anywhere, or read from a disk */
    double gpu_time; /* as far as the kernel's drivers count it */
    bool busy;       /* a thread is waiting for a CPU or a disk */
    bool stopped;    /* by a signal or a debugger */
    /* A thread is "loose" if something outside the tree, such as a timer or a socket, could wake
     * it. A tree with no loose thread is deadlocked. Where the system does not say, all count as
     * loose. */
    int loose_threads, loose_in_root;
    bool root_is_loose; /* the root's first thread is loose */
    int processes;
};

#define TIMER_LOAD 0.005 /* a share of a CPU that is above what the BOINC API's timer uses */

static inline bool vitals_show_work(const struct vitals *before, const struct vitals *after,
                                    double seconds)
{
    return after->busy || after->io != before->io || after->gpu_time != before->gpu_time ||
           fabs(after->cpu_time - before->cpu_time) > TIMER_LOAD * seconds + 0.02;
}

/* These can block. */
struct footprint {
    double memory; /* resident bytes */
    double virtual_memory;
    double cpu_wait; /* the longest that one of its processes has waited for a CPU, in all */
};
struct footprint tree_footprint(int pid);
double tree_cpu_time(int pid);
struct vitals tree_vitals(int pid);

/* Visits each process before it looks for that one's children. Only Linux's caps need it. */
void tree_visit(int pid, void (*visit)(void *context, int pid), void *context);

/* Counts another tree as a part of this one, although its root is no descendant. That root, a
 * keeper, is never signalled. `is_child` says that it descends from this process; if not, it is
 * counted in this process's tree as well. For Linux. */
void tree_attach(int pid, int keeper, bool is_child);
void tree_detach(int keeper);

/* Stops the processes of a suspended app that its API leaves running, or lets them go on. Returns
 * whether the tree has more than its root. */
enum hold { HOLD_NONE, HOLD_DESCENDANTS, HOLD_ALL };
bool tree_hold(int pid, enum hold);
void tree_terminate(int pid);
void tree_kill(int pid);

/* A stray is a process of an app whose parent has exited. This makes strays children of this
 * process, so that they can be found. */
void strays_adopt(void);
/* Kills the strays of a slot, or all for NULL. */
void strays_kill(const char *slot);
void strays_reap(void); /* on the main thread */

/* A survivor is a process that an earlier client's apps have left running. Call this at the
 * start to get their ids. */
struct strings survivors_find(void);
void survivors_kill(const struct strings *survivors, const char *slot);
