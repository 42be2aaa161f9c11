/* Access lists that keep a computer's other users out. */
#pragma once

#include "lib/os/windows.h"

/* A list, in SDDL, with the entries of `old` (which may be NULL) other than those for all users.
 * It gives full control to this user, the system and administrators. `had_crowd` tells whether any
 * was left out. The caller frees it. */
char *access_without_crowds(const ACL *old, bool *had_crowd);

/* For a new file in a directory: what keeps other users out, to be freed by LocalFree, or NULL if
 * the directory's own list does. */
PSECURITY_DESCRIPTOR access_for_private_file(const wchar_t *directory);

/* Closes a directory and all in it to other users, and opens it to one more account, given as a SID
 * in text. With `keep_named`, accounts that it names stay. */
bool access_close_directory(const char *path, const char *account, bool keep_named, struct error *);
