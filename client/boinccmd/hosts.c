/* --remote_control, which lets other hosts manage the daemon's, and the commands on the list of
 * hosts that the daemon manages itself. */
#include "client/boinccmd/command.h"

enum { ASK_AGAIN_MS = 20 };

static void add_address(const char *host, const struct xml_node *reply, struct strings *all)
{
    struct rpc_address address = { .port = CONTROL_PORT };
    text_to_int(xml_child_text(reply, "port"), &address.port);
    snprintf(address.host, sizeof address.host, "%s", host);
    if (*host)
        *ARRAY_ADD(all->items, all->count) = rpc_address_text(&address);
}

void print_remote_control(const struct xml_node *reply, struct buf *out)
{
    if (!xml_child_flag(reply, "enabled")) {
        buf_puts(out, _("Remote control is off, and its code no longer works.\n"));
        return;
    }
    struct strings addresses = { 0 };
    add_address(xml_child_text(reply, "host_name"), reply, &addresses);
    XML_EACH (node, reply)
        if (xml_is(node, "address"))
            add_address(node->text, reply, &addresses);
    buf_puts(out, _("Remote control is on. On the host that is to manage this one, run\n"
                    "\"boinccmd --web\", open Hosts, and add:\n"));
    struct grid grid = { .columns = 3 };
    for (size_t i = 0; i < addresses.count; i++) {
        grid_add(&grid, "");
        grid_add(&grid, i ? _("or") : _("Address"));
        grid_add(&grid, addresses.items[i]);
    }
    grid_add(&grid, "");
    grid_add(&grid, _("Password"));
    grid_add(&grid, xml_child_text(reply, "code"));
    grid_print(&grid, 0, false, out);
    strings_free(&addresses);
}

bool perform_remote_control(struct command_run *run)
{
    xml_int(&run->rpc.arguments, "enabled", text_equal(run->invocation->arguments[0], "on"));
    return run_show(run, run_call(run, "set_remote_control", "remote_control"));
}

void print_added_host(const struct xml_node *reply, struct buf *out)
{
    add_printable(out,
                  xml_child_flag(reply, "encrypted") ? _("%s is added, and its link is encrypted.")
                                                     : _("%s is added. Its link is not encrypted."),
                  xml_child_text(reply, "address"));
    buf_putc(out, '\n');
}

/* With "-", the password is the first line of standard input, where other users cannot see it. */
static void add_password(struct command_run *run, const char *given)
{
    char line[1024] = "";
    if (text_equal(given, "-"))
        given = fgets(line, sizeof line, stdin) ? text_trim(line) : "";
    xml_text(&run->rpc.arguments, "password", given);
}

bool perform_add_host(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    if (arguments[2] && !text_equal(arguments[2], "unencrypted"))
        return error_set(&run->error, ERR_USAGE, _("--%s takes %s, not \"%.60s\""), "add_host",
                         "unencrypted", arguments[2]);
    /* A daemon with no link has no list of hosts either, and must not be sent the password. */
    if (run->has_tried_link && !run->is_encrypted)
        return error_set(&run->error, ERR_NO_OPERATION, _("it offers no encrypted link"));
    xml_text(&run->rpc.arguments, "address", arguments[0]);
    add_password(run, arguments[1]);
    xml_flag(&run->rpc.arguments, "unencrypted", arguments[2]);
    const struct xml_node *reply = run_call(run, "add_host", "host");
    if (xml_child(reply, "needs_consent"))
        return error_set(&run->error, ERR_REFUSED,
                         _("%.100s offers no encrypted link, as is usual with BOINC. To add it all "
                           "the same, end the command with the word unencrypted"),
                         arguments[0]);
    return run_show(run, reply);
}

static void add_trouble(const struct xml_node *host, struct buf *out)
{
    const char *trouble = xml_child_text(host, "trouble");
    add_printable(out, _("failed: %s"), *trouble ? trouble : _("no answer yet"));
    if (xml_child(host, "age"))
        buf_printf(out, _(" (last answer %s ago)"),
                   duration_text(xml_child_number(host, "age")).text);
    buf_putc(out, '\n');
}

void print_hosts(const struct xml_node *reply, struct buf *out)
{
    size_t width = text_width(_("Host"), strlen(_("Host")));
    XML_EACH (host, reply)
        if (strlen(xml_child_text(host, "address")) > width)
            width = strlen(xml_child_text(host, "address"));
    text_add_padded(out, -(int)width - 2, _("Host"));
    print_status_heading(out);
    XML_EACH (host, reply) {
        if (!xml_is(host, "host"))
            continue;
        add_printable(out, "%-*s  ", (int)width, xml_child_text(host, "address"));
        if (text_equal(xml_child_text(host, "state"), "ok"))
            print_status_row(xml_child(host, "overview"), xml_child_flag(host, "encrypted"), out);
        else
            add_trouble(host, out);
    }
    if (xml_child(reply, "trouble")) {
        text_add_printable(out, xml_child_text(reply, "trouble"));
        buf_putc(out, '\n');
    }
}

static bool is_asking(const struct xml_node *reply)
{
    XML_EACH (host, reply)
        if (text_equal(xml_child_text(host, "state"), "asking"))
            return true;
    return false;
}

/* The daemon answers at once with what it has. A host is "asking" for two seconds at most. */
bool perform_get_hosts(struct command_run *run)
{
    double end = monotonic_now() + run->invocation->patience;
    const struct xml_node *reply = NULL;
    while (is_asking(reply = run_call(run, "get_hosts", "hosts")) && monotonic_now() < end) {
        rpc_drop_replies(&run->rpc);
        uv_sleep(ASK_AGAIN_MS);
    }
    return run_show(run, reply);
}
