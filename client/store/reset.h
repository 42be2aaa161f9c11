/* What adopting BOINC's state needs of a database that is not open. */
#pragma once

#include "lib/crypto.h"

/* The digest of the state file that it was last made from, or "". False if the database is absent,
 * empty or unreadable. */
bool store_peek_adopted(const char *path, struct hex128 *);
/* Copies the database to PATH.old, and deletes its records. */
bool store_reset(const char *path, struct error *);
