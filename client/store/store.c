/* The core's store port. The loop copies changed rows into a batch, and a worker writes each batch
 * in one transaction, together with the files that must change with it. */
#include "client/proto/proto.h"
#include "client/store/private.h"

#define RETRY_SECONDS 2.0

enum { ACCOUNT_LIMIT = 16 << 20 };

/* A batch packs each row as an operation, a table's number, and then a tag and a value for each
 * parameter of the statement. */
enum operation { SAVE, ERASE, OPERATIONS };
enum tag { TAG_NULL, TAG_INT, TAG_REAL, TAG_TEXT };

struct file_change {
    char *path;
    char *content; /* NULL removes the file or tree */
};

struct batch {
    struct buf rows;
    struct file_change *files;
    size_t file_count;
    bool renews_identity, renews_seqnos;
    char *seqnos; /* the text of SEQNO_FILE, or NULL */
};

struct store {
    uv_timer_t retry;
    struct work work;
    struct client *client;
    sqlite3 *database;
    sqlite3_stmt *statements[OPERATIONS][TABLES];
    struct batch open, writing;
    struct history history;
    struct error error; /* of the last write */
    char *path;
    struct rescue rescue; /* it names a file if that write had to set the database aside */
    bool was_replaced;    /* someone else deleted or replaced the file */
    bool was_rescued;     /* a batch gets only one rescue */
};

static void pack_value(struct buf *rows, enum tag tag, const void *value, size_t size)
{
    buf_putc(rows, (char)tag);
    buf_add(rows, value, size);
}

static void pack_int(struct buf *rows, int64_t value)
{
    pack_value(rows, TAG_INT, &value, sizeof value);
}

static void pack_text(struct buf *rows, const char *text)
{
    if (text_is_empty(text))
        buf_putc(rows, TAG_NULL);
    else
        pack_value(rows, TAG_TEXT, text, strlen(text) + 1);
}

static void pack_lines(struct buf *rows, const struct strings *lines)
{
    buf_putc(rows, lines->count ? TAG_TEXT : TAG_NULL);
    for (size_t i = 0; i < lines->count; i++) {
        buf_add(rows, lines->items[i], strcspn(lines->items[i], "\n"));
        buf_add(rows, "\n", i + 1 < lines->count ? 1 : 2);
    }
}

static void pack_column(struct store *store, const struct field *field, const void *record)
{
    struct buf *rows = &store->open.rows;
    switch (field->type) {
    case FIELD_TEXT:
        pack_text(rows, FIELD_VALUE(char *, field, record));
        break;
    case FIELD_REAL:
        pack_value(rows, TAG_REAL,
                   &(double){ field_real(field, record, store->client->wall_offset) },
                   sizeof(double));
        break;
    case FIELD_INT:
        pack_int(rows, FIELD_VALUE(int, field, record));
        break;
    case FIELD_BOOL:
        pack_int(rows, FIELD_VALUE(bool, field, record));
        break;
    case FIELD_STRINGS:
        pack_lines(rows, &FIELD_VALUE(struct strings, field, record));
        break;
    }
}

static void pack_head(struct buf *rows, enum operation operation, size_t table, int64_t id)
{
    buf_putc(rows, (char)operation);
    buf_putc(rows, (char)table);
    pack_int(rows, id);
}

/* Adds the writing or removal of a file to the batch, and takes both strings. Two writes in a row
 * to one file become one, since a reply can change an account three times and each write syncs. */
static void change_file(struct store *store, char *path, char *content)
{
    struct batch *batch = &store->open;
    struct file_change *change = batch->file_count ? &batch->files[batch->file_count - 1] : NULL;
    if (change && change->content && content && text_equal(change->path, path)) {
        free(change->path);
        free(change->content);
    } else {
        change = ARRAY_ADD(batch->files, batch->file_count);
    }
    change->path = path;
    change->content = content;
}

static void save(void *self, const struct record *record)
{
    struct store *store = self;
    struct buf *rows = &store->open.rows, links = { 0 };
    const struct table *table = table_of(record->kind);
    pack_head(rows, SAVE, record->kind, record->id);
    pack_int(rows, record_owner(record));
    record_write_links(store->client, record, &links);
    pack_text(rows, links.data);
    buf_free(&links);
    for (size_t i = 0; i < table->count; i++)
        pack_column(store, &table->columns[i], record);
    store->open.renews_seqnos |= record->kind == RECORD_PROJECT &&
                                 ((const struct project *)record)->contact.state == CONTACT_SAVING;
    const struct file *file = record->kind == RECORD_FILE ? (const struct file *)record : NULL;
    if (file && file->uploaded && !file->present)
        change_file(store, file_path(file), NULL);
}

static void archive(struct store *store, const struct task *task)
{
    const struct finished *finished = history_add(&store->history, store->client, task);
    pack_head(&store->open.rows, SAVE, HISTORY_TABLE, finished->id);
    for (const struct field *field = finished_fields; field->name; field++)
        pack_column(store, field, finished);
}

static void forget(void *self, const struct record *record)
{
    struct store *store = self;
    const struct task *task = record->kind == RECORD_TASK ? (const struct task *)record : NULL;
    if (task && task->state == TASK_REPORTABLE && !task->project->sched.resetting)
        archive(store, task);
    pack_head(&store->open.rows, ERASE, record->kind, record->id);
    if (record->kind == RECORD_PROJECT)
        store_renew_identity(store);
    if (record->kind == RECORD_FILE) {
        const struct file *file = (const struct file *)record;
        if (file->is_users || file->project->keeps_files)
            return;
        change_file(store, file_path(file), NULL);
        if (!file->present && !file->uploaded)
            change_file(store, file_partial_path(file), NULL);
    } else if (record->kind == RECORD_PROJECT && !((const struct project *)record)->keeps_files) {
        const struct project *project = (const struct project *)record;
        change_file(store, account_path(project), NULL);
        /* If the project never accepted the account, its directory may be from an earlier one. */
        if (project->hostid || project->account.userid || project->code_sign_key)
            change_file(store, project_path(project), NULL);
    }
}

static void save_account(void *self, const struct project *project)
{
    struct buf text = { 0 };
    account_write(project, &text);
    change_file(self, account_path(project), buf_take(&text));
    store_renew_identity(self);
}

/* Binds the value at `at`, and returns where the next begins. */
static const char *bind_value(sqlite3_stmt *statement, int place, const char *at, int64_t *checksum)
{
    union {
        int64_t whole;
        double real;
    } number;
    char tag = *at++;
    if (tag == TAG_NULL) {
        sqlite3_bind_null(statement, place);
        return at;
    }
    if (tag == TAG_TEXT) {
        size_t length = strlen(at);
        sqlite3_bind_text64(statement, place, at, length, SQLITE_STATIC, SQLITE_UTF8);
        *checksum += checksum_of_text(at, length);
        return at + length + 1;
    }
    memcpy(&number, at, sizeof number);
    *checksum += checksum_of_number(tag == TAG_INT ? (double)number.whole : number.real);
    if (tag == TAG_INT)
        sqlite3_bind_int64(statement, place, number.whole);
    else
        sqlite3_bind_double(statement, place, number.real);
    return at + sizeof number;
}

static bool write_rows(struct store *store, const struct buf *rows, struct error *error)
{
    bool ok = database_run(store->database, "BEGIN IMMEDIATE", error);
    for (const char *at = buf_text(rows), *end = at + rows->size; ok && at < end;) {
        sqlite3_stmt *statement = store->statements[(size_t)at[0]][(size_t)at[1]];
        bool is_summed = at[0] == SAVE && at[1] != HISTORY_TABLE;
        int values = sqlite3_bind_parameter_count(statement) - is_summed;
        int64_t checksum = 0;
        at += 2;
        for (int place = 1; place <= values; place++)
            at = bind_value(statement, place, at, &checksum);
        if (is_summed)
            sqlite3_bind_int64(statement, values + 1, checksum);
        ok = sqlite3_step(statement) == SQLITE_DONE || database_error(store->database, error);
        sqlite3_reset(statement);
    }
    ok = ok && database_run(store->database, "COMMIT", error);
    if (!ok)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return ok || error_wrap(error, STORE_FILE);
}

/* Whether a path is an account file with a mistake. Such a file is left for its user to mend, and
 * the database has the key meanwhile. */
static bool must_stay(const char *path)
{
    struct buf text = { 0 };
    struct account account = { 0 };
    struct error unused;
    if (!text_starts(path, "account_") || !fs_read(path, ACCOUNT_LIMIT, &text, &unused) ||
        !text.size) {
        buf_free(&text);
        return false;
    }
    text_decode(&text);
    struct xml_reader *reader = xml_reader_new(&account_dialect);
    const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &unused);
    bool sound = root && account_read(root, &account, &unused);
    account_free(&account);
    xml_reader_free(reader);
    buf_free(&text);
    return !sound;
}

/* Files are written before the rows that rely on them, and removed after those rows are gone. A
 * removal is skipped if the batch writes that file again later. */
static bool write_batch(struct store *store, struct error *error)
{
    const struct batch *batch = &store->writing;
    struct strings written = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < batch->file_count; i++) {
        const struct file_change *change = &batch->files[i];
        if (change->content && !must_stay(change->path))
            ok = fs_replace(change->path, change->content, strlen(change->content), error);
    }
    ok = ok && write_rows(store, &batch->rows, error);
    struct error ignored;
    if (ok && batch->seqnos)
        fs_write(SEQNO_FILE, batch->seqnos, strlen(batch->seqnos), &ignored);
    for (size_t i = batch->file_count; ok && i-- > 0;) {
        const struct file_change *change = &batch->files[i];
        if (change->content)
            strings_add(&written, change->path);
        else if (!strings_contain(&written, change->path) && !must_stay(change->path))
            fs_remove(change->path, &ignored);
    }
    strings_free(&written);
    return ok;
}

static void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < batch->file_count; i++) {
        free(batch->files[i].path);
        free(batch->files[i].content);
    }
    free(batch->files);
    free(batch->seqnos);
    buf_free(&batch->rows);
    *batch = (struct batch){ 0 };
}

/* Makes the write-ahead log private, since on Windows SQLite would give it the directory's
 * permissions. Also repairs the modes of side files that were made while the database was
 * read-only. */
static void prepare_side_files(const char *database)
{
    static const char *const suffixes[] = { "-wal", "-shm" };
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        struct error unused;
        char *path = text_format("%s%s", database, suffixes[i]);
        if (fs_exists(path))
            fs_make_readable(path, &unused);
        else if (i == 0)
            fs_write_private(path, "", 0, &unused);
        free(path);
    }
}

static void disconnect(struct store *store)
{
    for (size_t i = 0; i < OPERATIONS; i++)
        for (size_t kind = 0; kind < TABLES; kind++)
            sqlite3_finalize(store->statements[i][kind]);
    memset(store->statements, 0, sizeof store->statements);
    sqlite3_close(store->database);
    store->database = NULL;
}

static bool prepare_schema(struct store *store, struct error *error)
{
    sqlite3 *database = store->database;
    int format = 0;
    return database_check_format(database, &format, error) &&
           database_run(database,
                        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                        "PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -512; BEGIN",
                        error) &&
           (format == FORMAT_VERSION || database_stamp(database, error)) &&
           database_prepare(database, error) && history_open(&store->history, database, error) &&
           database_run(database, "COMMIT", error);
}

static bool connect_database(struct store *store, struct error *error)
{
    /* It holds account keys, so it starts as a file that only its owner can read. */
    if (!fs_exists(store->path) && !fs_replace(store->path, "", 0, error))
        return false;
    prepare_side_files(store->path);
    bool ok = database_open(&store->database, store->path, SQLITE_OPEN_READWRITE, error) &&
              prepare_schema(store, error);
    for (size_t kind = 0; ok && kind < TABLES; kind++) {
        const struct table *table = table_of(kind);
        store->statements[SAVE][kind] = table_compile_save(store->database, table, error);
        store->statements[ERASE][kind] =
            database_compile(store->database, error, "DELETE FROM %s WHERE id = ?", table->name);
        ok = store->statements[SAVE][kind] && store->statements[ERASE][kind];
    }
    if (!ok)
        disconnect(store);
    return ok;
}

static void announce_rescue(struct log *log, struct rescue *rescue)
{
    log_say(log, LOG_ALERT, NULL,
            _("%s was damaged. It is kept as %s, and the state has been rebuilt from what could be "
              "saved"),
            STORE_FILE, rescue->kept_as);
    *rescue->kept_as = '\0';
}

static bool has_moved(sqlite3 *database)
{
    int moved = 0;
    return database &&
           sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK &&
           moved;
}

static bool rebuild(struct store *store, struct error *error)
{
    disconnect(store);
    store->was_rescued = true;
    return database_rescue(store->path, &store->rescue, error) && connect_database(store, error);
}

/* Runs on a worker. Each retry gets a new connection, since one that became read-only stays so. If
 * the file was deleted or replaced, whatever is there now is set aside, as it lacks this run's
 * rows. */
static void do_write(struct work *work)
{
    struct store *store = OWNER(work, struct store, work);
    struct error *error = &store->error;
    if (has_moved(store->database)) {
        sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        disconnect(store);
        store->was_replaced = true;
    }
    bool ok = (!store->was_replaced || database_set_aside(store->path, &store->rescue, error));
    store->was_replaced &= !ok;
    ok = ok && (store->database || connect_database(store, error)) && write_batch(store, error);
    if (!ok && error->code == ERR_DAMAGED && !store->was_rescued)
        ok = rebuild(store, error) && write_batch(store, error);
    if (ok)
        error->code = 0;
    else
        disconnect(store);
}

static void start_write(uv_timer_t *retry);

static void on_written(struct work *work)
{
    struct store *store = OWNER(work, struct store, work);
    if (*store->rescue.kept_as) {
        announce_rescue(store->client->log, &store->rescue);
        client_save_all(store->client);
    }
    if (store->error.code) {
        client_post(store->client,
                    &(struct event){ .kind = EVENT_DISK_FAULT, .error = store->error });
        timer_after(&store->retry, start_write, RETRY_SECONDS);
        return;
    }
    store->was_rescued = false;
    batch_free(&store->writing);
    client_post(store->client, &(struct event){ .kind = EVENT_COMMITTED });
}

static void start_write(uv_timer_t *retry)
{
    struct store *store = retry->data;
    work_start(retry->loop, &store->work, do_write, on_written);
}

static void commit(void *self)
{
    struct store *store = self;
    if (store->open.renews_identity)
        change_file(store, xstrdup(IDENTITY_FILE), identity_text(store->client));
    if (store->open.renews_seqnos)
        store->open.seqnos = seqno_text(store->client);
    store->writing = store->open;
    store->open = (struct batch){ 0 };
    start_write(&store->retry);
}

bool store_mend(const char *path, double export_time, struct log *log, bool *damaged,
                struct error *error)
{
    struct rescue rescue;
    *damaged = !database_is_sound(path);
    if (!*damaged)
        return true;
    if (!database_rescue(path, &rescue, error))
        return false;
    announce_rescue(log, &rescue);
    return export_time <= 0 || rescue.last_run > export_time + 1 || store_reset(path, error);
}

struct store *store_open(uv_loop_t *loop, struct client *client, const char *path,
                         struct error *error)
{
    struct store *store = NEW(struct store);
    store->client = client;
    store->retry.data = store;
    uv_timer_init(loop, &store->retry);

    store->path = xstrdup(path);
    bool connected = connect_database(store, error);
    if (!connected && error->code == ERR_DAMAGED && (connected = rebuild(store, error)))
        announce_rescue(client->log, &store->rescue);
    if (!connected || !store_load(store->database, client, error)) {
        error_wrap(error, "%s", path);
        store_close(store);
        return NULL;
    }

    client->ports.store = (struct store_port){ .self = store,
                                               .save = save,
                                               .forget = forget,
                                               .save_account = save_account,
                                               .commit = commit };
    return store;
}

void store_save_adopted(struct store *store)
{
    struct client *client = store->client;
    struct error unused;
    client_restore(client, &client->machine.record);
    LIST_EACH (record, &client->unsaved, struct record, unsaved)
        save(store, record);
    if (!write_rows(store, &store->open.rows, &unused))
        disconnect(store);
    batch_free(&store->open);
}

void store_renew_identity(struct store *store)
{
    store->open.renews_identity = store->open.renews_seqnos = true;
}

const struct history *store_history(const struct store *store)
{
    return &store->history;
}

void store_close(struct store *store)
{
    disconnect(store);
    free(store->path);
    history_free(&store->history);
    batch_free(&store->open);
    batch_free(&store->writing);
    handle_close_and_free(&store->retry);
}
