/* The operations on credit statistics, the tasks of the last hour and disk use. */
#include <math.h>

#include "client/cell/cell.h"
#include "client/control/server.h"
#include "client/store/store.h"

/* Measuring the disk is slow, and needs no password. So a reply is reused for long enough that
 * measuring takes at most this part of the time. */
#define MEASURING_SHARE 0.02
#define MEASURING_POLL 0.01 /* the seconds that a second caller waits to look again */

bool handle_get_statistics(struct call *call)
{
    statistics_review(call->hooks->statistics, call->client);
    EACH_PROJECT (project, call->client)
        statistics_write(call->hooks->statistics, project, call->out);
    return true;
}

bool handle_get_old_results(struct call *call)
{
    LIST_EACH (finished, &call->hooks->history->recent, struct finished, link)
        if (finished->create_time > client_wall_now(call->client) - HOUR)
            fields_write_in("old_result", finished_fields, viewer_fields(&call->viewer), finished,
                            call->out);
    return true;
}

/* The bytes of the files directly in the data directory. */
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

/* The async_op's words are, for each project, its URL, then its directories, then "". */
static bool measure_disk(struct async_op *async_op)
{
    struct buf *out = &async_op->reply;
    double began = monotonic_now();
    for (char **word = async_op->words.items; word < async_op->words.items + async_op->words.count;
         word++) {
        double size = 0;
        xml_open(out, "project");
        xml_text(out, "master_url", *word);
        while (**++word)
            size += fs_tree_size(*word);
        xml_real(out, "disk_usage", size);
        xml_close(out, "project");
        async_op->disk.used += size;
    }
    async_op->disk.free = fs_free_space(".", &async_op->disk.total);
    xml_real(out, "d_total", async_op->disk.total);
    xml_real(out, "d_free", async_op->disk.free);
    xml_real(out, "d_boinc", own_size());
    async_op->disk.seconds_taken = monotonic_now() - began;
    return true;
}

static void finish_disk(struct async_op *async_op, struct call *call)
{
    struct control *control = call->control;
    size_t start = call->out->size - async_op->reply.size;
    xml_real(call->out, "d_allowed",
             limits_disk(&call->client->settings.prefs, async_op->disk.used, async_op->disk.total,
                         async_op->disk.free));
    buf_truncate(&control->disk_reply, 0);
    buf_puts(&control->disk_reply, call->out->data + start);
    control->disk_reply_until =
        monotonic_now() + fmin(async_op->disk.seconds_taken / MEASURING_SHARE, 60);
}

/* Takes the path, and adds that of its images or containers too. */
static void add_path(struct strings *words, char *path)
{
    *ARRAY_ADD(words->items, words->count) = text_format(STORES "/%s", path);
    *ARRAY_ADD(words->items, words->count) = path;
}

bool handle_get_disk_usage(struct call *call)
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
    EACH_PROJECT (project, call->client) {
        strings_add(&async_op->words, project->url);
        add_path(&async_op->words, project_path(project));
        LIST_EACH (task, &call->client->slotted, struct task, link)
            if (task->project == project)
                add_path(&async_op->words, slot_path(task->slot));
        strings_add(&async_op->words, "");
    }
    return true;
}
