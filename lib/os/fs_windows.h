/* What the files that implement fs.h for Windows share. A link is a symbolic link or a junction.
 * Failures leave their cause in GetLastError. */
#pragma once

#include "lib/os/windows.h"

/* Failures of Gleaner's own, with the bit that Windows leaves to programs. */
enum { FOUND_LINK = APPLICATION_ERROR_MASK, FOUND_ALIAS };

enum intent { TO_LOOK, TO_CHANGE, TO_MAKE }; /* the last also makes missing directories */

/* The path as the system takes it, once its directories have been checked; or NULL. */
wchar_t *name_locate(const char *path, enum intent);
wchar_t *name_below(const wchar_t *directory, const wchar_t *name);
HANDLE name_find_first(const wchar_t *pattern, WIN32_FIND_DATAW *);
bool name_find(const wchar_t *path, WIN32_FIND_DATAW *);
bool name_is_link(const wchar_t *path);
void name_make_writable(const wchar_t *path);
bool name_delete(const wchar_t *path, bool directory, bool patient);

/* These three look at GetLastError. Virus scanners and indexers hold a new file for a moment, so
 * name_should_retry sleeps, for longer each time. Start with `wait` at 0. */
bool name_was_absent(void);
bool name_error(struct error *, int code, const char *path);
bool name_should_retry(DWORD *wait);

bool entry_is_link(const WIN32_FIND_DATAW *);
bool entry_is_directory(const WIN32_FIND_DATAW *);
bool file_read_status(const wchar_t *path, BY_HANDLE_FILE_INFORMATION *);
void free_keeping_error(void *);

static inline int64_t join_halves(DWORD high, DWORD low)
{
    return (int64_t)high << 32 | low;
}
