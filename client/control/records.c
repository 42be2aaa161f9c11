/* What the daemon has done and keeps: credit, finished tasks, and its use of the disk. */
#include <math.h>

#include "client/control/server.h"
#include "client/store/store.h"
#include "lib/xml/xml.h"

/* Anyone on the host may ask for the disk's figures, so they are measured at most this part of the
 * time. */
#define MEASURING_SHARE 0.02
#define MEASURING_POLL 0.01

static bool get_statistics(struct call *call)
{
    statistics_review(call->hooks->statistics, call->client);
    xml_open(call->out, "statistics");
    for (size_t i = 0; i < client_project_count(call->client); i++)
        statistics_write(call->hooks->statistics, client_project(call->client, i), call->out);
    xml_close(call->out, "statistics");
    return true;
}

static void write_finished(const struct finished *finished, struct buf *out)
{
    fields_write_in("old_result", finished_fields, IN_GUI, finished, out);
}

static bool get_old_results(struct call *call)
{
    xml_open(call->out, "old_results");
    LIST_EACH (finished, &call->hooks->history->recent, struct finished, link)
        if (finished->create_time > client_wall_now(call->client) - HOUR)
            write_finished(finished, call->out);
    xml_close(call->out, "old_results");
    return true;
}

/* The operation's word is the project, its numbers are the dates and the first id that is in
 * memory, and its text is the end of the reply. */
static struct history_filter filter_of(const struct async_op *async_op)
{
    const char *project = async_op->words.items[0];
    return (struct history_filter){ *project ? project : NULL, async_op->numbers[0],
                                    async_op->numbers[1] };
}

static bool read_history(struct async_op *async_op)
{
    struct history_filter filter = filter_of(async_op);
    xml_open(&async_op->reply, "history");
    bool ok = history_read(&filter, (int64_t)async_op->numbers[2], write_finished, &async_op->reply,
                           &async_op->error);
    buf_add(&async_op->reply, async_op->text.data, async_op->text.size);
    xml_close(&async_op->reply, "history");
    return ok;
}

/* The stored tasks, those that may not be stored yet, and those that wait to be reported. */
static bool get_history(struct call *call)
{
    const struct history *history = call->hooks->history;
    const struct finished *first = LIST_FIRST(&history->recent, struct finished, link);
    struct async_op *async_op = call_async_op(call, read_history);
    strings_add(&async_op->words, xml_child_text(call->request, "project_url"));
    async_op->numbers[1] = INFINITY;
    text_to_real(xml_child_text(call->request, "since"), &async_op->numbers[0]);
    text_to_real(xml_child_text(call->request, "until"), &async_op->numbers[1]);
    async_op->numbers[2] = (double)(first ? first->id : history->last_id + 1);
    struct history_filter filter = filter_of(async_op);
    LIST_EACH (finished, &history->recent, struct finished, link)
        if (history_filter_takes(&filter, finished))
            write_finished(finished, &async_op->text);
    for (size_t i = 0; i < client_project_count(call->client); i++)
        INDEX_EACH (task, &client_project(call->client, i)->tasks, struct task) {
            struct finished finished = finished_from(call->client, task);
            if (task->state >= TASK_UPLOADING && history_filter_takes(&filter, &finished))
                write_finished(&finished, &async_op->text);
        }
    return true;
}

static double own_size(void)
{
    struct strings names = { 0 };
    struct error unused;
    double size = 0;
    fs_list(".", &names, &unused);
    for (size_t i = 0; i < names.count; i++)
        size += fmax((double)fs_size(names.items[i]), 0);
    strings_free(&names);
    return size;
}

/* The words are, for each project, its URL, its directories and "". The reply leaves the sum of
 * them, the disk's size and room, and the time taken in the numbers. */
static bool measure_disk(struct async_op *async_op)
{
    struct buf *out = &async_op->reply;
    double began = monotonic_now(), *numbers = async_op->numbers;
    xml_open(out, "disk_usage_summary");
    for (char **word = async_op->words.items; word < async_op->words.items + async_op->words.count;
         word++) {
        double size = 0;
        xml_open(out, "project");
        xml_text(out, "master_url", *word);
        while (**++word)
            size += fs_tree_size(*word);
        xml_real(out, "disk_usage", size);
        xml_close(out, "project");
        numbers[0] += size;
    }
    uv_fs_t request;
    if (uv_fs_statfs(NULL, &request, ".", NULL) == 0) {
        const uv_statfs_t *disk = request.ptr;
        numbers[1] = (double)disk->f_bsize * (double)disk->f_blocks;
        numbers[2] = (double)disk->f_bsize * (double)disk->f_bavail;
    }
    uv_fs_req_cleanup(&request);
    xml_real(out, "d_total", numbers[1]);
    xml_real(out, "d_free", numbers[2]);
    xml_real(out, "d_boinc", own_size());
    numbers[3] = monotonic_now() - began;
    return true;
}

static void finish_disk(struct async_op *async_op, struct call *call)
{
    struct control *control = call->control;
    const double *numbers = async_op->numbers;
    size_t start = call->out->size - async_op->reply.size;
    xml_real(call->out, "d_allowed",
             limits_disk(&call->client->settings.prefs, numbers[0], numbers[1], numbers[2]));
    xml_close(call->out, "disk_usage_summary");
    buf_truncate(&control->disk_reply, 0);
    buf_puts(&control->disk_reply, call->out->data + start);
    control->disk_reply_until = monotonic_now() + fmin(numbers[3] / MEASURING_SHARE, 60);
}

static void add_path(struct strings *words, char *path)
{
    *ARRAY_ADD(words->items, words->count) = path;
}

static bool get_disk_usage(struct call *call)
{
    if (monotonic_now() < call->control->disk_reply_until) {
        buf_puts(call->out, call->control->disk_reply.data);
        return true;
    }
    LIST_EACH (other, &call->control->async_ops, struct async_op, link)
        if (other->run == measure_disk) {
            call->retry_after = MEASURING_POLL;
            return true;
        }
    struct async_op *async_op = call_async_op(call, measure_disk);
    async_op->finish = finish_disk;
    for (size_t i = 0; i < client_project_count(call->client); i++) {
        const struct project *project = client_project(call->client, i);
        strings_add(&async_op->words, project->url);
        add_path(&async_op->words, project_path(project));
        LIST_EACH (task, &call->client->slotted, struct task, link)
            if (task->project == project)
                add_path(&async_op->words, slot_path(task->slot));
        strings_add(&async_op->words, "");
    }
    return true;
}

const struct operation record_operations[] = {
    { "get_statistics", get_statistics, ACCESS_OPEN, 0 },
    { "get_old_results", get_old_results, ACCESS_OPEN, 0 },
    { "get_history", get_history, ACCESS_PASSWORD, 0 },
    { "get_disk_usage", get_disk_usage, ACCESS_OPEN, 0 },
    { 0 },
};
