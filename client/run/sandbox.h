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

/* What is the same for every app, worked out once. */
struct sandbox;

/* `secrets` are the paths that no app may read, besides the current directory and users' homes. */
struct sandbox *sandbox_new(const struct strings *secrets);
void sandbox_free(struct sandbox *);

/* The rest is for Linux. */
struct launch;
struct app_confinement;
/* Can block. NULL on failure. */
struct app_confinement *confinement_new(const struct launch *, struct error *);
/* Confines the calling process for good. It makes only system calls, and fails with errno
 * set. */
bool confinement_enter(const struct app_confinement *);
void confinement_free(struct app_confinement *);

/* For Windows: sets the token and the limits with which one app starts. It can block. */
struct job_start;
bool confine_job(const struct launch *, struct job_start *, struct error *);
