/* The operations that change something. Their errors stay in English, as managers match on them. */
#include "client/control/server.h"
#include "client/host/host.h"
#include "client/net/net.h"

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

bool handle_project_attach(struct call *call)
{
    bool ok = attach_as_asked(call);
    call->control->attach_error = ok ? 0 : call->error.code;
    return ok;
}

bool handle_project_attach_poll(struct call *call)
{
    xml_int(call->out, "error_num", call->control->attach_error);
    return true;
}

bool handle_project_action(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    if (call->variant == ACTION_DETACH && project->managed)
        return error_set(&call->error, ERR_INVALID, N_("must detach using account manager"));
    if (call->variant == ACTION_UPDATE)
        command_update(call->client, project);
    else if (call->variant == ACTION_RESET)
        command_reset(call->client, project);
    else if (call->variant == ACTION_DETACH)
        command_detach(call->client, project);
    else if (call->variant == ACTION_SUSPEND || call->variant == ACTION_RESUME)
        command_suspend_project(call->client, project, call->variant == ACTION_SUSPEND);
    else if (call->variant == ACTION_DETACH_WHEN_DONE || call->variant == ACTION_DONT_DETACH)
        command_detach_when_done(call->client, project, call->variant == ACTION_DETACH_WHEN_DONE);
    else
        command_no_new_work(call->client, project, call->variant == ACTION_NO_MORE_WORK);
    return true;
}

bool handle_set_project_share(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    double share = -1;
    if (!project || !call_typed_share(call, &share))
        return false;
    command_set_share(call->client, project, share);
    return true;
}

bool handle_transfer_action(struct call *call)
{
    struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    struct file *file =
        INDEX_FIND(&project->files, xml_child_text(call->request, "filename"), struct file);
    if (!file)
        return error_set(&call->error, ERR_NOT_FOUND, N_("No such file"));
    if (!file->transfer)
        return error_set(&call->error, ERR_NOT_FOUND, N_("No such transfer waiting"));
    if (call->variant == ACTION_ABORT)
        command_abort_transfer(call->client, file->transfer);
    else
        command_retry_transfer(call->client, file->transfer);
    return true;
}

bool handle_set_mode(struct call *call)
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
            /* Any run mode but a snooze or "restore" also calls off --finish. */
            if (call->variant == ACTIVITY_TASKS && mode != MODE_RESTORE &&
                (mode != MODE_NEVER || duration <= 0))
                command_finish(call->client, FINISH_NONE, false);
            return true;
        }
    return error_set(&call->error, ERR_INVALID, "Missing mode");
}

bool handle_finish(struct call *call)
{
    call->hooks->catch_up(call->hooks->context,
                          true); /* so that only a checkpoint from now on counts */
    command_finish(call->client,
                   xml_child_flag(call->request, "checkpoint") ? FINISH_CHECKPOINT : FINISH_TASKS,
                   xml_child_flag(call->request, "quit"));
    return true;
}

bool handle_network_available(struct call *call)
{
    command_retry_all(call->client);
    return true;
}

bool handle_run_benchmarks(struct call *call)
{
    command_benchmark(call->client);
    return true;
}

bool handle_set_host_info(struct call *call)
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

bool handle_reset_host_info(struct call *call)
{
    struct host_info info = system_describe();
    client_describe_host(call->client, &info);
    call->hooks->reconfigure(call->hooks->context);
    return true;
}

/* Sets the language of this caller's notices, and the one in which projects are asked for their
 * terms of use. A locale such as "de_AT.UTF-8" is kept as "de-AT". */
bool handle_set_language(struct call *call)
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

bool handle_run_graphics_app(struct call *call)
{
    return error_set(&call->error, ERR_INVALID,
                     "run_graphics_app RPC is currently available only on Mac OS");
}

bool handle_quit(struct call *call)
{
    call->hooks->quit(call->hooks->context);
    return true;
}
