#include "client/store/tables.h"

#include <assert.h>
#include <math.h>
#include <uv.h>
#include <zlib.h>

#include "client/store/store.h"

static const struct {
    const char *name;
    struct {
        const struct field *fields;
        size_t offset;
    } parts[4];
} layouts[RECORD_KINDS] = {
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
};

/* Gleaner's own statements are sound, so one that is refused has met a damaged schema. */
bool database_error(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if (code == SQLITE_CANTOPEN && cause)
        return error_set(error, ERR_DATABASE, "%s", uv_strerror(uv_translate_sys_error(cause)));
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
                   code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH;
    return error_set(error, damaged ? ERR_DAMAGED : ERR_DATABASE, "%s", sqlite3_errmsg(database));
}

bool database_run(sqlite3 *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_error(database, error);
}

void table_describe(struct table *table, enum record_kind kind)
{
    table->name = layouts[kind].name;
    table->of_records = true;
    table->count = 0;
    for (size_t i = 0; i < COUNT(layouts[kind].parts); i++)
        for (const struct field *field = layouts[kind].parts[i].fields; field && field->name;
             field++)
            if (field->flags & IN_STORE) {
                assert(table->count < COLUMNS_MOST);
                table->columns[table->count] = *field;
                table->columns[table->count++].offset += layouts[kind].parts[i].offset;
            }
}

void table_describe_history(struct table *table)
{
    *table = (struct table){ .name = "history" };
    for (const struct field *field = finished_fields; field->name; field++)
        table->columns[table->count++] = *field;
}

struct strings table_column_names(const struct table *table)
{
    static const char *const fixed[] = { "id", "owner", "links", "checksum" };
    struct strings names = { 0 };
    for (size_t i = 0; i < (table->of_records ? COUNT(fixed) : 1); i++)
        strings_add(&names, fixed[i]);
    for (size_t i = 0; i < table->count; i++)
        strings_add(&names, table->columns[i].name);
    return names;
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

/* Whoever changes a row by hand, or the table's columns, voids the checksums. */
bool table_prepare(sqlite3 *database, const struct table *table, struct error *error)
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
    struct table *table = NEW(struct table);
    bool ok = true;
    for (enum record_kind kind = 0; ok && kind < RECORD_KINDS; kind++) {
        table_describe(table, kind);
        ok = table_prepare(database, table, error);
    }
    table_describe_history(table);
    ok = ok && table_prepare(database, table, error);
    free(table);
    return ok;
}

bool database_stamp(sqlite3 *database, struct error *error)
{
    char *sql = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                            FORMAT_VERSION);
    bool ok = database_run(database, sql, error);
    free(sql);
    return ok;
}

static bool read_pragma(sqlite3 *database, const char *sql, int *value, struct error *error)
{
    sqlite3_stmt *statement = NULL;
    bool ok = (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_ROW) ||
              database_error(database, error);
    *value = ok ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return ok;
}

/* Formats are numbered below 128, so a number that is one higher bit away from this one is damage.
 */
bool database_check_format(sqlite3 *database, int *format, struct error *error)
{
    int owner = 0, changes = 0;
    if (!read_pragma(database, "PRAGMA user_version", format, error) ||
        !read_pragma(database, "PRAGMA application_id", &owner, error) ||
        !read_pragma(database, "PRAGMA schema_version", &changes, error))
        return false;
    unsigned difference = (unsigned)*format ^ FORMAT_VERSION;
    if (changes && owner != APPLICATION_ID)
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

void table_list_columns(const struct table *table, struct buf *sql)
{
    buf_puts(sql, "id, owner, links");
    for (size_t i = 0; i < table->count; i++)
        buf_printf(sql, ", \"%s\"", table->columns[i].name);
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
