/* One table a kind of record. Its columns are `id`, `owner`, `links`, the record's stored
 * fields, and `checksum`. `owner` is the version of a task, and the project of everything else in
 * one. */
#pragma once

#include <sqlite3.h>

#include "client/core/core.h"

enum { FIXED_COLUMNS = 3, COLUMNS_MOST = 96 };

struct table {
    const char *name;
    bool of_records;                    /* else it has only `id` beside its fields */
    struct field columns[COLUMNS_MOST]; /* the offsets count from the start of the record */
    size_t count;
};

void table_describe(struct table *, enum record_kind);
void table_describe_history(struct table *);
struct strings table_column_names(const struct table *); /* all of them */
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
/* Its parts, for rows that come from elsewhere. Records are taken in the order of their kinds. */
struct loader;
struct loader *loader_new(struct client *);
struct record *loader_blank(struct loader *, enum record_kind);
bool loader_take(struct loader *, struct record *, int64_t owner, char *links); /* or frees it */
void loader_free(struct loader *);

/* A row's checksum is the sum of those of its values that are not NULL. */
int64_t checksum_of_number(double);
int64_t checksum_of_text(const char *, size_t size);

enum { FORMAT_VERSION = 1, APPLICATION_ID = 0x474c4e52 /* "GLNR" */ };
/* Fails for another program's database and for a newer format. `format` is 0 for an empty one. */
bool database_check_format(sqlite3 *, int *format, struct error *);
bool database_stamp(sqlite3 *, struct error *);   /* as Gleaner's, in this format */
bool database_prepare(sqlite3 *, struct error *); /* gives it every table and column */

/* Sets the error from the database's last one, and returns false. */
bool database_error(sqlite3 *, struct error *);
bool database_run(sqlite3 *, const char *sql, struct error *);

enum link_flag { LINK_OUTPUT = 1, LINK_MAIN = 2, LINK_COPY = 4, LINK_OPTIONAL = 8 };
