/* The operations on finished tasks. Old ones are read from the database, on a worker. The recent
 * ones, which may not be stored yet, and those that wait to be reported are copied on the loop. */
#include <math.h>

#include "client/control/operations.h"
#include "client/store/store.h"
#include "lib/rpc/rpc.h"

/* In the order of HISTORY_SORT_KEYS. */
enum sort_key { BY_NAME, BY_PROJECT, BY_OUTCOME, BY_ELAPSED, BY_COMPLETED };

enum { PERIODS_MOST = 400 };

struct query {
    struct history_filter filter;
    struct strings texts; /* which the filter borrows */
    int64_t stored_below;
    struct finished_list stored, fresh;
    struct screenful screenful;
    struct period {
        double start;
        int outcomes[OUTCOMES];
    } * periods;
    size_t period_count;
};

static void query_free(void *data)
{
    struct query *query = data;
    strings_free(&query->texts);
    finished_list_free(&query->stored);
    finished_list_free(&query->fresh);
    free(query->screenful.rows);
    free(query->periods);
    free(query);
}

/* A copy of the request's text that lasts as long as the query, or NULL if it is empty. */
static const char *keep_text(struct query *query, const struct call *call, const char *element)
{
    const char *text = xml_child_text(call->request, element);
    if (!*text)
        return NULL;
    strings_add(&query->texts, text);
    return query->texts.items[query->texts.count - 1];
}

static struct async_op *start_query(struct call *call, bool (*run)(struct async_op *))
{
    const struct history *history = call->hooks->history;
    const struct finished *first = LIST_FIRST(&history->recent, struct finished, link);
    struct async_op *async_op = call_async_op(call, run);
    struct query *query = async_op->data = NEW(struct query);
    struct history_filter *filter = &query->filter;
    async_op->free_data = query_free;
    query->screenful = (struct screenful){ .sort = BY_COMPLETED, .limit = INT32_MAX };
    query->stored_below = first ? first->id : history->last_id + 1;
    filter->project = keep_text(query, call, "project_url");
    filter->name = keep_text(query, call, "name");
    filter->text = keep_text(query, call, "text");
    filter->outcome = keep_text(query, call, "outcome");
    filter->until = INFINITY;
    text_to_real(xml_child_text(call->request, "since"), &filter->since);
    text_to_real(xml_child_text(call->request, "until"), &filter->until);
    LIST_EACH (finished, &history->recent, struct finished, link)
        finished_list_offer(&query->fresh, filter, finished);
    EACH_PROJECT (project, call->client)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->state >= TASK_UPLOADING) {
                struct finished finished = finished_from(call->client, task);
                finished_list_offer(&query->fresh, filter, &finished);
            }
    return async_op;
}

static void count_in_period(struct query *query, double time, enum task_outcome outcome)
{
    size_t place = query->period_count;
    while (place && query->periods[place - 1].start > time)
        place--;
    if (place)
        query->periods[place - 1].outcomes[outcome]++;
}

static void add_rows(struct query *query, const struct finished_list *list)
{
    int key = query->screenful.sort;
    for (size_t i = 0; i < list->count; i++) {
        const struct finished *task = &list->items[i];
        enum task_outcome outcome = outcome_of(task->state, task->exit_status);
        screenful_add(&query->screenful, task,
                      key == BY_NAME      ? text_or_empty(task->result_name)
                      : key == BY_PROJECT ? text_or_empty(task->project_name)
                                          : NULL,
                      key == BY_OUTCOME   ? outcome
                      : key == BY_ELAPSED ? task->elapsed_time
                                          : task->completed_time);
        count_in_period(query, task->completed_time, outcome);
    }
}

static bool read_and_sort(struct async_op *async_op)
{
    struct query *query = async_op->data;
    if (!history_collect(&query->filter, query->stored_below, &query->stored, &async_op->error))
        return false;
    add_rows(query, &query->stored);
    add_rows(query, &query->fresh);
    screenful_sort(&query->screenful);
    return true;
}

static bool write_all(struct async_op *async_op)
{
    const struct query *query = async_op->data;
    const struct finished *task = NULL;
    bool ok = read_and_sort(async_op);
    for (size_t i = 0; ok && (task = screenful_record(&query->screenful, i)); i++)
        fields_write_in("old_result", finished_fields, IN_GUI | IN_EXTENDED, task,
                        &async_op->reply);
    return ok;
}

/* In the order in which they were completed. */
bool handle_get_history(struct call *call)
{
    start_query(call, write_all);
    return true;
}

static void write_screenful(struct async_op *async_op, struct call *call)
{
    const struct query *query = async_op->data;
    const struct finished *task = NULL;
    for (size_t i = 0; (task = screenful_record(&query->screenful, i)); i++) {
        xml_open(call->out, "found");
        finished_write(call, task, call->out);
        xml_close(call->out, "found");
    }
    xml_int(call->out, "count", (int64_t)query->screenful.count);
    for (size_t i = 0; i < query->period_count; i++) {
        xml_open(call->out, "period");
        xml_real(call->out, "start", query->periods[i].start);
        for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
            xml_int(call->out, outcome_names[outcome], query->periods[i].outcomes[outcome]);
        xml_close(call->out, "period");
    }
}

/* Unless they are sorted otherwise, the latest come first. The outcomes are also counted from each
 * <period_start> to the next, so that a browser can have them by its own days. */
bool handle_find_history(struct call *call)
{
    struct async_op *async_op = start_query(call, read_and_sort);
    struct query *query = async_op->data;
    async_op->finish = write_screenful;
    XML_EACH (node, call->request)
        if (xml_is(node, "period_start") && query->period_count < PERIODS_MOST)
            text_to_real(node->text, &ARRAY_ADD(query->periods, query->period_count)->start);
    if (!screenful_read(&query->screenful, call->request, HISTORY_SORT_KEYS, &call->error))
        return false;
    if (query->screenful.sort < 0) {
        query->screenful.sort = BY_COMPLETED;
        query->screenful.descending = true;
    }
    return true;
}

static bool read_one(struct async_op *async_op)
{
    const struct query *query = async_op->data;
    return (query->fresh.count || read_and_sort(async_op)) &&
           (query->fresh.count || query->stored.count ||
            error_set(&async_op->error, ERR_NOT_FOUND,
                      _("no such task is on hand or in the history")));
}

static void write_one(struct async_op *async_op, struct call *call)
{
    const struct query *query = async_op->data;
    const struct finished_list *list = query->fresh.count ? &query->fresh : &query->stored;
    const struct finished *task = &list->items[list->count - 1];
    xml_text(call->out, "stage", "reported");
    finished_write(call, task, call->out);
    xml_text(call->out, "stderr", task->stderr_tail);
}

void call_reported_task(struct call *call)
{
    start_query(call, read_one)->finish = write_one;
}
