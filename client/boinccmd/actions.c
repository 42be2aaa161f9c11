/* The commands that are one call. */
#include <stdio.h>

#include "client/boinccmd/command.h"
#include "client/boinccmd/print.h"

static bool act(struct command_run *run, const char *operation)
{
    return run_call(run, operation, "success") != NULL;
}

/* The operation's name is `format` with the verb in it. */
static bool act_by_verb(struct command_run *run, const char *format, const char *verb)
{
    char operation[64];
    snprintf(operation, sizeof operation, format, verb);
    return act(run, operation);
}

static bool add_project(struct command_run *run, const char *element)
{
    const char *url = project_resolve(run, run->invocation->arguments[0]);
    if (url)
        xml_text(&run->rpc.arguments, element, url);
    return url != NULL;
}

bool perform_query(struct command_run *run)
{
    const struct command *command = run->invocation->command;
    return run_show(run, run_call(run, command->operation, command->element));
}

bool perform_query_after(struct command_run *run)
{
    const char *seqno = run->invocation->arguments[0];
    xml_text(&run->rpc.arguments, "seqno", text_is_empty(seqno) ? "0" : seqno);
    return perform_query(run);
}

bool perform_get_app_config(struct command_run *run)
{
    return add_project(run, "url") && run_show(run, run_call(run, "get_app_config", "app_config"));
}

bool perform_set_share(struct command_run *run)
{
    if (!add_project(run, "project_url"))
        return false;
    xml_text(&run->rpc.arguments, "share", run->invocation->arguments[1]);
    return run_call_gleaner(run, "set_project_share", "success") != NULL;
}

bool perform_plain(struct command_run *run)
{
    return act(run, run->invocation->command->operation);
}

/* Fails if the reading brings an alert about a file with this in its name. */
static bool read_again(struct command_run *run, const char *file, const char *receipt)
{
    const struct xml_node *before = run_call(run, "get_message_count", "seqno");
    if (!before || !perform_plain(run))
        return false;
    run_say(run, "%s", receipt);
    xml_text(&run->rpc.arguments, "seqno", before->text);
    const struct xml_node *messages = run_call(run, "get_messages", "msgs");
    XML_EACH (message, messages)
        if (is_alert(message) && strstr(xml_child_text(message, "body"), file))
            return error_set(&run->error, ERR_XML, "%s", xml_child_text(message, "body"));
    return messages != NULL;
}

bool perform_read_cc_config(struct command_run *run)
{
    return read_again(run, "_config.xml", "retval 0\n");
}

bool perform_read_override(struct command_run *run)
{
    return read_again(run, "global_prefs_override.xml", "");
}

bool perform_project(struct command_run *run)
{
    return add_project(run, "project_url") &&
           act_by_verb(run, "project_%s", run->invocation->arguments[1]);
}

static bool act_within_project(struct command_run *run, const char *element, const char *format)
{
    const char *const *arguments = run->invocation->arguments;
    if (!add_project(run, "project_url"))
        return false;
    xml_text(&run->rpc.arguments, element, arguments[1]);
    return act_by_verb(run, format, arguments[2]) ||
           error_wrap(&run->error, "%.200s", arguments[1]);
}

bool perform_task(struct command_run *run)
{
    return act_within_project(run, "name", "%s_result");
}

bool perform_transfer(struct command_run *run)
{
    return act_within_project(run, "filename", "%s_file_transfer");
}

bool perform_mode(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    double seconds = 0;
    if (arguments[1] && !duration_parse(arguments[1], &seconds, &run->error))
        return false;
    xml_flag(&run->rpc.arguments, arguments[0], true);
    xml_real(&run->rpc.arguments, "duration", seconds);
    return perform_plain(run);
}

bool perform_gpu(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    xml_text(&run->rpc.arguments, "name", arguments[0]);
    xml_text(&run->rpc.arguments, "verb", arguments[1]);
    xml_text(&run->rpc.arguments, "value", arguments[2]);
    return run_call_gleaner(run, "set_gpu", "success") != NULL;
}

bool perform_finish(struct command_run *run)
{
    for (const char *const *word = run->invocation->arguments; *word; word++)
        xml_flag(&run->rpc.arguments, *word, true);
    return run_call_gleaner(run, "finish", "success") != NULL;
}

bool perform_set_proxy(struct command_run *run)
{
    static const struct {
        const char *element, *implies;
    } parts[ARGUMENTS_MOST] = {
        { "http_server_name", "use_http_proxy" },
        { "http_server_port", NULL },
        { "http_user_name", "use_http_auth" },
        { "http_user_passwd", NULL },
        { "socks_server_name", "use_socks_proxy" },
        { "socks_server_port", NULL },
        { "socks5_user_name", NULL },
        { "socks5_user_passwd", NULL },
        { "no_proxy", NULL },
    };
    struct buf *out = &run->rpc.arguments;
    xml_open(out, "proxy_info");
    for (size_t i = 0; i < COUNT(parts); i++) {
        const char *value = run->invocation->arguments[i];
        xml_flag(out, parts[i].implies, parts[i].implies && *value);
        xml_text(out, parts[i].element, !*value && strstr(parts[i].element, "port") ? "0" : value);
    }
    xml_close(out, "proxy_info");
    return act(run, "set_proxy_settings");
}

bool perform_set_host(struct command_run *run)
{
    xml_open(&run->rpc.arguments, "host_info");
    xml_text(&run->rpc.arguments, "product_name", run->invocation->arguments[0]);
    xml_close(&run->rpc.arguments, "host_info");
    return act(run, "set_host_info");
}

/* What the file holds from its root on. The daemon reads that and names any mistake in it. */
bool perform_set_app_config(struct command_run *run)
{
    const char *path = run->invocation->arguments[1];
    struct buf text = { 0 };
    bool ok = text_file_read(path, CONTROL_REQUEST_LIMIT / 2, &text, &run->error);
    const char *root = strstr(buf_text(&text), "<app_config");
    if (ok && (!root || strchr(root, RPC_END)))
        ok = error_set(&run->error, ERR_XML, _("%.300s has no <app_config> element"), path);
    ok = ok && root && add_project(run, "url");
    if (ok)
        buf_printf(&run->rpc.arguments, "%s\n", root);
    buf_free(&text);
    return ok && (act(run, "set_app_config") || error_wrap(&run->error, "%.200s", path));
}

bool perform_graphics(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    bool by_slot = text_starts(arguments[1], "run");
    xml_text(&run->rpc.arguments, by_slot ? "slot" : "graphics_pid", arguments[0]);
    xml_flag(&run->rpc.arguments, arguments[1], true);
    return act(run, "run_graphics_app");
}
