/* The operations that change something. Their errors stay in English, as managers match on them. */
#include "client/control/server.h"
#include "client/host/host.h"
#include "client/net/net.h"

enum project_action {
    UPDATE,
    RESET,
    DETACH,
    SUSPEND,
    RESUME,
    NO_MORE_WORK,
    MORE_WORK,
    LEAVE_WHEN_DONE,
    STAY,
    ABORT
};

static bool attach_as_asked(struct call *call)
{
    const struct project_init *init = &call->hooks->manager->project_init;
    bool from_file = xml_child_flag(call->request, "use_config_file");
    const char *url = from_file ? init->url : xml_child_text(call->request, "project_url");
    const char *key =
        from_file ? init->account_key : xml_child_text(call->request, "authenticator");
    if (text_is_empty(url))
        return error_set(&call->error, ERR_URL, N_("Missing URL"));
    return command_attach(call->client, url, key, xml_child_text(call->request, "project_name"),
                          &call->error) != NULL;
}

static bool project_attach(struct call *call)
{
    bool ok = attach_as_asked(call);
    call->control->attach_error = ok ? 0 : call->error.code;
    return ok;
}

static bool project_attach_poll(struct call *call)
{
    xml_open(call->out, "project_attach_reply");
    xml_int(call->out, "error_num", call->control->attach_error);
    xml_close(call->out, "project_attach_reply");
    return true;
}

static bool act_on_project(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    if (call->variant == DETACH && project->managed)
        return error_set(&call->error, ERR_INVALID, N_("must detach using account manager"));
    if (call->variant == UPDATE)
        command_update(call->client, project);
    else if (call->variant == RESET)
        command_reset(call->client, project);
    else if (call->variant == DETACH)
        command_detach(call->client, project);
    else if (call->variant == SUSPEND || call->variant == RESUME)
        command_suspend_project(call->client, project, call->variant == SUSPEND);
    else if (call->variant == LEAVE_WHEN_DONE || call->variant == STAY)
        command_detach_when_done(call->client, project, call->variant == LEAVE_WHEN_DONE);
    else
        command_no_new_work(call->client, project, call->variant == NO_MORE_WORK);
    return true;
}

static bool set_project_share(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    const char *text = xml_child_text(call->request, "share");
    double share = -1;
    if (!project)
        return false;
    if (!text_equal(text, "default") && (!text_to_real(text, &share) || share < 0 || share > 1e9))
        return error_set(&call->error, ERR_INVALID,
                         N_("A share is a number from 0 to 1e9, or \"default\""));
    command_set_share(call->client, project, share);
    return true;
}

static bool act_on_task(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    struct task *task =
        INDEX_FIND(&project->tasks, xml_child_text(call->request, "name"), struct task);
    if (!task)
        return error_set(&call->error, ERR_NOT_FOUND, N_("no such result"));
    if (call->variant == ABORT)
        command_abort_task(call->client, task);
    else
        command_suspend_task(call->client, task, call->variant == SUSPEND);
    return true;
}

static bool act_on_transfer(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    struct file *file =
        INDEX_FIND(&project->files, xml_child_text(call->request, "filename"), struct file);
    if (!file || !file->transfer)
        return error_set(&call->error, ERR_NOT_FOUND, N_("No such transfer waiting"));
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
        return error_set(&call->error, ERR_INVALID, N_("Bad duration"));
    for (enum run_mode mode = MODE_ALWAYS; mode <= MODE_RESTORE; mode++)
        if (xml_child_flag(call->request, names[mode])) {
            command_set_mode(call->client, (enum activity)call->variant, mode, duration);
            if (call->variant == ACTIVITY_TASKS && mode != MODE_RESTORE &&
                (mode != MODE_NEVER || duration <= 0))
                command_finish(call->client, FINISH_NONE, false);
            return true;
        }
    return error_set(&call->error, ERR_INVALID, "Missing mode");
}

static bool finish(struct call *call)
{
    call->hooks->catch_up(call->hooks->context, true); /* so that no old checkpoint counts */
    command_finish(call->client,
                   xml_child_flag(call->request, "checkpoint") ? FINISH_CHECKPOINT : FINISH_TASKS,
                   xml_child_flag(call->request, "quit"));
    return true;
}

static bool network_available(struct call *call)
{
    command_retry_all(call->client);
    return true;
}

static bool run_benchmarks(struct call *call)
{
    command_benchmark(call->client);
    return true;
}

static bool set_host_info(struct call *call)
{
    static const struct field fields[] = {
        FIELD(struct host_info, product_name, EVERYWHERE),
        FIELD(struct host_info, os_name, EVERYWHERE),
        FIELD(struct host_info, os_version, EVERYWHERE),
        FIELD(struct host_info, domain_name, EVERYWHERE),
        { 0 },
    };
    const struct xml_node *given = xml_child(call->request, "host_info");
    if (!given)
        return error_set(&call->error, ERR_INVALID, "Missing host_info");
    struct host_info info = system_describe();
    fields_copy(fields, EVERYWHERE, &info, &call->client->machine.info);
    XML_EACH (node, given) {
        const struct field *field = field_find(fields, EVERYWHERE, node->name);
        if (field && *node->text)
            field_read(field, &info, node, &call->error);
    }
    client_describe_host(call->client, &info);
    call->hooks->reconfigure(call->hooks->context); /* some options alter the description */
    return true;
}

static bool reset_host_info(struct call *call)
{
    struct host_info info = system_describe();
    client_describe_host(call->client, &info);
    call->hooks->reconfigure(call->hooks->context);
    return true;
}

/* This manager gets its notices in it, and projects are asked for their pages and terms in it. */
static bool set_language(struct call *call)
{
    const char *language = xml_child_text(call->request, "language");
    char *kept = call->control->language;
    size_t length =
        strspn(language, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length >= sizeof call->control->language || !strchr(".@", language[length]))
        return error_set(&call->error, ERR_INVALID, "Bad language");
    for (size_t i = 0; i < length; i++)
        kept[i] = (char)(language[i] == '_' ? '-' : language[i]);
    kept[length] = '\0';
    call->session->language = language_find(kept);
    return true;
}

static bool run_graphics_app(struct call *call)
{
    return error_set(&call->error, ERR_INVALID,
                     "run_graphics_app RPC is currently available only on Mac OS");
}

static bool quit(struct call *call)
{
    call->hooks->quit(call->hooks->context);
    return true;
}

const struct operation action_operations[] = {
    { "project_attach", project_attach, ACCESS_NETWORK, 0 },
    { "project_attach_poll", project_attach_poll, ACCESS_NETWORK, 0 },
    { "project_update", act_on_project, ACCESS_NETWORK, UPDATE },
    { "project_reset", act_on_project, ACCESS_NETWORK, RESET },
    { "project_detach", act_on_project, ACCESS_PASSWORD, DETACH },
    { "project_suspend", act_on_project, ACCESS_PASSWORD, SUSPEND },
    { "project_resume", act_on_project, ACCESS_PASSWORD, RESUME },
    { "project_nomorework", act_on_project, ACCESS_PASSWORD, NO_MORE_WORK },
    { "project_allowmorework", act_on_project, ACCESS_PASSWORD, MORE_WORK },
    { "project_detach_when_done", act_on_project, ACCESS_PASSWORD, LEAVE_WHEN_DONE },
    { "project_dont_detach_when_done", act_on_project, ACCESS_PASSWORD, STAY },
    { "set_project_share", set_project_share, ACCESS_PASSWORD, 0 },
    { "suspend_result", act_on_task, ACCESS_PASSWORD, SUSPEND },
    { "resume_result", act_on_task, ACCESS_PASSWORD, RESUME },
    { "abort_result", act_on_task, ACCESS_PASSWORD, ABORT },
    { "retry_file_transfer", act_on_transfer, ACCESS_NETWORK, RESUME },
    { "abort_file_transfer", act_on_transfer, ACCESS_PASSWORD, ABORT },
    { "set_run_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_TASKS },
    { "set_gpu_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_GPU },
    { "set_network_mode", set_mode, ACCESS_PASSWORD, ACTIVITY_NETWORK },
    { "finish", finish, ACCESS_PASSWORD, 0 },
    { "network_available", network_available, ACCESS_PASSWORD, 0 },
    { "run_benchmarks", run_benchmarks, ACCESS_PASSWORD, 0 },
    { "set_host_info", set_host_info, ACCESS_PASSWORD, 0 },
    { "reset_host_info", reset_host_info, ACCESS_PASSWORD, 0 },
    { "set_language", set_language, ACCESS_PASSWORD, 0 },
    { "run_graphics_app", run_graphics_app, ACCESS_OPEN, 0 },
    { "quit", quit, ACCESS_PASSWORD, 0 },
    { 0 },
};
