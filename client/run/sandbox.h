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

/* Takes out of a launch's grants the paths that are missing or would expose a secret. Returns false
 * if there was one, and says why. It can block. */
struct launch;
bool sandbox_vet_grants(struct launch *, struct error *);
/* For an app that has failed: the element of gleaner.xml that would give it what its last words say
 * it was denied, or NULL. It can block, and the caller frees the text. */
char *denial_find_grant(const struct launch *, const char *stderr_path);

/* The rest is for Linux. */

bool sandbox_may_grant(const struct sandbox *, const char *path); /* can block */
/* For a path with no link in it: whether it is private, and whether every app may use it. */
bool sandbox_hides(const struct sandbox *, const char *real);
bool sandbox_opens(const struct sandbox *, const char *real, bool for_writing);
/* Tells a cell what the launch may and may not see. It can block. */
struct cell_order;
void sandbox_describe(const struct launch *, struct cell_order *);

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
/* After that: gives it pseudo-terminals of its own, in place of the user's. */
bool private_terminals_enter(void);
