#include "client/store/store.h"
#include "client/store/tables.h"

enum { RECENT_MOST = 5000, BUSY_MILLISECONDS = 2000 };

#define COLUMN(member) FIELD(struct finished, member, IN_STORE | IN_GUI)
const struct field finished_fields[] = {
    COLUMN(project_url),
    COLUMN(result_name),
    COLUMN(app_name),
    COLUMN(exit_status),
    COLUMN(elapsed_time),
    COLUMN(cpu_time),
    COLUMN(completed_time),
    COLUMN(create_time),
    COLUMN(project_name),
    COLUMN(plan_class),
    COLUMN(state),
    COLUMN(report_deadline),
    { 0 },
};

struct finished finished_from(const struct client *client, const struct task *task)
{
    return (struct finished){ .result_name = task->name,
                              .project_url = task->project->url,
                              .project_name = task->project->account.project_name,
                              .app_name = task->version->app_name,
                              .plan_class = task->version->plan_class,
                              .state = (int)task_result_state(task),
                              .exit_status = task->exit_status,
                              .elapsed_time = task->job.elapsed,
                              .cpu_time = task->cpu_time,
                              .completed_time = client_wall_time(client, task->completed),
                              .report_deadline = client_wall_time(client, task->job.deadline) };
}

static void list_columns(struct buf *sql, const char *before)
{
    buf_puts(sql, before);
    for (const struct field *field = finished_fields; field->name; field++)
        buf_printf(sql, ", %s", field->name);
}

bool history_open(struct history *history, sqlite3 *database, sqlite3_stmt **add,
                  struct error *error)
{
    struct buf schema = { 0 }, insert = { 0 };
    sqlite3_stmt *last = NULL;

    /* Rows go in hundreds, so that most commits write only the table's last page. */
    buf_printf(&schema,
               "CREATE TRIGGER IF NOT EXISTS history_bound AFTER INSERT ON history WHEN new.id "
               "%% 100 = 0 "
               "BEGIN DELETE FROM history WHERE id <= new.id - %d; END",
               HISTORY_KEPT - 100);
    list_columns(&insert, "REPLACE INTO history (id");
    buf_puts(&insert, ") VALUES (?");
    for (const struct field *field = finished_fields; field->name; field++)
        buf_puts(&insert, field[1].name ? ", ?" : ", ?)");
    bool ok = database_run(database, schema.data, error) &&
              ((sqlite3_prepare_v3(database, insert.data, -1, SQLITE_PREPARE_PERSISTENT, add,
                                   NULL) == SQLITE_OK &&
                sqlite3_prepare_v2(database, "SELECT max(id) FROM history", -1, &last, NULL) ==
                    SQLITE_OK &&
                sqlite3_step(last) == SQLITE_ROW) ||
               database_error(database, error));
    if (ok && !history->last_id) /* later openings are on a worker */
        history->last_id = sqlite3_column_int64(last, 0);
    sqlite3_finalize(last);
    buf_free(&schema);
    buf_free(&insert);
    return ok;
}

static void drop(struct history *history, struct finished *finished)
{
    list_remove(&history->recent, &finished->link);
    fields_free(finished_fields, finished);
    free(finished);
}

const struct finished *history_add(struct history *history, const struct client *client,
                                   const struct task *task)
{
    double now = client_wall_now(client);
    LIST_EACH (old, &history->recent, struct finished, link) {
        if (history->recent.count < RECENT_MOST && old->create_time > now - HOUR)
            break;
        drop(history, old);
    }
    struct finished borrowed = finished_from(client, task), *finished = NEW(struct finished);
    fields_copy(finished_fields, EVERYWHERE, finished, &borrowed);
    finished->create_time = now;
    finished->id = ++history->last_id;
    list_append(&history->recent, &finished->link);
    return finished;
}

void history_free(struct history *history)
{
    LIST_EACH (finished, &history->recent, struct finished, link)
        drop(history, finished);
}

bool history_filter_takes(const struct history_filter *filter, const struct finished *finished)
{
    return finished->completed_time >= filter->since && finished->completed_time < filter->until &&
           (!filter->project || text_equal(filter->project, finished->project_url) ||
            text_compare_folded(filter->project, text_or_empty(finished->project_name)) == 0);
}

/* Borrows the row's texts. */
static struct finished finished_in(sqlite3_stmt *row)
{
    struct finished finished = { 0 };
    int column = 1;
    for (const struct field *field = finished_fields; field->name; field++, column++)
        if (field->type == FIELD_TEXT)
            FIELD_VALUE(char *, field, &finished) = (char *)sqlite3_column_text(row, column);
        else if (field->type == FIELD_INT)
            FIELD_VALUE(int, field, &finished) = sqlite3_column_int(row, column);
        else
            FIELD_VALUE(double, field, &finished) = sqlite3_column_double(row, column);
    return finished;
}

bool history_read(const struct history_filter *filter, int64_t below,
                  void (*take)(const struct finished *, struct buf *), struct buf *out,
                  struct error *error)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *rows = NULL;
    struct buf sql = { 0 };
    list_columns(&sql, "SELECT id");
    buf_printf(&sql, " FROM history WHERE id < %lld ORDER BY id", (long long)below);
    int status =
        sqlite3_open_v2(STORE_FILE, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(database, sql.data, -1, &rows, NULL);
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        struct finished finished = finished_in(rows);
        if (history_filter_takes(filter, &finished))
            take(&finished, out);
    }
    bool ok = status == SQLITE_DONE || database_error(database, error);
    sqlite3_finalize(rows);
    sqlite3_close(database);
    buf_free(&sql);
    return ok;
}
