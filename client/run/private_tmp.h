/* Gives an app a /tmp, a /var/tmp and a /dev/shm of its own, in a mount namespace. For Linux. */
#pragma once

#include <stdbool.h>

enum { PRIVATE_TMP = 1, PRIVATE_VAR_TMP = 2, PRIVATE_SHM = 4 };

struct private_tmp {
    unsigned places;
    const char *source; /* the directory that is mounted on /tmp and /var/tmp */
    const char *mps;    /* the place in it for the sockets of NVIDIA's MPS, or NULL */
    char uid_map[32], gid_map[32];
};

#define MPS_DIRECTORY "/tmp/nvidia-mps"

struct private_tmp private_tmp_plan(unsigned places, const char *source);
/* Whether the system lets this user do it. It starts a process to find out. */
bool private_tmp_is_possible(void);
/* For the new process: it makes only system calls, and fails with errno set. */
bool private_tmp_enter(const struct private_tmp *);
