/* The daemon's store port: gleaner.db, an SQLite database in WAL mode. docs/state.md has the
 * format. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

#define STORE_FILE "gleaner.db"

struct store;

/* If the database is damaged, sets it aside and saves what it can, and sets `damaged`. Rows that
 * are no newer than `export_time` are dropped, so that the export is adopted in their place. */
bool store_mend(const char *path, double export_time, struct log *, bool *damaged, struct error *);

/* Opens or creates the database, restores its records into the client, and sets
 * client->ports.store. A database that cannot be understood is left as it is. */
struct store *store_open(uv_loop_t *, struct client *, const char *path, struct error *);
void store_renew_identity(struct store *); /* with the next commit: see identity.h */
const struct history *store_history(const struct store *);
void store_close(struct store *); /* when no commit is in flight */
