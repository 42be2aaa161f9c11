/* Finds damage in the database, and copies what is left of a damaged one into a new one. The schema
 * may be damaged too, so a column is recognised even with two wrong bytes in its name. */
#include <limits.h>

#include "client/store/private.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { SKIPS_MOST = 20000, MISSPELT_MOST = 2 };

/* A pass over a table as it is on disk. */
struct scan {
    sqlite3_stmt *rows; /* the rowid, and then every column; NULL if the table cannot be read */
    const char **names; /* the right name of each column, or NULL if it is not Gleaner's */
    int count;
    int checksum; /* the place of that column, or 0 if the checksums cannot be used */
    bool misspelt;
};

static int differing_bytes(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *b; a++, b++)
        count += text_lower(*a) != text_lower(*b);
    return *a || *b ? INT_MAX : count;
}

/* Gives a name to the first unnamed column whose own name is within `tolerance` bytes of it. */
static bool name_column(struct scan *scan, const char *name, int tolerance)
{
    for (int i = 1; i < scan->count; i++)
        if (!scan->names[i] &&
            differing_bytes(text_or_empty(sqlite3_column_name(scan->rows, i)), name) <= tolerance) {
            scan->names[i] = name;
            scan->checksum = text_equal(name, "checksum") ? i : scan->checksum;
            return true;
        }
    return false;
}

/* A damaged comma or quote in the schema joins or splits columns, and shifts all that follow. A
 * damaged space becomes part of a name, which hides the column and so turns the checksums off. */
static bool columns_are_whole(const struct scan *scan)
{
    for (int i = 1; i < scan->count; i++) {
        const char *name = text_or_empty(sqlite3_column_name(scan->rows, i));
        const char *type = text_or_empty(sqlite3_column_decltype(scan->rows, i));
        bool has_type = differing_bytes(type, "INTEGER") <= 1 ||
                        differing_bytes(type, "REAL") <= 1 || differing_bytes(type, "TEXT") <= 1;
        if (scan->names[i] ? !has_type : !*type || name[strspn(name, NAME_BYTES)])
            return false;
    }
    return true;
}

static struct scan scan_begin(sqlite3 *database, const struct table *table)
{
    const char *known[COLUMNS_MOST + FIXED_COLUMNS + 1] = { "id", "owner", "links", "checksum" };
    size_t count = table->of_records ? FIXED_COLUMNS + 1 : 1;
    for (size_t i = 0; i < table->count; i++)
        known[count++] = table->columns[i].name;
    struct error unused;
    struct scan scan = { .rows = database_compile(
                             database, &unused,
                             "SELECT rowid, * FROM %s WHERE rowid > ? ORDER BY rowid",
                             table->name) };
    scan.count = sqlite3_column_count(scan.rows);
    scan.names = xcalloc((size_t)scan.count, sizeof *scan.names);
    bool found[COUNT(known)], complete = true;
    for (size_t i = 0; i < count; i++)
        found[i] = name_column(&scan, known[i], 0);
    for (size_t i = 0; i < count; i++) {
        bool guessed = !found[i] && name_column(&scan, known[i], MISSPELT_MOST);
        scan.misspelt |= guessed;
        complete &= found[i] || guessed;
    }
    scan.checksum = complete ? scan.checksum : 0;
    sqlite3_bind_int64(scan.rows, 1, INT64_MIN);
    if (table->of_records && !columns_are_whole(&scan)) {
        sqlite3_finalize(scan.rows);
        scan.rows = NULL;
    }
    return scan;
}

static void scan_end(struct scan *scan)
{
    sqlite3_finalize(scan->rows);

    free(scan->names);
}

static bool row_is_sound(const struct scan *scan)
{
    if (!scan->checksum || sqlite3_column_type(scan->rows, scan->checksum) == SQLITE_NULL)
        return true;
    int64_t sum = 0;
    for (int i = 0; i < scan->count; i++) {
        sqlite3_value *value = sqlite3_column_value(scan->rows, i);
        int type = i == scan->checksum || text_equal(scan->names[i], "id")
                       ? SQLITE_NULL
                       : sqlite3_value_type(value);
        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
            sum += checksum_of_number(sqlite3_value_double(value));
        else if (type != SQLITE_NULL)
            sum += checksum_of_text(sqlite3_value_blob(value), (size_t)sqlite3_value_bytes(value));
    }
    return sum == sqlite3_column_int64(scan->rows, scan->checksum);
}

/* A new database has no tables, and any other must have them all. */
static bool rows_are_sound(sqlite3 *database)
{
    double tables = 0;
    struct error unused;
    database_number(database, "SELECT count(*) FROM sqlite_master", &tables, &unused);
    bool sound = true;
    for (size_t kind = 0; sound && tables > 0 && kind < RECORD_KINDS; kind++) {
        struct scan scan = scan_begin(database, table_of(kind));
        sound = scan.rows && !scan.misspelt;
        while (sound && scan.checksum && sqlite3_step(scan.rows) == SQLITE_ROW)
            sound = row_is_sound(&scan);
        scan_end(&scan);
    }

    return sound;
}

static bool pages_are_sound(sqlite3 *database, struct error *error)
{
    sqlite3_stmt *check = database_compile(database, error, "PRAGMA quick_check(1)");
    bool sound =
        ((check && sqlite3_step(check) == SQLITE_ROW) || database_error(database, error)) &&
        (text_equal((const char *)sqlite3_column_text(check, 0), "ok") ||
         error_set(error, ERR_DAMAGED, "quick_check"));
    sqlite3_finalize(check);
    return sound;
}

/* One damaged byte in the header makes SQLite treat the file as read-only once it has read it. */
bool database_is_sound(const char *path)
{
    sqlite3 *database = NULL;
    struct error error = { 0 };
    int format = 0;
    bool opened = database_open(&database, path, SQLITE_OPEN_READWRITE, &error);
    bool writable = opened && !sqlite3_db_readonly(database, "main");
    bool damaged =
        opened && database_check_format(database, &format, &error) &&
                pages_are_sound(database, &error)
            ? !rows_are_sound(database) || (writable && sqlite3_db_readonly(database, "main"))
            : opened && error.code == ERR_DAMAGED;
    if (damaged) /* closing would write to it */
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(database);
    return !damaged;
}

/* A row with a wrong checksum is dropped, and a server can resend it. But other rows depend on
 * those of the host, a project and an app, so these keep the columns that identify them. With NULL
 * for `column`, asks whether the table keeps any. */
static bool is_kept_of_damaged(const char *table, const char *column)
{
    static const char *const kept[][2] = { { "machine", "now" },
                                           { "machine", "adopted" },
                                           { "project", "master_url" },
                                           { "app", "owner" },
                                           { "app", "name" } };
    for (size_t i = 0; i < COUNT(kept); i++)
        if (text_equal(table, kept[i][0]) && (!column || text_equal(column, kept[i][1])))
            return true;
    return false;
}

static bool is_copied(const struct scan *scan, int column)
{
    const char *name = scan->names[column];
    return name && !text_equal(name, "id") && !text_equal(name, "checksum");
}

static sqlite3_stmt *prepare_insert(sqlite3 *to, const char *table, const struct scan *scan)
{
    struct buf columns = { 0 }, places = { 0 };
    for (int i = 1; i < scan->count; i++)
        if (is_copied(scan, i)) {
            buf_printf(&columns, ", \"%s\"", scan->names[i]);
            buf_printf(&places, ", ?%d", i + 1);
        }
    struct error unused;
    sqlite3_stmt *insert = database_compile(to, &unused, "INSERT INTO %s (id%s) VALUES (?1%s)",
                                            table, buf_text(&columns), buf_text(&places));
    buf_free(&columns);
    buf_free(&places);
    return insert;
}

static void copy_row(const struct scan *scan, const char *table, sqlite3_stmt *insert)
{
    bool sound = row_is_sound(scan);
    if (!sound && !is_kept_of_damaged(table, NULL))
        return;
    sqlite3_clear_bindings(insert);
    for (int i = 0; i < scan->count; i++)
        if (!i || (is_copied(scan, i) && (sound || is_kept_of_damaged(table, scan->names[i]))))
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(scan->rows, i));
    sqlite3_step(insert);
    sqlite3_reset(insert);
}

/* A bad page ends a query, so the query is repeated from ever higher ids until it gets past. */
static void copy_table(sqlite3 *from, sqlite3 *to, const struct table *table)
{
    struct scan scan = scan_begin(from, table);
    sqlite3_stmt *read = scan.rows, *insert = prepare_insert(to, table->name, &scan);
    int64_t last = 0;
    for (int skips = 0, status = 0;
         read && insert && status != SQLITE_DONE && skips < SKIPS_MOST;) {
        sqlite3_bind_int64(read, 1, last);
        while ((status = sqlite3_step(read)) == SQLITE_ROW &&
               sqlite3_column_int64(read, 0) > last &&
               sqlite3_column_int64(read, 0) < INT64_MAX / 2) {
            last = sqlite3_column_int64(read, 0);
            copy_row(&scan, table->name, insert);
        }
        sqlite3_reset(read);
        last += 1 + skips++ / 200;
    }
    sqlite3_finalize(insert);
    scan_end(&scan);
}

/* The new database has this release's own schema, since the old one's may be what is damaged. */
static bool copy_rows(const char *path, const char *draft, struct rescue *rescue,
                      struct error *error)
{
    sqlite3 *from = NULL, *to = NULL;
    struct error unused;
    database_open(&from, path, SQLITE_OPEN_READONLY, &unused);
    database_run(from, "PRAGMA writable_schema = ON", &unused); /* to read a truncated file */
    bool ok = database_open(&to, draft, SQLITE_OPEN_READWRITE, error) &&
              database_run(to, "BEGIN", error) && database_stamp(to, error) &&
              database_prepare(to, error);
    for (size_t kind = 0; ok && kind < TABLES; kind++)
        copy_table(from, to, table_of(kind));
    database_number(to, "SELECT now FROM machine, project", &rescue->last_run, &unused);
    ok = ok && database_run(to, "COMMIT", error);
    sqlite3_close(to);
    sqlite3_close(from);

    return ok;
}

static bool move_aside(const char *path, const char *to, const char *suffix, struct error *error)
{
    char *old = text_format("%s%s", path, suffix), *new = text_format("%s%s", to, suffix);
    bool ok = !fs_exists(old) || fs_rename(old, new, error);
    free(old);
    free(new);
    return ok;
}

bool database_set_aside(const char *path, struct rescue *rescue, struct error *error)
{
    int number = 0;
    do
        snprintf(rescue->kept_as, sizeof rescue->kept_as, "%s.damaged%d", path, ++number);
    while (fs_exists(rescue->kept_as));
    return move_aside(path, rescue->kept_as, "", error) &&
           move_aside(path, rescue->kept_as, "-wal", error) &&
           move_aside(path, rescue->kept_as, "-shm", error);
}

bool database_rescue(const char *path, struct rescue *rescue, struct error *error)
{
    char *draft = text_format("%s.rescued", path);
    bool ok = fs_replace(draft, "", 0, error) && copy_rows(path, draft, rescue, error) &&
              database_set_aside(path, rescue, error) && fs_rename(draft, path, error) &&
              fs_sync_parent(path, error);
    free(draft);
    return ok || error_wrap(error, _("%s is damaged, and cannot be rebuilt"), path);
}
