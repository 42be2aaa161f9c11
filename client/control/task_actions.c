/* The operations that act on tasks. A request may name several of one project. */
#include <math.h>

#include "client/control/operations.h"

/* The new limit, or NAN if the request leaves it to be doubled. */
static bool read_limit(struct call *call, double *limit)
{
    const char *given = xml_child_text(call->request, "limit");
    *limit = NAN;
    if (!*given)
        return true;
    if (call->variant != ACTION_RAISE_TIME && call->variant != ACTION_RAISE_DISK)
        return error_set(&call->error, ERR_INVALID, _("this action takes no limit"));
    char *text = call_typed_number(call, given);
    bool ok = text && (call->variant == ACTION_RAISE_TIME ? duration_parse
                                                          : size_parse)(text, limit, &call->error);
    free(text);
    return ok;
}

static bool act_on(struct call *call, struct task *task, double limit)
{
    struct client *client = call->client;
    switch (call->variant) {
    case ACTION_RUN_NEXT:
    case ACTION_RUN_IN_TURN:
        return command_favour_task(client, task, call->variant == ACTION_RUN_NEXT, &call->error);
    case ACTION_SUSPEND_AT_CHECKPOINT:
        return command_suspend_at_checkpoint(client, task, &call->error);
    case ACTION_RAISE_TIME:
        return command_raise_task_limit(client, task, LIMIT_TIME, limit, &call->error);
    case ACTION_RAISE_DISK:
        return command_raise_task_limit(client, task, LIMIT_DISK, limit, &call->error);
    case ACTION_ABORT:
        command_abort_task(client, task);
        return true;
    default:
        command_suspend_task(client, task, call->variant == ACTION_SUSPEND);
        return true;
    }
}

/* A task that cannot be acted on, perhaps because it has just ended, does not hold up the others.
 * The request fails only if none could be. */
bool handle_task_action(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    double limit = NAN;
    if (!project || !read_limit(call, &limit))
        return false;
    if (call->variant == ACTION_SUSPEND_AT_CHECKPOINT)
        call->hooks->catch_up(call->hooks->context, true); /* an earlier one must not count */
    int done = 0;
    error_set(&call->error, ERR_NOT_FOUND, N_("no such result"));
    XML_EACH (node, call->request) {
        struct task *task =
            xml_is(node, "name") ? INDEX_FIND(&project->tasks, node->text, struct task) : NULL;
        done += task && act_on(call, task, limit);
    }
    xml_flag(call->out, "success", true);
    if (call->viewer.extended)
        xml_int(call->out, "count", done);
    return done > 0;
}
