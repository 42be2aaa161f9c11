/* System calls of Linux that some C library lacks, or wraps in a way that loses what is needed.
 * They take no lock and allocate nothing, so a new process can use them before it execs. */
#pragma once

#include <stdbool.h>

/* Closes every descriptor from `first` on. */
void kernel_close_from(int first);

/* Gives a thread a policy that has no priorities, such as SCHED_IDLE. 0 is the calling thread. */
bool kernel_set_policy(int thread, int policy);
int kernel_get_policy(int thread);

/* Keeps the process from every abstract socket that it or its children did not make. It takes
 * Landlock's ABI 6, and unlike Landlock's rules on files it leaves mounts possible. */
bool kernel_scope_abstract_sockets(void);

/* How a child has ended. The figures include those of the children that it waited for. */
struct kernel_outcome {
    bool exited;        /* or else a signal ended it */
    int status;         /* the exit code, or the signal */
    double cpu_time;    /* in seconds */
    double peak_memory; /* resident bytes */
};

/* Waits for a child to end, and leaves it to be reaped. */
struct kernel_outcome kernel_read_outcome(int pid);
