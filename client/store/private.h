/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/store/store.h"
#include "client/store/tables.h"

/* Restores every record of the database into the client. */
bool store_load(sqlite3 *, struct client *, struct error *);

/* Makes the trigger that bounds the table, and finds the last id. */
bool history_open(struct history *, sqlite3 *, struct error *);
const struct finished *history_add(struct history *, const struct client *, const struct task *);
void history_free(struct history *);
/* Calls back with the stored rows below an id, oldest first. */
bool history_each(sqlite3 *, int64_t below, void (*take)(const struct finished *, void *),
                  void *context, struct error *);

/* The projects' latest sequence numbers, which show whether the database has gone back in time. It
 * is written after a commit and not synced, so it can only be too old, which does no harm. */
#define SEQNO_FILE "gleaner_seqno"

/* The texts of IDENTITY_FILE and SEQNO_FILE. The caller frees them. */
char *identity_text(const struct client *);
char *seqno_text(const struct client *);

struct rescue {
    char kept_as[300]; /* the new name of the damaged file */
    double last_run;   /* by the rescued rows, or 0 if they lack the host or every project */
};

/* Returns false only for damage, and not for a database that is absent or cannot be opened. */
bool database_is_sound(const char *path);
/* Renames the database and its log to PATH.damagedN. */
bool database_set_aside(const char *path, struct rescue *, struct error *);
/* Sets the database aside, and replaces it with one that has every row that can still be read. */
bool database_rescue(const char *path, struct rescue *, struct error *);
