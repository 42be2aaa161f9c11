/* A store in memory, which is quick and can go back in time; or the real one. */
#include "client/store/tables.h"
#include "tests/unit/harness.h"
#include "tests/unit/histories/world.h"

struct row {
    int64_t id, owner;
    enum record_kind kind;
    char *links;
    void *copy; /* of its stored fields; NULL if it is forgotten */
    int task, deleted_output, deleted_input, project; /* what else the commit does, or 0 */
    bool ends_commit;
};

static const size_t sizes[RECORD_KINDS] = { sizeof(struct machine), sizeof(struct project),
                                            sizeof(struct app),     sizeof(struct file),
                                            sizeof(struct version), sizeof(struct task) };

static struct row *add_row(struct world *world, const struct record *record, bool deletes)
{
    struct row *row = ARRAY_ADD(world->rows, world->row_count);
    const struct file *file =
        record->kind == RECORD_FILE && deletes ? (const struct file *)record : NULL;
    *row = (struct row){ record->id, .kind = record->kind };
    if (file && file->upload_urls.count)
        row->deleted_output = task_number(file->name);
    else if (file)
        *row =
            (struct row){ record->id, .kind = RECORD_FILE, .deleted_input = file->name[0] - 'a' + 1,
                          .project = project_number(file->project) };
    return row;
}

static void save(void *self, const struct record *record)
{
    struct world *world = self;
    const struct file *file = (const struct file *)record;
    struct row *row =
        add_row(world, record, record->kind == RECORD_FILE && file->uploaded && !file->present);
    if (world->store) {
        world->real_store.save(world->store, record);
        return;
    }
    struct buf links = { 0 };
    record_write_links(world->client, record, &links);
    row->owner = record_owner(record);
    row->links = buf_take(&links);
    fields_copy(table_of(record->kind)->columns, IN_STORE,
                row->copy = xcalloc(1, sizes[record->kind]), record);
    for (const struct field *field = table_of(record->kind)->columns; field->name; field++)
        if (field->flags & IS_TIME)
            FIELD_VALUE(double, field, row->copy) =
                field_real(field, record, world->client->wall_offset);
}

static void forget(void *self, const struct record *record)
{
    struct world *world = self;
    add_row(world, record, true)->task =
        record->kind == RECORD_TASK ? task_number(((const struct task *)record)->name) : 0;
    if (world->store)
        world->real_store.forget(world->store, record);
}

static void save_account(void *self, const struct project *project)
{
    (void)self, (void)project;
}

static void commit(void *self)
{
    struct world *world = self;
    world->rows_sent = world->row_count;
    *ARRAY_ADD(world->stage->requests, world->stage->request_count) = (struct request){ COMMIT };
}

void store_answer_commit(struct world *world)
{
    if (world->store) /* it takes what was saved since the request too */
        world->rows_sent = world->row_count;
    for (; world->rows_durable < world->rows_sent; world->rows_durable++) {
        struct row *row = &world->rows[world->rows_durable];
        world->tasks[row->task].forgotten = true;
        world->tasks[row->deleted_output].output = 0;
        if (row->deleted_input)
            world->inputs[row->project][row->deleted_input - 1] = ABSENT;
        row->ends_commit = world->rows_durable + 1 == world->rows_sent;
    }
    if (world->store) {
        world->real_store.commit(world->store);
        uv_run(world->loop, UV_RUN_DEFAULT); /* which posts the event */
    } else {
        client_post(world->client, &(struct event){ .kind = EVENT_COMMITTED });
    }
}

void store_forget_rows(struct world *world, size_t kept)
{
    while (world->row_count > kept) {
        struct row *row = &world->rows[--world->row_count];
        if (row->copy)
            fields_free(table_of(row->kind)->columns, row->copy);
        free(row->copy);
        free(row->links);
    }
    world->rows_sent = world->rows_durable = kept;
}

void store_roll_back(struct world *world, int commits)
{
    size_t kept = world->rows_durable;
    for (; kept && !world->store && (commits -= world->rows[kept - 1].ends_commit) >= 0; kept--)
        world->tasks[world->rows[kept - 1].task].forgotten = false;
    store_forget_rows(world, kept);
}

static void load(struct world *world)
{
    int64_t last_id = 0;
    for (size_t i = 0; i < world->row_count; i++)
        last_id = world->rows[i].id > last_id ? world->rows[i].id : last_id;
    const struct row **latest = xcalloc((size_t)last_id + 1, sizeof *latest);
    for (size_t i = 0; i < world->row_count; i++)
        latest[world->rows[i].id] = &world->rows[i];
    struct loader *loader = loader_new(world->client);
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        for (int64_t id = 1; id <= last_id; id++) {
            const struct row *row = latest[id];
            if (!row || !row->copy || row->kind != kind)
                continue;
            struct record *record = loader_blank(loader, kind);
            char *links = xstrdup(row->links);
            record->id = id;
            fields_copy(table_of(kind)->columns, IN_STORE, record, row->copy);
            if (!loader_take(loader, record, row->owner, links))
                violate(world, "stored record %d needs one that is not stored", (int)id);
            free(links);
        }
    loader_free(loader);
    free(latest);
}

void store_attach(struct world *world)
{
    struct error error;
    if (world->loop) {
        world->store = store_open(world->loop, world->client, STORE_FILE, &error);
        ck_assert_msg(world->store, "%s", error.text);
        world->real_store = world->client->ports.store;
    }
    world->client->ports.store = (struct store_port){ world, save, forget, save_account, commit };
    if (!world->loop)
        load(world);
}

void store_detach(struct world *world)
{
    store_forget_rows(world, world->rows_durable);
    if (!world->store)
        return;
    store_close(world->store);
    uv_run(world->loop, UV_RUN_DEFAULT);
}
