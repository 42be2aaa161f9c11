/* A process with all that it has started, whether or not this client started it. */
#pragma once

#include "lib/base.h"

struct vitals {
    double memory;   /* resident bytes */
    double cpu_time; /* with that of children that have ended */
    double io;       /* bytes written anywhere, or read from a disk */
    double gpu_time; /* as far as the kernel's drivers count it */
    bool busy;       /* a thread is waiting for a CPU or a disk */
};

/* These can block. */
double tree_memory(int pid);
struct vitals tree_vitals(int pid);

void tree_terminate(int pid);
void tree_kill(int pid);

/* Makes what an app leaves behind stay a descendant of this process, so that it can be found. */
void strays_adopt(void);
/* Kills those that work in `directory` (absolute), or all for NULL. */
void strays_kill(const char *directory);
