/* Between fs.c and the platform's part of fs.h. */
#pragma once

#include "lib/os/fs.h"

enum {
    TREE_DEPTH_LIMIT = 200, /* each level holds a descriptor */
    TRUSTED_LEVELS = 2,     /* no app can have made the first levels of a relative path */
};

/* From the platform. */
bool fs_system_sync(FILE *, const char *path, struct error *);
/* The data, and the permissions that a copy keeps. */
bool fs_system_copy(FILE *in, FILE *out, const char *to, struct error *);
/* Gives a draft the permissions of the file that it is to replace. */
void fs_system_keep_mode(FILE *draft, const char *path);
bool fs_system_list(const char *directory, struct strings *names, struct error *);

/* From fs.c. */
/* fs_replace for a path that is no link. */
bool fs_replace_target(const char *path, const char *data, size_t size, struct error *);
