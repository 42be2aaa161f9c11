/* Shared by the files of the run port. */
#pragma once

#include "client/run/run.h"

struct run {
    uv_loop_t *loop;
    struct client *client;
    char *directory;
    struct list processes;
    uv_timer_t timer;
    double next_tick, watched_until; /* on the monotonic clock */
    bool surveying;
};

/* process.c */
void process_start(void *self, struct task *);
void process_signal(void *self, struct task *, enum task_signal);
