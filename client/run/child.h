/* Starts, watches and ends the processes of an app. Each platform has a file that implements
 * this. */
#pragma once

#include "client/core/core.h"
#include "client/run/sandbox.h"
#include "lib/os/os.h"

/* Numbered as the option process_priority is. */
enum child_priority {
    PRIORITY_IDLE, /* it gets only the time that nothing else wants */
    PRIORITY_LOW,  /* for an app that mostly waits, and must not hold up its GPU or its child */
    PRIORITY_NORMAL,
    PRIORITY_RAISED,
    PRIORITY_HIGH,
    PRIORITY_HIGHEST,
    PRIORITY_UNCHANGED,
};

struct launch {
    struct strings words; /* the program's path from `directory`, then its arguments */
    char *arguments;      /* the same arguments before they were split */
    char *directory;
    char *library_path;            /* searched for shared libraries first */
    char *home, *temporary;        /* absolute, or NULL to leave them as they are */
    struct strings passed;         /* more variables to pass on; a name may end in a star */
    struct strings variables;      /* as NAME=VALUE; they replace any others */
    const struct sandbox *sandbox; /* NULL leaves the app unconfined */
    struct grants grants;
    struct enclosure *enclosure; /* its cell, or NULL */
    int channel;                 /* if not 0, a descriptor that the app gets as number 3 */
    char *project_directory;
    struct strings own_files; /* the user's, which may be links out of that directory */
    bool uses_gpu;
    bool shares_files; /* the daemon's group may write to what it makes, as its graphics app must */
    FILE *stderr_file; /* open for appending */
    enum child_priority priority;
};

/* The environment variables that an app gets, as NAME=VALUE. Only known ones are passed on, since a
 * shell or a cluster may have put secrets in any other. */
struct strings environment_for_app(const struct launch *);

/* For Linux: all of its environment. */
struct strings child_environment(const struct launch *);

/* Turns the data directory's absolute path into the form that apps are given. The caller frees
 * it. */
char *child_data_directory(const char *);

/* Can block. */
struct child *child_start(const struct launch *, int *pid, struct error *);

/* Some systems share the CPUs among sessions before they look at priorities. This lowers the
 * priority of the daemon's whole session, or restores it. False if it should be tried again
 * later. */
bool children_yield(bool);

/* Whether a signal has continued the daemon, or has stopped or continued the app, since the last
 * call. */
bool children_parent_was_continued(void);
bool child_was_stopped(const struct child *);
/* Calls back once the app has ended and its process group or job is killed. Only `kind`, `code`,
 * `cpu_time` and perhaps `reason` of the ending are set. The child is freed afterwards. */
typedef void child_handler(void *context, struct ending *);
void child_watch(struct child *, uv_loop_t *, child_handler *, void *context);
