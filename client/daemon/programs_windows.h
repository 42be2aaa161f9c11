/* The service's copy of the programs, in Program Files: every account can read it there, and only
 * an administrator can change it. */
#pragma once

#include "lib/util/util.h"

/* Copies what came with this program, and returns the daemon's new path or NULL. */
char *programs_install(struct error *);
void programs_remove(void);
