/* What the service's files need of background_windows.c. */
#pragma once

#include "lib/os/os.h"

#define SERVICE_NAME L"Gleaner"

enum { STOP_PATIENCE_MS = 120000 }; /* more than the daemon can take to exit */

/* From any thread, and at any time. */
void background_request_stop(void);

/* Whether an installed BOINC would use this directory. */
bool directory_is_boincs(const char *path);
/* Takes the mutex by which BOINC keeps to one client a host. NULL with an error if it is taken. */
HANDLE boinc_lock_out(struct error *);

/* The service runs a copy of the programs in Program Files, where every account can read it and
 * only an administrator can change it. The first returns the daemon's new path, or NULL. */
char *programs_install(struct error *);
void programs_remove(void);
