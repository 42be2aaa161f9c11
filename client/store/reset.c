#include "client/store/store.h"
#include "client/store/tables.h"

static bool connect_to(const char *path, sqlite3 **database, struct error *error)
{
    return sqlite3_open_v2(path, database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK ||
           database_error(*database, error);
}

bool store_peek_adopted(const char *path, struct hex128 *digest)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *row = NULL;
    struct error unused;
    bool found =
        connect_to(path, &database, &unused) &&
        sqlite3_prepare_v2(database, "SELECT adopted FROM machine", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW;
    if (found)
        snprintf(digest->text, sizeof digest->text, "%s",
                 text_or_empty((const char *)sqlite3_column_text(row, 0)));
    sqlite3_finalize(row);
    sqlite3_close(database);
    return found;
}

bool store_reset(const char *path, struct error *error)
{
    struct buf sql = { 0 };
    struct table *table = NEW(struct table);
    buf_puts(&sql, "PRAGMA synchronous = FULL; BEGIN;");
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++) {
        table_describe(table, kind);
        buf_printf(&sql, "DELETE FROM %s;", table->name);
    }
    buf_puts(&sql, "COMMIT");
    sqlite3 *database = NULL;
    char *copy = text_format("%s.old", path);
    bool ok = fs_copy(path, copy, error) && connect_to(path, &database, error) &&
              database_run(database, sql.data, error);
    sqlite3_close(database);
    free(copy);
    free(table);
    buf_free(&sql);
    return ok || error_wrap(error, "%s", path);
}
