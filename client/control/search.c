/* find_results, which gives the web page one screenful of the tasks on hand. */
#include "client/control/operations.h"
#include "client/control/views.h"
#include "lib/rpc/rpc.h"

/* In the order of TASK_SORT_KEYS. */
enum sort_key { BY_NAME, BY_PROJECT, BY_STAGE, BY_PROGRESS, BY_REMAINING, BY_DEADLINE };

struct search {
    const struct client *client;
    const char *text, *stage;
    struct screenful screenful;
};

/* "suspended" and "failed" are asked for as stages, though such a task is in one of the others too.
 */
static bool is_in_stage(const struct task *task, const char *stage)
{
    if (text_equal(stage, "suspended"))
        return (task->suspended || task->project->sched.suspended) && !view_has_ended(task);
    if (text_equal(stage, "failed"))
        return task->failure && outcome_of(task->failure, task->exit_status) == OUTCOME_FAILURE;
    return !*stage || text_equal(stage, stage_names[view_stage(task)]);
}

static double number_of(const struct client *client, const struct task *task, int key)
{
    switch (key) {
    case BY_STAGE:
        return view_stage(task);
    case BY_PROGRESS:
        return view_has_ended(task) && !task->failure ? 1 : view_fraction(client, task);
    case BY_REMAINING:
        return view_has_ended(task) ? 0 : estimate_remaining(&task->job, client->now);
    case BY_DEADLINE:
        return task->job.deadline;
    default:
        return 0;
    }
}

static void consider(struct search *search, const struct task *task)
{
    const char *project = project_title(task->project);
    int key = search->screenful.sort;
    if (is_in_stage(task, search->stage) &&
        (strcasestr(task->name, search->text) || strcasestr(project, search->text)))
        screenful_add(&search->screenful, task,
                      key == BY_NAME      ? task->name
                      : key == BY_PROJECT ? project
                                          : NULL,
                      number_of(search->client, task, key));
}

static void write_found(const struct call *call, const struct task *task)
{
    xml_open(call->out, "found");
    xml_text(call->out, "project", project_title(task->project));
    task_write_standing(call, task, call->out);
    view_task(&call->viewer, task, call->out);
    xml_close(call->out, "found");
}

static bool is_stage(const char *name)
{
    for (size_t i = 0; i < COUNT(stage_names); i++)
        if (text_equal(name, stage_names[i]))
            return true;
    return text_equal(name, "suspended") || text_equal(name, "failed");
}

/* Unless they are sorted, the tasks that have a slot come first. */
bool handle_find_results(struct call *call)
{
    const struct client *client = call->client;
    struct search search = { .client = client,
                             .text = xml_child_text(call->request, "text"),
                             .stage = xml_child_text(call->request, "stage") };
    if (*search.stage && !is_stage(search.stage))
        return error_set(&call->error, ERR_INVALID, _("there is no stage %s"), search.stage);
    if (!screenful_read(&search.screenful, call->request, TASK_SORT_KEYS, &call->error))
        return false;
    call->hooks->catch_up(call->hooks->context, true);
    LIST_EACH (task, &client->slotted, struct task, link)
        consider(&search, task);
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->slot == NO_SLOT)
                consider(&search, task);
    if (search.screenful.sort >= 0)
        screenful_sort(&search.screenful);
    const struct task *task = NULL;
    for (size_t i = 0; (task = screenful_record(&search.screenful, i)); i++)
        write_found(call, task);
    xml_int(call->out, "count", (int64_t)search.screenful.count);
    free(search.screenful.rows);
    return true;
}
