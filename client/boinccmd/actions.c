/* The commands that send one request, and print its reply if it has one to print. */
#include "client/boinccmd/command.h"

/* A PROJECT is sent as its URL. */
static bool add_argument(struct command_run *run, size_t place, const char *element)
{
    const char *value = text_or_empty(run->invocation->arguments[place]);
    if (place == 0 && text_starts(run->invocation->command->arguments, "PROJECT"))
        value = project_resolve(run, value);
    if (value)
        xml_text(&run->rpc.arguments, element,
                 !*value && text_equal(element, "seqno") ? "0" : value);
    return value != NULL;
}

/* Adds the arguments that the command's row sends. Returns those that follow, or NULL on an error.
 */
static const char *const *add_arguments(struct command_run *run)
{
    const struct command *command = run->invocation->command;
    size_t sent = 0;
    for (; sent < COUNT(command->sends) && command->sends[sent]; sent++)
        if (!add_argument(run, sent, command->sends[sent]))
            return NULL;
    return run->invocation->arguments + sent;
}

static bool call_and_show(struct command_run *run, const char *verb)
{
    const struct command *command = run->invocation->command;
    char *operation = text_format(command->operation ? command->operation : command->name, verb);
    const struct xml_node *reply =
        run_call(run, operation, command->print ? command->element : "success");
    free(operation);
    return command->print ? run_show(run, reply) : reply != NULL;
}

/* Anything that is already in run->rpc.arguments is sent too. */
bool perform_call(struct command_run *run)
{
    const char *const *rest = add_arguments(run);
    return rest && call_and_show(run, *rest);
}

/* Has the daemon read its settings again, and fails if it then logs an alert that mentions `file`.
 * `receipt` is what BOINC's boinccmd prints. */
static bool read_again(struct command_run *run, const char *file, const char *receipt)
{
    const struct xml_node *before = run_call(run, "get_message_count", "seqno");
    if (!before || !perform_call(run))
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

/* The daemon's error does not name the file, so that is put before it. */
bool perform_transfer(struct command_run *run)
{
    const char *const *rest = add_arguments(run);
    return rest && (call_and_show(run, *rest) ||
                    error_wrap(&run->error, "%.200s", run->invocation->arguments[1]));
}

bool perform_task(struct command_run *run)
{
    const char *verb = run->invocation->arguments[2], *limit = run->invocation->arguments[3];
    if (limit && !text_starts(verb, "raise_"))
        return error_set(&run->error, ERR_USAGE, _("\"%.60s\" is not expected here"), limit);
    const char *const *rest = add_arguments(run);
    if (rest && limit)
        xml_text(&run->rpc.arguments, "limit", limit);
    if (!rest || call_and_show(run, verb))
        return rest != NULL;
    return run->error.code == ERR_NO_OPERATION
               ? error_set(&run->error, ERR_NO_OPERATION,
                           _("%s needs Gleaner, and this daemon is BOINC's"), verb)
               : error_wrap(&run->error, "%.200s", run->invocation->arguments[1]);
}

bool perform_mode(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    double seconds = 0;
    if (arguments[1] && !duration_parse(arguments[1], &seconds, &run->error))
        return false;
    xml_flag(&run->rpc.arguments, arguments[0], true);
    xml_real(&run->rpc.arguments, "duration", seconds);
    return perform_call(run);
}

bool perform_finish(struct command_run *run)
{
    for (const char *const *word = run->invocation->arguments; *word; word++)
        xml_flag(&run->rpc.arguments, *word, true);
    return perform_call(run);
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
    return perform_call(run);
}

bool perform_set_host(struct command_run *run)
{
    xml_open(&run->rpc.arguments, "host_info");
    xml_text(&run->rpc.arguments, "product_name", run->invocation->arguments[0]);
    xml_close(&run->rpc.arguments, "host_info");
    return perform_call(run);
}

/* Sends the file from its root element on, unparsed. The daemon parses it and names any mistake. */
bool perform_set_app_config(struct command_run *run)
{
    const char *path = run->invocation->arguments[1];
    struct buf text = { 0 };
    bool ok = text_file_read(path, CONTROL_REQUEST_LIMIT / 2, &text, &run->error);
    const char *root = strstr(buf_text(&text), "<app_config");
    if (ok && (!root || strchr(root, RPC_END)))
        ok = error_set(&run->error, ERR_XML, _("%.300s has no <app_config> element"), path);
    ok = ok && root && add_argument(run, 0, "url");
    if (ok)
        buf_printf(&run->rpc.arguments, "%s\n", root);
    buf_free(&text);
    return ok && (perform_call(run) || error_wrap(&run->error, "%.200s", path));
}

bool perform_graphics(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    bool by_slot = text_starts(arguments[1], "run");
    xml_text(&run->rpc.arguments, by_slot ? "slot" : "graphics_pid", arguments[0]);
    xml_flag(&run->rpc.arguments, arguments[1], true);
    return perform_call(run);
}
