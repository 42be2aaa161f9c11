/* Access lists that keep a computer's other users out. */
#pragma once

#include "lib/os/windows.h"

/* Returns an access list in SDDL, which the caller frees. It has the entries of `old` (which may
 * be NULL) except those for groups such as Everyone, and gives full control to this user, the
 * system and administrators. `was_public` tells whether `old` let such a group in. */
char *access_without_public_groups(const ACL *old, bool *was_public);

/* The security descriptor that keeps other users out of a new file in a directory, or NULL if
 * the directory's own list already does. Free it with LocalFree. */
PSECURITY_DESCRIPTOR access_for_private_file(const wchar_t *directory);

/* Closes a directory and all that is in it to other users, and opens it to one more account,
 * given as a SID in text. With `keep_named`, the single accounts in its present list keep their
 * access. */
bool access_close_directory(const char *path, const char *account, bool keep_named, struct error *);
