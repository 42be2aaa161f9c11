/* What taking over BOINC's state needs from a database that is not open yet. */
#include "client/store/private.h"

bool store_peek_adopted(const char *path, struct hex128 *digest)
{
    sqlite3 *database = NULL;
    struct error unused;
    sqlite3_stmt *row =
        database_open(&database, path, SQLITE_OPEN_READWRITE, &unused)
            ? database_compile(database, &unused, "SELECT ifnull(adopted, '') FROM machine")
            : NULL;
    bool found = sqlite3_step(row) == SQLITE_ROW;
    if (found)
        snprintf(digest->text, sizeof digest->text, "%s", sqlite3_column_text(row, 0));
    sqlite3_finalize(row);
    sqlite3_close(database);
    return found;
}

bool store_reset(const char *path, struct error *error)
{
    struct buf sql = { 0 };
    buf_puts(&sql, "PRAGMA synchronous = FULL; BEGIN;");
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        buf_printf(&sql, "DELETE FROM %s;", table_of(kind)->name);
    buf_puts(&sql, "COMMIT");
    sqlite3 *database = NULL;
    char *copy = text_format("%s.old", path);
    bool ok = fs_copy_secret(path, copy, error) &&
              database_open(&database, path, SQLITE_OPEN_READWRITE, error) &&
              database_run(database, sql.data, error);
    sqlite3_close(database);
    free(copy);
    buf_free(&sql);
    return ok || error_wrap(error, "%s", path);
}
