/* Starting, watching and ending the processes of an app. One file a platform implements this. */
#pragma once

#include <uv.h>

#include "client/core/event.h"

enum child_priority {
    PRIORITY_UNCHANGED,
    PRIORITY_LOW,  /* it mostly waits, and a GPU or a child of its own must not wait for it */
    PRIORITY_IDLE, /* it gets only the time that nothing else wants */
};

struct launch {
    struct strings words; /* the program's path from `directory`, then its arguments */
    char *directory;
    char *library_path; /* searched for shared libraries first */
    enum child_priority priority;
};

struct child;

/* Can block. The app's standard error is appended to stderr.txt in its directory. */
struct child *child_start(const struct launch *, struct error *);
int child_pid(const struct child *);

/* Calls back once the app has ended and all that it started is killed. Only `kind`, `code` and
 * `cpu_time` of the ending are set. The child is freed afterwards. */
typedef void child_handler(void *context, struct ending *);
void child_watch(struct child *, uv_loop_t *, child_handler *, void *context);

/* These act on a process with all that it started, also one of an earlier client. */
void process_terminate(int pid);
void process_kill(int pid);
double process_memory(int pid); /* resident bytes; can block */
