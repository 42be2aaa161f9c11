/* The tasks that projects have acknowledged, for boinccmd --history and for managers. */
#include <math.h>

#include "client/store/private.h"

enum { RECENT_MOST = 5000, BUSY_MILLISECONDS = 2000 };

#define COLUMN(member) FIELD(struct finished, member, IN_STORE | IN_GUI)
#define OWN_COLUMN(member) FIELD(struct finished, member, IN_STORE | IN_EXTENDED)
const struct field finished_fields[] = {
    COLUMN(project_url),
    COLUMN(result_name),
    COLUMN(app_name),
    COLUMN(exit_status),
    COLUMN(elapsed_time),
    COLUMN(cpu_time),
    COLUMN(completed_time),
    COLUMN(create_time),
    OWN_COLUMN(project_name),
    OWN_COLUMN(plan_class),
    OWN_COLUMN(state),
    OWN_COLUMN(report_deadline),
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

/* Old rows are deleted a hundred at a time, so that most commits write only the last page. */
bool history_open(struct history *history, sqlite3 *database, struct error *error)
{
    double last_id = 0;
    char *trigger =
        text_format("CREATE TRIGGER IF NOT EXISTS history_bound AFTER INSERT ON history "
                    "WHEN new.id %% 100 = 0 BEGIN DELETE FROM history WHERE id <= new.id - %d; END",
                    HISTORY_KEPT - 100);
    bool ok = database_run(database, trigger, error) &&
              database_number(database, "SELECT max(id) FROM history", &last_id, error);
    if (ok && !history->last_id) /* a reopening is on a worker, while the loop counts on */
        history->last_id = (int64_t)fmin(last_id, 1e18);
    free(trigger);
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

bool history_read(const struct history_filter *filter, int64_t below,
                  void (*take)(const struct finished *, struct buf *), struct buf *out,
                  struct error *error)
{
    const struct table *table = table_of(HISTORY_TABLE);
    sqlite3 *database = NULL;
    bool ok = database_open(&database, STORE_FILE, SQLITE_OPEN_READONLY, error);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    sqlite3_stmt *row = ok ? table_compile_select(database, table, below, error) : NULL;
    int status = SQLITE_ROW;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
        struct finished finished = { 0 };
        table_read_fields(table, row, &finished);
        if (history_filter_takes(filter, &finished))
            take(&finished, out);
        fields_free(finished_fields, &finished);
    }
    ok = row && (status == SQLITE_DONE || database_error(database, error));
    sqlite3_finalize(row);
    sqlite3_close(database);
    return ok;
}
