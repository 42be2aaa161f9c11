/* One table a kind of record. Its columns are `id`, `owner`, `links`, and the record's stored
 * fields. `owner` is the version of a task, and the project of everything else in one. */
#pragma once

#include <sqlite3.h>

#include "client/core/client.h"

enum { FIXED_COLUMNS = 3, COLUMNS_MOST = 96 };

struct table {
    const char *name;
    struct field columns[COLUMNS_MOST]; /* the offsets count from the start of the record */
    size_t count;
};

void table_describe(struct table *, enum record_kind);
/* Creates the table, or adds the columns that it lacks. */
bool table_prepare(sqlite3 *, const struct table *, struct error *);
/* "id, owner, links, ..." */
void table_list_columns(const struct table *, struct buf *);

int64_t record_owner(const struct record *);
/* What no field can hold, as lines of text: a project's back-offs, or file references. */
void record_write_links(const struct client *, const struct record *, struct buf *);

/* load.c */
bool store_load(sqlite3 *, const struct table tables[RECORD_KINDS], struct client *,
                struct error *);

/* Sets the error from the database's last one, and returns false. */
bool database_error(sqlite3 *, struct error *);
bool database_run(sqlite3 *, const char *sql, struct error *);

enum link_flag { LINK_OUTPUT = 1, LINK_MAIN = 2, LINK_COPY = 4, LINK_OPTIONAL = 8 };
