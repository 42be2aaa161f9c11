/* A database on a network file system. SQLite's index of the journal is a file that processes map
 * and share, which other hosts do not see coherently. */
#pragma once

#include "lib/base.h"

bool remote_holds(const char *path);
/* From here on, a database that this process opens is locked against all others, and that index
 * stays in its own memory. */
void remote_lock_databases(void);
