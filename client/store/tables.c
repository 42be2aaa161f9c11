#include "client/store/tables.h"

#include <assert.h>
#include <math.h>

#include <zlib.h>

#include "client/store/store.h"

static const struct {
    const char *name;
    struct {
        const struct field *fields;
        size_t offset;
    } parts[4];
} layouts[TABLES] = {
    [RECORD_MACHINE] = { "machine",
                         { { machine_fields, 0 },
                           { net_stats_fields, 0 },
                           { time_stats_fields, offsetof(struct machine, time) },
                           { proxy_fields, offsetof(struct machine, proxy) } } },
    [RECORD_PROJECT] = { "project",
                         { { project_fields, 0 },
                           { account_info_fields, offsetof(struct project, account) } } },
    [RECORD_APP] = { "app", { { app_fields, 0 } } },
    [RECORD_FILE] = { "file", { { file_fields, 0 } } },
    [RECORD_VERSION] = { "version", { { version_fields, 0 } } },
    [RECORD_TASK] = { "task",
                      { { task_fields, 0 },
                        { workunit_fields, offsetof(struct task, workunit) } } },
    [HISTORY_TABLE] = { "history", { { finished_fields, 0 } } },
};

/* Gleaner's own SQL is valid, so if SQLite refuses it, the schema must be damaged. */
bool database_error(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if (code == SQLITE_CANTOPEN && cause)
        return error_set(error, ERR_DATABASE, "%s", uv_strerror(uv_translate_sys_error(cause)));
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
                   code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH;
    return error_set(error, damaged ? ERR_DAMAGED : ERR_DATABASE, "%s", sqlite3_errmsg(database));
}

bool database_open(sqlite3 **database, const char *path, int flags, struct error *error)
{
    return sqlite3_open_v2(path, database, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
           database_error(*database, error);
}

bool database_run(sqlite3 *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_error(database, error);
}

sqlite3_stmt *database_compile(sqlite3 *database, struct error *error, const char *format, ...)
{
    struct buf sql = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(database, sql.data, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL))
        database_error(database, error);
    buf_free(&sql);
    return statement;
}

bool database_number(sqlite3 *database, const char *sql, double *value, struct error *error)
{
    sqlite3_stmt *query = database_compile(database, error, "%s", sql);
    bool ok = query && (sqlite3_step(query) == SQLITE_ROW || database_error(database, error));
    *value = ok ? sqlite3_column_double(query, 0) : 0;
    sqlite3_finalize(query);
    return ok;
}

static struct table tables[TABLES];

static void describe_tables(void)
{
    for (size_t kind = 0; kind < TABLES; kind++) {
        struct table *table = &tables[kind];
        table->name = layouts[kind].name;
        table->of_records = kind != HISTORY_TABLE;
        for (size_t i = 0; i < COUNT(layouts[kind].parts) && layouts[kind].parts[i].fields; i++)
            for (const struct field *field = layouts[kind].parts[i].fields; field->name; field++)
                if (field->flags & IN_STORE) {
                    assert(table->count < COLUMNS_MOST);
                    table->columns[table->count] = *field;
                    table->columns[table->count++].offset += layouts[kind].parts[i].offset;
                }
    }
}

const struct table *table_of(size_t kind)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, describe_tables);
    return &tables[kind];
}

/* SQLite keeps neither a NaN nor the sign of a zero. */
int64_t checksum_of_number(double number)
{
    uint64_t bits = 0;
    if (number != 0)
        memcpy(&bits, &number, sizeof bits);
    return isnan(number) ? 0 : (int64_t)(bits % INT32_MAX) + 1;
}

int64_t checksum_of_text(const char *text, size_t size)
{
    return (int64_t)crc32_z(0, (const Bytef *)text, size) + 1;
}

static void add_definition(struct buf *sql, const struct field *column)
{
    bool whole = column->type == FIELD_INT || column->type == FIELD_BOOL;
    buf_printf(sql, "\"%s\" %s", column->name,
               whole                        ? "INTEGER"
               : column->type == FIELD_REAL ? "REAL"
                                            : "TEXT");
}

static bool has_column(sqlite3 *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database, NULL, table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

/* Creates a table, or adds the columns that it lacks. New columns clear all checksums, and a
 * trigger clears that of a row which someone edits by hand, so that neither is taken for damage. */
static bool prepare_table(sqlite3 *database, const struct table *table, struct error *error)
{
    static const struct field checksum = { .name = "checksum", .type = FIELD_INT };
    struct buf sql = { 0 };
    const char *name = table->name;
    bool exists = has_column(database, name, "id");
    if (!exists)
        buf_printf(&sql, "CREATE TABLE %s (id INTEGER PRIMARY KEY%s", name,
                   table->of_records ? ", owner INTEGER, links TEXT" : "");
    for (size_t i = 0; i < table->count + table->of_records; i++) {
        const struct field *column = i < table->count ? &table->columns[i] : &checksum;
        if (!exists)
            buf_puts(&sql, ", ");
        else if (!has_column(database, name, column->name))
            buf_printf(&sql, "; ALTER TABLE %s ADD COLUMN ", name);
        else
            continue;
        add_definition(&sql, column);
    }
    buf_puts(&sql, exists ? "" : ")");
    if (sql.size && table->of_records)
        buf_printf(&sql,
                   "; UPDATE %s SET checksum = NULL WHERE checksum; CREATE TRIGGER IF NOT EXISTS "
                   "%s_edited AFTER UPDATE ON %s BEGIN UPDATE %s SET checksum = NULL WHERE id = "
                   "new.id; END",
                   name, name, name, name);
    bool ok = database_run(database, buf_text(&sql), error);
    buf_free(&sql);
    return ok;
}

bool database_prepare(sqlite3 *database, struct error *error)
{
    for (size_t kind = 0; kind < TABLES; kind++)
        if (!prepare_table(database, table_of(kind), error))
            return false;
    return true;
}

bool database_stamp(sqlite3 *database, struct error *error)
{
    char *sql = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                            FORMAT_VERSION);
    bool ok = database_run(database, sql, error);
    free(sql);
    return ok;
}

/* A header that is only a flipped bit or two away from Gleaner's is damaged, and not another
 * program's or a newer release's. Formats will always be numbered below 128. */
bool database_check_format(sqlite3 *database, int *format, struct error *error)
{
    double version = 0, id = 0, changes = 0;
    if (!database_number(database, "PRAGMA user_version", &version, error) ||
        !database_number(database, "PRAGMA application_id", &id, error) ||
        !database_number(database, "PRAGMA schema_version", &changes, error))
        return false;
    int owner = (int)id;
    *format = (int)version;
    unsigned difference = (unsigned)*format ^ FORMAT_VERSION;
    if (changes != 0 && owner != APPLICATION_ID)
        return error_set(error,
                         __builtin_popcount((unsigned)owner ^ APPLICATION_ID) <= 2 ? ERR_DAMAGED
                                                                                   : ERR_DATABASE,
                         _("it is another program's database"));
    return *format == 0 || *format == FORMAT_VERSION ||
           error_set(error,
                     difference >= 128 && __builtin_popcount(difference) == 1 ? ERR_DAMAGED
                                                                              : ERR_DATABASE,
                     _("it has format %d, from a newer Gleaner; this one reads up to %d"), *format,
                     FORMAT_VERSION);
}

static char *list_columns(const struct table *table)
{
    struct buf list = { 0 };
    buf_puts(&list, table->of_records ? "id, owner, links" : "id");
    for (size_t i = 0; i < table->count; i++)
        buf_printf(&list, ", \"%s\"", table->columns[i].name);
    return buf_take(&list);
}

sqlite3_stmt *table_compile_save(sqlite3 *database, const struct table *table, struct error *error)
{
    char *columns = list_columns(table);
    struct buf places = { 0 };
    for (size_t i = 0; i < table->count + (table->of_records ? FIXED_COLUMNS : 0); i++)
        buf_puts(&places, ", ?");
    sqlite3_stmt *save =
        database_compile(database, error, "REPLACE INTO %s (%s%s) VALUES (?%s)", table->name,
                         columns, table->of_records ? ", checksum" : "", places.data);
    buf_free(&places);
    free(columns);
    return save;
}

sqlite3_stmt *table_compile_select(sqlite3 *database, const struct table *table, int64_t below,
                                   struct error *error)
{
    char *columns = list_columns(table);
    sqlite3_stmt *select =
        database_compile(database, error, "SELECT %s FROM %s WHERE id < %lld ORDER BY id", columns,
                         table->name, (long long)below);
    free(columns);
    return select;
}

int64_t record_owner(const struct record *record)
{
    switch (record->kind) {
    case RECORD_APP:
        return ((const struct app *)record)->project->record.id;
    case RECORD_FILE:
        return ((const struct file *)record)->project->record.id;
    case RECORD_VERSION:
        return ((const struct version *)record)->project->record.id;
    case RECORD_TASK:
        return ((const struct task *)record)->version->record.id;
    default:
        return 0;
    }
}

static void write_refs(const struct file_refs *refs, int flags, struct buf *out)
{
    for (size_t i = 0; i < refs->count; i++) {
        const struct file_ref *ref = &refs->items[i];
        buf_printf(out, "%lld %d %s\n", (long long)ref->file->record.id,
                   flags | ref->main_program * LINK_MAIN | ref->copy_file * LINK_COPY |
                       ref->optional * LINK_OPTIONAL,
                   text_or_empty(ref->open_name));
    }
}

void record_write_links(const struct client *client, const struct record *record, struct buf *out)
{
    if (record->kind == RECORD_VERSION) {
        write_refs(&((const struct version *)record)->files, 0, out);
    } else if (record->kind == RECORD_TASK) {
        write_refs(&((const struct task *)record)->workunit.inputs, 0, out);
        write_refs(&((const struct task *)record)->outputs, LINK_OUTPUT, out);
    } else if (record->kind == RECORD_PROJECT) {
        const struct project_resource *rsc = ((const struct project *)record)->sched.rsc;
        for (int r = 0; r < client->workload.resource_count; r++)
            if (rsc[r].backoff_interval > 0)
                buf_printf(out, "%.0f %.0f %s\n", client_wall_time(client, rsc[r].backoff_until),
                           rsc[r].backoff_interval, client->workload.resources[r].name);
    }
}
