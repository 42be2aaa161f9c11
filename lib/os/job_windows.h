/* Processes in job objects. A job holds all that its first process starts, and Windows ends them
 * when its last handle is closed, as it is when the daemon dies. */
#pragma once

#include "lib/os/windows.h"

struct job_start {
    const wchar_t *program, *directory; /* absolute; the second may be NULL */
    const char *line;                   /* the whole command line */
    const wchar_t *environment;         /* a block, or NULL for the daemon's */
    HANDLE token;                       /* or NULL for the daemon's */
    HANDLE output, errors;              /* or NULL to discard what it writes there */
    DWORD priority;                     /* a class, or 0 */
    DWORD limits, desktop_limits;       /* JOB_OBJECT_LIMIT_ and JOB_OBJECT_UILIMIT_ flags */
};

/* Can block. Returns the process's id, which names a tree until tree_close; or 0, with the cause in
 * GetLastError. */
int job_start(const struct job_start *);

/* On Windows a tree is a job object, and is named by the id of its first process. */

void tree_register(int pid, HANDLE process, HANDLE job); /* takes over both handles */
HANDLE tree_root(int pid);                               /* borrowed until tree_close */
double tree_root_peak(int pid);                          /* of its resident bytes */
/* Kills it, and waits for a few seconds at most until its processes have let go of their files. */
void tree_drain(int pid);
void tree_close(int pid);
