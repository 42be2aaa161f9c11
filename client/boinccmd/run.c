/* Runs a command against one daemon: finds its password, connects, and shows the reply. */
#include "client/boinccmd/command.h"

/* A file's path in the directory of --dir, or else in the first usual place that has it. The caller
 * frees the path. */
static char *find_in_data_directory(const struct invocation *invocation, const char *name)
{
    if (invocation->dir)
        return text_format("%s/%s", invocation->dir, name);
    if (fs_exists(name))
        return xstrdup(name);
    struct strings places = { 0 };
    data_directories(&places);
    char *path = NULL;
    for (size_t i = 0; !path && i < places.count; i++) {
        path = text_format("%s/%s", places.items[i], name);
        if (!fs_exists(path))
            text_set(&path, NULL);
    }
    strings_free(&places);
    return path ? path : xstrdup(name);
}

/* NULL on an error. A password file that the user did not name may be missing, since some commands
 * need no password. */
static char *find_password(struct command_run *run)
{
    const struct invocation *invocation = run->invocation;
    const char *given = run->password ? run->password : invocation->passwd;
    if (!given && invocation->passwd_file)
        return text_file_first_line(invocation->passwd_file, &run->error);
    given = given ? given : getenv("BOINC_PASSWD");
    if (given)
        return xstrdup(given);
    char *path = find_in_data_directory(invocation, RPC_PASSWORD_FILE);
    char *password = text_file_first_line(path, &run->error);
    free(path);
    return password || invocation->dir ? password : xstrdup("");
}

static bool connect_by_path(struct command_run *run)
{
    run->address = find_in_data_directory(run->invocation, RPC_SOCKET_FILE);
    return rpc_connect(&run->rpc, run->address, 0, run->invocation->patience, &run->error) ||
           error_wrap(&run->error, _("can't connect to %.200s"), run->address);
}

static bool connect_by_address(struct command_run *run, struct rpc_address *address)
{
    if (run->is_unclear)
        return error_set(&run->error, ERR_USAGE,
                         _("it must be a host, and then after a space any password"));
    if (!rpc_address_parse(text_or_empty(run->host), address, &run->error))
        return false;
    text_set(&run->address, address->host);
    run->port = address->port;
    return rpc_connect(&run->rpc, run->address, run->port, run->invocation->patience,
                       &run->error) ||
           error_wrap(&run->error, _("can't connect to %.200s"),
                      run->host ? run->host : _("local host"));
}

/* A call to this host alone is not encrypted, since that would take several times as long. */
static bool connect_and_log_in(struct command_run *run, const char *password)
{
    bool by_path = run->invocation->unix_domain;
    struct rpc_address address;
    struct link_code code;
    if (!(by_path ? connect_by_path(run) : connect_by_address(run, &address)))
        return false;
    run->has_tried_link = !by_path && (run->invocation->hosts || !rpc_address_is_here(&address) ||
                                       link_code_read(password, &code));
    if (run->has_tried_link)
        return known_host_log_in(run, &address, password);
    return !*password || rpc_log_in(&run->rpc, password, &run->error);
}

bool run_connect(struct command_run *run)
{
    char *password = find_password(run);
    bool ok = password && connect_and_log_in(run, password);
    run->is_encrypted = ok && run->rpc.tls;
    run->error.code = ok ? 0 : ERR_USAGE;
    free(password);
    return ok;
}

bool run_perform(struct command_run *run)
{
    const struct command *command = run->invocation->command;
    bool ok = run_connect(run) && command->perform(run);
    rpc_close(&run->rpc);
    if (ok)
        run->error.code = 0;
    else if (run->error.code == ERR_NO_OPERATION && command->needs_gleaner)
        error_set(&run->error, ERR_NO_OPERATION,
                  _("--%s needs Gleaner, and this daemon is BOINC's"), command->name);
    if (run->invocation->json && (!ok || !run->out.size)) {
        buf_truncate(&run->out, 0);
        json_open(&run->out, NULL, '{');
        json_bool(&run->out, "success", ok);
        if (!ok) {
            json_text(&run->out, "error", run->error.text);
            json_int(&run->out, "error_num", run->error.code);
        }
        json_close(&run->out, '}');
    }
    return ok;
}

void run_free(struct command_run *run)
{
    rpc_close(&run->rpc);
    free(run->address);
    buf_free(&run->out);
    buf_free(&run->notes);
}

const struct xml_node *run_call(struct command_run *run, const char *operation, const char *element)
{
    return rpc_call(&run->rpc, operation, element, &run->error);
}

bool run_show(struct command_run *run, const struct xml_node *reply)
{
    const struct command *command = run->invocation->command;
    if (reply && run->invocation->json)
        shape_write(command->shape, NULL, reply, &run->out);
    else if (reply)
        command->print(reply, &run->out);
    return reply != NULL;
}

void run_say(struct command_run *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!run->invocation->json)
        buf_vprintf(&run->out, format, args);
    va_end(args);
}
