/* The tables of gleaner.db, and SQLite calls that report a struct error.
 *
 * Each kind of record has a table, whose columns are `id`, `owner`, `links`, the record's stored
 * fields, and `checksum`. A task's `owner` is its app version, and that of an app, a file or a
 * version is its project. The table of finished tasks has only `id` and its fields. */
#pragma once

#include <sqlite3.h>

#include "client/core/core.h"

enum { FORMAT_VERSION = 1, APPLICATION_ID = 0x474c4e52 /* "GLNR" */ };

/* Sets the error from the database's last one, and returns false. */
bool database_error(sqlite3 *, struct error *);
/* The caller closes the database even after a failure. */
bool database_open(sqlite3 **, const char *path, int flags, struct error *);
bool database_run(sqlite3 *, const char *sql, struct error *);
/* Compiles a statement, or returns NULL. */
sqlite3_stmt *database_compile(sqlite3 *, struct error *, const char *format, ...) PRINTF(3, 4);
/* Runs a query, and gives the first column of its first row. */
bool database_number(sqlite3 *, const char *sql, double *, struct error *);

/* Fails for another program's database and for a newer format. `format` is 0 for an empty one. */
bool database_check_format(sqlite3 *, int *format, struct error *);
/* Marks the database as Gleaner's, in the present format. */
bool database_stamp(sqlite3 *, struct error *);
/* Adds the tables and columns that the database lacks. */
bool database_prepare(sqlite3 *, struct error *);

enum { HISTORY_TABLE = RECORD_KINDS, TABLES };
enum { FIXED_COLUMNS = 3 /* id, owner and links */, COLUMNS_MOST = 96 };

struct table {
    const char *name;
    bool of_records;                    /* false for the history */
    struct field columns[COLUMNS_MOST]; /* the offsets count from the start of the record */
    size_t count;
};

/* `kind` is a record_kind, or HISTORY_TABLE. */
const struct table *table_of(size_t kind);
/* Compiles the statement that writes a row. Its parameters are all the columns, in order. */
sqlite3_stmt *table_compile_save(sqlite3 *, const struct table *, struct error *);
/* Compiles a query for the rows below an id, in order, with all the columns but the checksum. */
sqlite3_stmt *table_compile_select(sqlite3 *, const struct table *, int64_t below, struct error *);
/* Copies the fields of that query's row into a record. */
void table_read_fields(const struct table *, sqlite3_stmt *row, void *record);

/* A row's checksum is the sum of the checksums of its values that are not NULL. */
int64_t checksum_of_number(double);
int64_t checksum_of_text(const char *, size_t size);

int64_t record_owner(const struct record *);
/* Writes `links`, which holds what no field can. It has a line "UNTIL INTERVAL RESOURCE" for each
 * back-off of a project, or "FILE_ID FLAGS OPEN_NAME" for each file of a version or a task. */
void record_write_links(const struct client *, const struct record *, struct buf *);
enum link_flag { LINK_OUTPUT = 1, LINK_MAIN = 2, LINK_COPY = 4, LINK_OPTIONAL = 8 };

/* Restores records into a client. They must come in the order of their kinds, and of their ids. */
struct loader;
struct loader *loader_new(struct client *);
struct record *loader_blank(struct loader *, enum record_kind);
/* If the record refers to one that is missing, frees it and returns false. */
bool loader_take(struct loader *, struct record *, int64_t owner, char *links);
void loader_free(struct loader *);
