/* Helpers that the *_windows.c files share. */
#pragma once

#include <winsock2.h>

#include "lib/util/util.h"

/* Between UTF-8 and UTF-16. The caller frees the result. */
wchar_t *wide_from(const char *);
char *text_from_wide(const wchar_t *);
/* The same for a path, which comes out absolute and free of the limit of 260 characters. */
wchar_t *wide_path(const char *);
/* Whether two paths lead to one file or directory. */
bool paths_are_same_file(const char *, const char *);

/* Appends a space and a word, quoted so that the program gets it back as it is. */
void command_line_add(struct buf *, const char *word);

/* Like error_system, for GetLastError. With no subject there is only the system's text. */
bool error_windows(struct error *, int code, const char *subject);

HANDLE handle_of(FILE *);

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

#define GLEANER_KEY L"SOFTWARE\\Gleaner"
#define BOINC_KEY L"SOFTWARE\\Space Sciences Laboratory, U.C. Berkeley\\BOINC Setup"

/* A text under HKEY_LOCAL_MACHINE, with its variables expanded, or NULL. The caller frees it. */
char *registry_text(const wchar_t *key, const wchar_t *name);

/* The account that this process runs under. It lasts as long as the process. */
PSID own_sid(void);

/* An access list that admits only that account and the system. The caller provides its
 * memory. */
struct own_acl {
    DWORD room[(sizeof(ACL) + 2 * (sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE)) / 4];
};

ACL *own_acl_make(struct own_acl *);

static inline double seconds_of_filetime(FILETIME time)
{
    return ((double)time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) / 1e7;
}
