/* Keeps an app to the system's files, its own and temporary space. docs/security.md has the rules.
 */
#pragma once

#include "lib/error.h"
#include "lib/text.h"

enum confinement {
    CONFINE_NOTHING,
    CONFINE_PRIVILEGES, /* it has those of a plain user, and no desktop */
    CONFINE_FILES,
    CONFINE_FILES_AND_SIGNALS,
};

/* The most that this system can do. */
enum confinement confine_ability(void);

/* What is the same for every app, worked out once. */
struct fence;

/* `secrets` are the paths that no app may read, besides the current directory and users' homes. */
struct fence *fence_new(const struct strings *secrets);
void fence_free(struct fence *);
/* Whether apps may use the system's temporary directory. They may not if it holds a secret. */
bool fence_shares_tmp(const struct fence *);

/* The rest is for Linux. Can block. The rules for one app, as a descriptor for the caller to close,
 * or -1. */
int confine_prepare(const struct fence *, const char *slot, const char *project, bool gpu,
                    struct error *);
/* Binds the calling process for good. It makes only system calls. */
bool confine_enter(int rules);
