#include "client/store/tables.h"

#include <assert.h>
#include <uv.h>

#include "client/core/records.h"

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
                           { standing_fields, offsetof(struct project, standing) } } },
    [RECORD_APP] = { "app", { { app_fields, 0 } } },
    [RECORD_FILE] = { "file", { { file_fields, 0 } } },
    [RECORD_VERSION] = { "version", { { version_fields, 0 } } },
    [RECORD_TASK] = { "task",
                      { { task_fields, 0 },
                        { workunit_fields, offsetof(struct task, workunit) } } },
};

bool database_error(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if (code == SQLITE_CANTOPEN && cause)
        return error_set(error, ERR_DATABASE, "%s", uv_strerror(uv_translate_sys_error(cause)));
    return error_set(error,
                     code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ERR_DAMAGED : ERR_DATABASE,
                     "%s", sqlite3_errmsg(database));
}

bool database_run(sqlite3 *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_error(database, error);
}

void table_describe(struct table *table, enum record_kind kind)
{
    table->name = layouts[kind].name;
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

bool table_prepare(sqlite3 *database, const struct table *table, struct error *error)
{
    struct buf sql = { 0 };
    bool exists = has_column(database, table->name, "id");
    if (!exists)
        buf_printf(&sql, "CREATE TABLE %s (id INTEGER PRIMARY KEY, owner INTEGER, links TEXT",
                   table->name);
    for (size_t i = 0; i < table->count; i++) {
        if (!exists)
            buf_puts(&sql, ", ");
        else if (!has_column(database, table->name, table->columns[i].name))
            buf_printf(&sql, "; ALTER TABLE %s ADD COLUMN ", table->name);
        else
            continue;
        add_definition(&sql, &table->columns[i]);
    }
    buf_puts(&sql, exists ? "" : ")");
    bool ok = database_run(database, sql.data, error);
    buf_free(&sql);
    return ok;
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
        const struct supply *supplies = ((const struct project *)record)->supplier.supplies;
        for (int r = 0; r < client->workload.resource_count; r++)
            if (supplies[r].backoff_interval > 0)
                buf_printf(out, "%.0f %.0f %s\n", supplies[r].backoff_until,
                           supplies[r].backoff_interval, client->workload.resources[r].name);
    }
}
