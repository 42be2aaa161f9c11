/* What the daemon's Windows files share. */
#pragma once

#include "lib/os/os.h"

#define SERVICE_NAME L"Gleaner"

enum { STOP_PATIENCE_MS = 120000 }; /* more than the daemon can take to exit */

/* Asks the daemon to exit. Any thread may call it, even before the loop exists. */
void background_request_stop(void);

/* Whether an installed BOINC would use this directory. */
bool directory_is_boincs(const char *path);
/* Takes the mutex with which BOINC allows one client on a host. NULL with an error if another
 * process has it. */
HANDLE boinc_lock_out(struct error *);

/* The service runs a copy of the programs in Program Files, where every account can read it and
 * only an administrator can change it. The first returns the daemon's new path, or NULL. */
char *programs_install(struct error *);
void programs_remove(void);
