/* Between watch.c and the platform's way of hearing from the file system. */
#pragma once

#include "client/config/config.h"

#define SETTLE 0.2 /* an editor saves in several steps */
#define REST 3.0   /* between looks at a project's directory, where files come and go all day */

struct watch {
    uv_timer_t timer;
    struct sentry *sentry;
    struct config *config;
    void (*changed)(void *);
    void *context;
};

/* Has the files looked at, after at most this many seconds. */
void watch_look_within(struct watch *, double seconds);

/* It always returns one. With an error set, that one may hear nothing. */
struct sentry *sentry_open(uv_loop_t *, struct watch *, struct error *);
/* Listens for a change to this file, at least until the next look. */
void sentry_arm(struct sentry *, const char *path);
void sentry_close(struct sentry *);
