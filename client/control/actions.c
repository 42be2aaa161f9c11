/* The operations that change something. Their errors stay in English, as managers match on them. */
#include "client/control/operations.h"
#include "client/core/command.h"
#include "lib/url.h"

enum project_action { UPDATE, RESET, DETACH, SUSPEND, RESUME, NO_MORE_WORK, MORE_WORK, ABORT };

static struct project *named_project(struct call *call)
{
    const char *given = xml_child_text(call->request, "project_url");
    char *url = url_canonical(given, &call->error);
    struct project *project = url ? client_find_project(call->client, url) : NULL;
    free(url);
    if (!project)
        error_set(&call->error, ERR_NOT_FOUND, *given ? "No such project" : "Missing project URL");
    return project;
}

static bool project_attach(struct call *call)
{
    const char *url = xml_child_text(call->request, "project_url");
    if (!*url)
        return error_set(&call->error, ERR_URL, "Missing URL");
    return command_attach(call->client, url, xml_child_text(call->request, "authenticator"),
                          xml_child_text(call->request, "project_name"), &call->error) != NULL;
}

static bool act_on_project(struct call *call)
{
    struct project *project = named_project(call);
    if (!project)
        return false;
    if (call->variant == UPDATE)
        command_update(call->client, project);
    else if (call->variant == RESET)
        command_reset(call->client, project);
    else if (call->variant == DETACH)
        command_detach(call->client, project);
    else if (call->variant == SUSPEND || call->variant == RESUME)
        command_suspend_project(call->client, project, call->variant == SUSPEND);
    else
        command_no_new_work(call->client, project, call->variant == NO_MORE_WORK);
    return true;
}

static bool act_on_task(struct call *call)
{
    struct project *project = named_project(call);
    if (!project)
        return false;
    struct task *task =
        INDEX_FIND(&project->tasks, xml_child_text(call->request, "name"), struct task);
    if (!task)
        return error_set(&call->error, ERR_NOT_FOUND, "no such result");
    if (call->variant == ABORT)
        command_abort_task(call->client, task);
    else
        command_suspend_task(call->client, task, call->variant == SUSPEND);
    return true;
}

static bool act_on_transfer(struct call *call)
{
    struct project *project = named_project(call);
    if (!project)
        return false;
    struct file *file =
        INDEX_FIND(&project->files, xml_child_text(call->request, "filename"), struct file);
    if (!file || !file->transfer)
        return error_set(&call->error, ERR_NOT_FOUND, "No such transfer waiting");
    (call->variant == ABORT ? command_abort_transfer : command_retry_transfer)(call->client,
                                                                               file->transfer);
    return true;
}

static bool set_mode(struct call *call)
{
    static const char *const names[] = { [MODE_ALWAYS] = "always",
                                         [MODE_AUTO] = "auto",
                                         [MODE_NEVER] = "never",
                                         [MODE_RESTORE] = "restore" };
    const char *text = xml_child_text(call->request, "duration");
    double duration = 0;
    if (*text && (!text_to_real(text, &duration) || duration < 0))
        return error_set(&call->error, ERR_INVALID, "Bad duration");
    for (enum run_mode mode = MODE_ALWAYS; mode <= MODE_RESTORE; mode++)
        if (xml_child_flag(call->request, names[mode])) {
            command_set_mode(call->client, (enum activity)call->variant, mode, duration);
            return true;
        }
    return error_set(&call->error, ERR_INVALID, "Missing mode");
}

static bool reconfigure(struct call *call)
{
    call->hooks->reconfigure(call->hooks->context);
    return true;
}

static bool quit(struct call *call)
{
    call->hooks->quit(call->hooks->context);
    return true;
}

const struct operation action_operations[] = {
    { "project_attach", project_attach, ACCESS_PASSWORD, 0 },
    { "project_update", act_on_project, ACCESS_PASSWORD, UPDATE },
    { "project_reset", act_on_project, ACCESS_PASSWORD, RESET },
    { "project_detach", act_on_project, ACCESS_PASSWORD, DETACH },
    { "project_suspend", act_on_project, ACCESS_PASSWORD, SUSPEND },
    { "project_resume", act_on_project, ACCESS_PASSWORD, RESUME },
    { "project_nomorework", act_on_project, ACCESS_PASSWORD, NO_MORE_WORK },
    { "project_allowmorework", act_on_project, ACCESS_PASSWORD, MORE_WORK },
    { "suspend_result", act_on_task, ACCESS_PASSWORD, SUSPEND },
    { "resume_result", act_on_task, ACCESS_PASSWORD, RESUME },
    { "abort_result", act_on_task, ACCESS_PASSWORD, ABORT },
    { "retry_file_transfer", act_on_transfer, ACCESS_PASSWORD, RESUME },
    { "abort_file_transfer", act_on_transfer, ACCESS_PASSWORD, ABORT },
    { "set_run_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_TASKS },
    { "set_gpu_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_GPU },
    { "set_network_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_NETWORK },
    { "read_cc_config", reconfigure, ACCESS_PASSWORD, 0 },
    { "read_global_prefs_override", reconfigure, ACCESS_PASSWORD, 0 },
    { "quit", quit, ACCESS_PASSWORD, 0 },
    { 0 },
};
