/* The tasks that projects have acknowledged, for boinccmd --history and for managers. */
#include <math.h>

#include "client/store/private.h"

enum { RECENT_MOST = 5000, STDERRS_KEPT = 1000, BUSY_MILLISECONDS = 2000 };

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
    FIELD(struct finished, gpu_type, IN_STORE),
    FIELD(struct finished, version_num, IN_STORE),
    FIELD(struct finished, received_time, IN_STORE),
    FIELD(struct finished, peak_memory, IN_STORE),
    FIELD(struct finished, peak_disk, IN_STORE),
    FIELD(struct finished, message, IN_STORE),
    FIELD(struct finished, stderr_tail, IN_STORE),
    { 0 },
};

struct finished finished_from(const struct client *client, const struct task *task)
{
    bool has_failed =
        task->failure && outcome_of(task->failure, task->exit_status) == OUTCOME_FAILURE;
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
                              .report_deadline = client_wall_time(client, task->job.deadline),
                              .gpu_type = task->version->gpu_type,
                              .version_num = task->version->version_num,
                              .received_time = task->received,
                              .peak_memory = task->peak_memory,
                              .peak_disk = task->peak_disk,
                              .message = task->message,
                              .stderr_tail =
                                  has_failed ? (char *)stderr_tail(task->stderr_text) : NULL };
}

/* Old rows are deleted a hundred at a time, so that most commits write only the last page. Only the
 * latest failures keep their stderr, which is most of a row's size. */
bool history_open(struct history *history, sqlite3 *database, struct error *error)
{
    double last_id = 0;
    char *trigger = text_format(
        "CREATE TRIGGER IF NOT EXISTS history_bound AFTER INSERT ON history "
        "WHEN new.id %% 100 = 0 BEGIN DELETE FROM history WHERE id <= new.id - %d; END;"
        "CREATE INDEX IF NOT EXISTS history_stderr ON history (id) WHERE stderr_tail NOT NULL;"
        "CREATE TRIGGER IF NOT EXISTS history_stderr_bound AFTER INSERT ON history "
        "WHEN new.stderr_tail NOT NULL BEGIN UPDATE history SET stderr_tail = NULL WHERE id IN "
        "(SELECT id FROM history WHERE stderr_tail NOT NULL ORDER BY id DESC LIMIT -1 OFFSET %d); "
        "END",
        HISTORY_KEPT - 100, STDERRS_KEPT);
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

static bool filter_takes(const struct history_filter *filter, const struct finished *finished)
{
    const char *name = text_or_empty(finished->result_name),
               *project = text_or_empty(finished->project_name);
    const char *outcome = outcome_names[outcome_of(finished->state, finished->exit_status)];
    return finished->completed_time >= filter->since && finished->completed_time < filter->until &&
           (!filter->project || text_equal(filter->project, finished->project_url) ||
            text_compare_folded(filter->project, project) == 0) &&
           (!filter->name || text_equal(filter->name, name)) &&
           (!filter->outcome || text_equal(filter->outcome, outcome)) &&
           (!filter->text || strcasestr(name, filter->text) || strcasestr(project, filter->text));
}

void finished_list_offer(struct finished_list *list, const struct history_filter *filter,
                         const struct finished *finished)
{
    if (filter_takes(filter, finished))
        fields_copy(finished_fields, EVERYWHERE, ARRAY_ADD(list->items, list->count), finished);
}

void finished_list_free(struct finished_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        fields_free(finished_fields, &list->items[i]);
    free(list->items);
    *list = (struct finished_list){ 0 };
}

bool history_each(sqlite3 *database, int64_t below, void (*take)(const struct finished *, void *),
                  void *context, struct error *error)
{
    const struct table *table = table_of(HISTORY_TABLE);
    sqlite3_stmt *row = table_compile_select(database, table, below, error);
    int status = SQLITE_ROW;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
        struct finished finished = { 0 };
        table_read_fields(table, row, &finished);
        take(&finished, context);
        fields_free(finished_fields, &finished);
    }
    bool ok = row && (status == SQLITE_DONE || database_error(database, error));
    sqlite3_finalize(row);
    return ok;
}

struct collection {
    const struct history_filter *filter;
    struct finished_list *list;
};

static void collect(const struct finished *finished, void *context)
{
    const struct collection *collection = context;
    finished_list_offer(collection->list, collection->filter, finished);
}

bool history_collect(const struct history_filter *filter, int64_t below, struct finished_list *list,
                     struct error *error)
{
    sqlite3 *database = NULL;
    bool ok = database_open(&database, STORE_FILE, SQLITE_OPEN_READONLY, error);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    ok = ok && history_each(database, below, collect, &(struct collection){ filter, list }, error);
    sqlite3_close(database);
    return ok;
}
