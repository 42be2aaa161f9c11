/* Confines an app to the system's files, its own files and temporary space. docs/security.md has
 * the rules. */
#pragma once

#include "lib/util/util.h"

enum confinement {
    CONFINE_NOTHING,
    CONFINE_PRIVILEGES, /* it has only a plain user's privileges, and no desktop */
    CONFINE_FILES,
    CONFINE_FILES_AND_SIGNALS,
};

/* The most that this system can do. */
enum confinement confine_ability(void);

/* `secrets` are the paths that no app may read, besides the current directory and users' homes. */
struct sandbox *sandbox_new(const struct strings *secrets);
void sandbox_free(struct sandbox *);

/* The rest is for Linux. */
struct launch;
/* Can block. NULL on failure. */
struct app_confinement *confinement_new(const struct launch *, struct error *);
/* Confines the calling process for good. It makes only system calls, and fails with errno
 * set. */
bool confinement_enter(const struct app_confinement *);
void confinement_free(struct app_confinement *);

/* For Windows: sets the token and the limits with which one app starts. It can block. */
struct job_start;
bool confine_job(const struct launch *, struct job_start *, struct error *);

/* Gives an app a /tmp, a /var/tmp and a /dev/shm of its own, in a mount namespace. For Linux. */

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

/* Keeps an app from local services, such as the session bus and the SSH agent, where Landlock
 * cannot. For Linux. */

/* From here on the process can make no Unix socket that could reach such a service. Connected pairs
 * remain, and so does SOCK_SEQPACKET, which NVIDIA's driver needs. It makes only system calls, and
 * needs PR_SET_NO_NEW_PRIVS. */
bool socket_filter_enter(void);
