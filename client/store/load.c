/* Reads the database back into the model. */
#include "client/proto/proto.h"
#include "client/store/private.h"

struct loaded {
    struct record **records; /* by rising id */
    size_t count;
};

struct loader {
    struct client *client;
    struct loaded kinds[RECORD_TASK]; /* nothing refers to a task */
    struct buf removals;              /* SQL for the rows that refer to one that was lost */
    int removed;
};

static int compare_id(const void *key, const void *element)
{
    int64_t wanted = *(const int64_t *)key, id = (*(struct record *const *)element)->id;
    return (wanted > id) - (wanted < id);
}

static void *find(const struct loader *loader, enum record_kind kind, int64_t id)
{
    const struct loaded *loaded = &loader->kinds[kind];
    struct record **found = loaded->count ? bsearch(&id, loaded->records, loaded->count,
                                                    sizeof *loaded->records, compare_id)
                                          : NULL;
    return found ? *found : NULL;
}

static char *column_copy(sqlite3_stmt *row, int column)
{
    return xstrdup(text_or_empty((const char *)sqlite3_column_text(row, column)));
}

/* Cuts the next line off `*text`; NULL at the end. */
static char *next_line(char **text)
{
    char *line = *text, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *end = '\0';
    *text = end + 1;
    return line;
}

/* A column that was added after the row was written is NULL, and leaves the default in place. */
static void read_column(const struct field *field, void *record, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return;
    switch (field->type) {
    case FIELD_TEXT:
        text_set(&FIELD_VALUE(char *, field, record),
                 (const char *)sqlite3_column_text(row, column));
        break;
    case FIELD_REAL:
        FIELD_VALUE(double, field, record) = sqlite3_column_double(row, column);
        break;
    case FIELD_INT:
        FIELD_VALUE(int, field, record) = sqlite3_column_int(row, column);
        break;
    case FIELD_BOOL:
        FIELD_VALUE(bool, field, record) = sqlite3_column_int(row, column);
        break;
    case FIELD_STRINGS: {
        char *text = column_copy(row, column), *rest = text;
        for (const char *line; (line = next_line(&rest));)
            strings_add(&FIELD_VALUE(struct strings, field, record), line);
        free(text);
        break;
    }
    }
}

void table_read_fields(const struct table *table, sqlite3_stmt *row, void *record)
{
    int first = table->of_records ? FIXED_COLUMNS : 1;
    for (size_t i = 0; i < table->count; i++)
        read_column(&table->columns[i], record, row, first + (int)i);
}

static void read_backoffs(const struct loader *loader, struct project *project, char *links)
{
    for (char *line; (line = next_line(&links));) {
        double until = strtod(line, &line), interval = strtod(line, &line);
        int resource = workload_resource(&loader->client->workload, text_trim(line));
        if (resource >= 0) {
            project->sched.rsc[resource].backoff_until = until;
            project->sched.rsc[resource].backoff_interval = interval;
        }
    }
}

static bool read_refs(const struct loader *loader, char *links, struct file_refs *inputs,
                      struct file_refs *outputs)
{
    for (char *line; (line = next_line(&links));) {
        struct file *file = find(loader, RECORD_FILE, strtoll(line, &line, 10));
        long flags = strtol(line, &line, 10);
        struct file_refs *refs = flags & LINK_OUTPUT ? outputs : inputs;
        if (!file || !refs)
            return false;
        struct file_ref *ref = ARRAY_ADD(refs->items, refs->count);
        *ref = (struct file_ref){ .file = file,
                                  .main_program = flags & LINK_MAIN,
                                  .copy_file = flags & LINK_COPY,
                                  .optional = flags & LINK_OPTIONAL };
        text_set(&ref->open_name, text_trim(line));
    }
    return true;
}

struct record *loader_blank(struct loader *loader, enum record_kind kind)
{
    switch (kind) {
    case RECORD_PROJECT:
        return &project_new()->record;
    case RECORD_APP:
        return &app_new()->record;
    case RECORD_FILE:
        return &file_new()->record;
    case RECORD_VERSION:
        return &version_new()->record;
    case RECORD_TASK:
        return &task_new()->record;
    default:
        return &loader->client->machine.record;
    }
}

/* Sets a record's references. If one leads nowhere, frees the record and returns false. */
static bool link_record(const struct loader *loader, struct record *record, int64_t owner,
                        char *links)
{
    struct project *project = find(loader, RECORD_PROJECT, owner);
    bool ok = true;
    if (record->kind == RECORD_PROJECT) {
        project = (struct project *)record;
        read_backoffs(loader, project, links);
        if (!(ok = project->url != NULL))
            project_free(project);
    } else if (record->kind == RECORD_APP) {
        struct app *app = (struct app *)record;
        if (!(ok = (app->project = project) && app->name))
            app_free(app);
    } else if (record->kind == RECORD_FILE) {
        struct file *file = (struct file *)record;
        if (!(ok = (file->project = project) && file->name))
            file_free(file);
    } else if (record->kind == RECORD_VERSION) {
        struct version *version = (struct version *)record;
        version->project = project;
        version->app = project ? INDEX_FIND(&project->apps, version->app_name, struct app) : NULL;
        if (!(ok = version->app && read_refs(loader, links, &version->files, NULL)))
            version_free(version);
    } else if (record->kind == RECORD_TASK) {
        struct task *task = (struct task *)record;
        task->version = find(loader, RECORD_VERSION, owner);
        task->project = task->version ? task->version->project : NULL;
        if (!(ok = task->project && task->name &&
                   read_refs(loader, links, &task->workunit.inputs, &task->outputs)))
            task_free(task);
    }
    return ok;
}

static void keep_within(int *value, int least, int most, int otherwise)
{
    *value = *value < least || *value > most ? otherwise : *value;
}

/* These numbers index arrays, and a row with no checksum may be damaged without anyone knowing. */
static void make_plausible(struct record *record)
{
    if (record->kind == RECORD_MACHINE) {
        struct machine *machine = (struct machine *)record;
        for (size_t i = 0; i < ACTIVITIES; i++)
            keep_within(&machine->modes[i].permanent, MODE_ALWAYS, MODE_NEVER, MODE_AUTO);
        keep_within(&machine->finish, FINISH_NONE, FINISH_CHECKPOINT, FINISH_NONE);
    } else if (record->kind == RECORD_PROJECT) {
        struct project *project = (struct project *)record;
        keep_within(&project->pending, PURPOSE_NONE, PURPOSE_PROJECT, PURPOSE_NONE);
        project->sched.master_pending |= !project->schedulers.count;
    } else if (record->kind == RECORD_TASK) {
        struct task *task = (struct task *)record;
        workunit_restore(&task->workunit);
        keep_within(&task->slot, 0, SLOT_NUMBER_MOST, NO_SLOT);
        keep_within(&task->failure, 0, RESULT_UPLOAD_FAILED, RESULT_COMPUTE_ERROR);
        task->slot = task->completed > 0 ? NO_SLOT : task->slot;
    }
}

bool loader_take(struct loader *loader, struct record *record, int64_t owner, char *links)
{
    enum record_kind kind = record->kind;
    make_plausible(record);
    if (!link_record(loader, record, owner, links))
        return false;
    client_restore(loader->client, record);
    if (kind < RECORD_TASK)
        *ARRAY_ADD(loader->kinds[kind].records, loader->kinds[kind].count) = record;
    return true;
}

struct loader *loader_new(struct client *client)
{
    struct loader *loader = NEW(struct loader);
    loader->client = client;
    return loader;
}

void loader_free(struct loader *loader)
{
    buf_free(&loader->removals);
    for (size_t i = 0; i < COUNT(loader->kinds); i++)
        free(loader->kinds[i].records);
    free(loader);
}

static void load_row(struct loader *loader, enum record_kind kind, sqlite3_stmt *row)
{
    const struct table *table = table_of(kind);
    struct record *record = loader_blank(loader, kind);
    int64_t id = record->id = sqlite3_column_int64(row, 0);
    table_read_fields(table, row, record);
    char *links = column_copy(row, 2);
    if (!loader_take(loader, record, sqlite3_column_int64(row, 1), links)) {
        buf_printf(&loader->removals, "DELETE FROM %s WHERE id = %lld;", table->name,
                   (long long)id);
        loader->removed++;
    }
    free(links);
}

static bool load_table(struct loader *loader, sqlite3 *database, enum record_kind kind,
                       struct error *error)
{
    sqlite3_stmt *row = table_compile_select(database, table_of(kind), INT64_MAX, error);
    int status = SQLITE_ROW;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW)
        load_row(loader, kind, row);
    bool ok = row && (status == SQLITE_DONE || database_error(database, error));
    sqlite3_finalize(row);
    return ok;
}

bool store_load(sqlite3 *database, struct client *client, struct error *error)
{
    struct loader *loader = loader_new(client);
    bool ok = true;
    for (enum record_kind kind = 0; ok && kind < RECORD_KINDS; kind++)
        ok = load_table(loader, database, kind, error);
    if (ok && loader->removed) {
        log_say(client->log, LOG_FAULT, NULL, "%s",
                message_plural("%d stored record is dropped, as it needs one that was lost",
                               "%d stored records are dropped, as they need one that was lost",
                               (unsigned)loader->removed, loader->removed)
                    .text);
        client_note_lost_state(client);
        ok = database_run(database, "BEGIN", error) &&
             database_run(database, loader->removals.data, error) &&
             database_run(database, "COMMIT", error);
    }
    loader_free(loader);
    return ok;
}

/* Even a reader makes a write-ahead log, and writes to its index. So if there is no log, SQLite is
 * told that the file cannot change, and otherwise that it must not write to the index. */
static bool open_unchanged(sqlite3 **database, struct error *error)
{
    const char *uri = fs_exists(STORE_FILE "-wal") ? "file:" STORE_FILE "?mode=ro&readonly_shm=1"
                                                   : "file:" STORE_FILE "?immutable=1";
    return database_open(database, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error);
}

bool store_read_only(struct client *client, struct error *error)
{
    sqlite3 *database = NULL;
    bool ok = open_unchanged(&database, error) && database_run(database, "BEGIN", error) &&
              store_load(database, client, error);
    sqlite3_close(database);
    return ok || error_wrap(error, STORE_FILE);
}

bool store_read_only_history(void (*take)(const struct finished *, void *), void *context,
                             struct error *error)
{
    sqlite3 *database = NULL;
    bool ok =
        open_unchanged(&database, error) && history_each(database, INT64_MAX, take, context, error);
    sqlite3_close(database);
    return ok || error_wrap(error, STORE_FILE);
}
