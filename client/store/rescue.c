#include "client/store/rescue.h"

#include "client/store/tables.h"
#include "lib/fs.h"

enum { SKIPS_MOST = 20000 };

bool database_is_sound(const char *path)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *check = NULL;
    int status = sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(database, "PRAGMA quick_check(1)", -1, &check, NULL);
    if (status == SQLITE_OK && (status = sqlite3_step(check)) == SQLITE_ROW &&
        !text_equal((const char *)sqlite3_column_text(check, 0), "ok"))
        status = SQLITE_CORRUPT;
    sqlite3_finalize(check);
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) /* closing would write to it */
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(database);
    return status != SQLITE_CORRUPT && status != SQLITE_NOTADB;
}

static sqlite3_stmt *prepare(sqlite3 *database, char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static double query(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = prepare(database, sqlite3_mprintf("%s", sql));
    double value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_double(statement, 0) : 0;
    sqlite3_finalize(statement);
    return value;
}

/* A bad page ends a scan, so the scan is begun again further and further on. */
static void copy_table(sqlite3 *from, sqlite3 *to, const char *name)
{
    sqlite3_stmt *read = prepare(
        from, sqlite3_mprintf("SELECT rowid, * FROM \"%w\" WHERE rowid > ? ORDER BY rowid", name));
    int columns = sqlite3_column_count(read);
    struct buf places = { 0 };
    for (int i = 1; i < columns; i++)
        buf_puts(&places, i > 1 ? ", ?" : "?");
    sqlite3_stmt *write =
        prepare(to, sqlite3_mprintf("INSERT INTO \"%w\" VALUES (%s)", name, buf_text(&places)));
    int64_t last = 0;
    for (int skips = 0, status = 0; read && write && status != SQLITE_DONE && skips < SKIPS_MOST;) {
        sqlite3_bind_int64(read, 1, last);
        while ((status = sqlite3_step(read)) == SQLITE_ROW &&
               sqlite3_column_int64(read, 0) > last &&
               sqlite3_column_int64(read, 0) < INT64_MAX / 2) {
            last = sqlite3_column_int64(read, 0);
            for (int i = 1; i < columns; i++)
                sqlite3_bind_value(write, i, sqlite3_column_value(read, i));
            sqlite3_step(write);
            sqlite3_reset(write);
        }
        sqlite3_reset(read);
        last += 1 + skips++ / 200;
    }
    sqlite3_finalize(write);
    sqlite3_finalize(read);
    buf_free(&places);
}

static bool copy_rows(const char *path, const char *draft, struct rescue *rescue,
                      struct error *error)
{
    sqlite3 *from = NULL, *to = NULL;
    sqlite3_open_v2(path, &from, SQLITE_OPEN_READONLY, NULL);
    sqlite3_exec(from, "PRAGMA writable_schema = ON", NULL, NULL, NULL); /* reads a cut file too */
    char *stamp =
        text_format("PRAGMA application_id = %.0f; PRAGMA user_version = %.0f; BEGIN",
                    query(from, "PRAGMA application_id"), query(from, "PRAGMA user_version"));
    bool ok = (sqlite3_open(draft, &to) == SQLITE_OK || database_error(to, error)) &&
              database_run(to, stamp, error);
    sqlite3_stmt *tables =
        prepare(from, sqlite3_mprintf("SELECT name, sql FROM sqlite_master WHERE type = 'table'"));
    int copied = 0;
    while (ok && sqlite3_step(tables) == SQLITE_ROW)
        if (sqlite3_exec(to, (const char *)sqlite3_column_text(tables, 1), NULL, NULL, NULL) ==
            SQLITE_OK) {
            copy_table(from, to, (const char *)sqlite3_column_text(tables, 0));
            copied++;
        }
    rescue->last_run = query(to, "SELECT now FROM machine, project");
    ok = ok && database_run(to, "COMMIT", error);
    sqlite3_finalize(tables);
    sqlite3_close(to);
    sqlite3_close(from);
    free(stamp);
    return ok && (copied || fs_replace(draft, "", 0, error));
}

static bool move_aside(const char *path, const char *to, const char *suffix, struct error *error)
{
    char *old = text_format("%s%s", path, suffix), *new = text_format("%s%s", to, suffix);
    bool ok = !fs_exists(old) || fs_rename(old, new, error);
    free(old);
    free(new);
    return ok;
}

bool database_rescue(const char *path, struct rescue *rescue, struct error *error)
{
    int number = 0;
    do
        snprintf(rescue->kept_as, sizeof rescue->kept_as, "%s.damaged%d", path, ++number);
    while (fs_exists(rescue->kept_as));
    char *draft = text_format("%s.rescued", path);
    bool ok = fs_replace(draft, "", 0, error) && copy_rows(path, draft, rescue, error) &&
              move_aside(path, rescue->kept_as, "", error) &&
              move_aside(path, rescue->kept_as, "-wal", error) &&
              move_aside(path, rescue->kept_as, "-shm", error) && fs_rename(draft, path, error) &&
              fs_sync_parent(path, error);
    free(draft);
    return ok || error_wrap(error, _("%s is damaged, and cannot be rebuilt"), path);
}
