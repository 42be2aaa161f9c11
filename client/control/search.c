/* find_results, which gives the web page one screenful of the tasks that match a text and a stage.
 */
#include "client/control/operations.h"
#include "client/control/views.h"

enum { FOUND_MOST = 1000 };

struct search {
    const struct call *call;
    const char *text, *stage;
    int offset, limit, count;
};

static void consider(struct search *search, const struct task *task)
{
    const char *stage = stage_names[view_stage(task)];
    if ((*search->stage && !text_equal(search->stage, stage)) ||
        (!strcasestr(task->name, search->text) &&
         !strcasestr(project_title(task->project), search->text)))
        return;
    int place = search->count++;
    if (place < search->offset || place - search->offset >= search->limit)
        return;
    struct buf *out = search->call->out;
    xml_open(out, "found");
    xml_text(out, "project", project_title(task->project));
    xml_text(out, "stage", stage);
    view_task(&search->call->viewer, task, out);
    reason_for_task(search->call, task, out);
    xml_close(out, "found");
}

static bool read_count(const struct call *call, const char *name, int *count)
{
    const char *text = xml_child_text(call->request, name);
    return !*text || (text_to_int(text, count) && *count >= 0);
}

static bool is_stage(const char *name)
{
    for (size_t i = 0; i < COUNT(stage_names); i++)
        if (text_equal(name, stage_names[i]))
            return true;
    return false;
}

/* The tasks that have a slot come first. */
bool handle_find_results(struct call *call)
{
    const struct client *client = call->client;
    struct search search = { call, xml_child_text(call->request, "text"),
                             xml_child_text(call->request, "stage"), .limit = FOUND_MOST };
    if (*search.stage && !is_stage(search.stage))
        return error_set(&call->error, ERR_INVALID, _("there is no stage %s"), search.stage);
    if (!read_count(call, "offset", &search.offset) || !read_count(call, "limit", &search.limit) ||
        search.limit > FOUND_MOST)
        return error_set(&call->error, ERR_INVALID,
                         _("the offset must be 0 or more, and the limit from 0 to %d"), FOUND_MOST);
    call->hooks->catch_up(call->hooks->context, true);
    LIST_EACH (task, &client->slotted, struct task, link)
        consider(&search, task);
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->slot == NO_SLOT)
                consider(&search, task);
    xml_int(call->out, "count", search.count);
    return true;
}
