/* A process with all that it has started, whether or not this client started it. */
#pragma once

#include "lib/text.h"

/* The environment variable by which a process that has lost its parent is known for a slot's. */
#define TREE_MARK "GLEANER_SLOT="
char *tree_mark(const char *slot); /* its whole entry, which the caller frees */

struct vitals {
    double memory;   /* resident bytes */
    double cpu_time; /* with that of children that have ended */
    double io;       /* bytes written anywhere, or read from a disk */
    double gpu_time; /* as far as the kernel's drivers count it */
    bool busy;       /* a thread is waiting for a CPU or a disk */
};

/* These can block. */
double tree_memory(int pid);
double tree_cpu_time(int pid);
struct vitals tree_vitals(int pid);

/* Visits each process before it looks for that one's children. Only Linux's caps need it. */
void tree_visit(int pid, void (*visit)(void *context, int pid), void *context);

/* Stops, or lets go on, what a suspended app has started, where its API does not see to that. */
void tree_hold(int pid, bool held);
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
