/* The token with which an app runs: a copy of the daemon's, reduced to a plain user's rights. */
#pragma once

#include "lib/os/app_access_windows.h"

enum { RESTRICTING_MOST = 6 };

struct restricting_sids {
    SID_AND_ATTRIBUTES items[RESTRICTING_MOST];
    DWORD count;
    struct sid room[RESTRICTING_MOST];
};

/* Lists the SIDs that must allow whatever a project's app does: those through which Windows opens
 * its own files and the session's objects to everyone, and the two for apps. The user's is not
 * among them, so the user's files are closed. */
void app_token_list_sids(const char *project, struct restricting_sids *);

/* With a project's directory the token is also restricted to those SIDs. Returns NULL on failure,
 * with the cause in GetLastError. */
HANDLE app_token_new(const char *project);
