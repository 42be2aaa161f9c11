/* The operations that list the monitor's counts, and switch it on or off. */
#include "client/control/server.h"
#include "client/monitor/monitor.h"

static void write_row(const struct monitor_row *row, void *out)
{
    xml_open(out, "operation");
    monitor_write_row(row, (struct row_writer){ xml_text, xml_int, xml_real }, out);
    xml_close(out, "operation");
}

bool handle_get_monitor(struct call *call)
{
    xml_flag(call->out, "enabled", call->hooks->monitor->users);
    monitor_each(call->hooks->monitor, write_row, call->out);
    return true;
}

/* The monitor counts its users, and the daemon is one from the start. Switching it off gives up
 * only that use. */
bool handle_set_monitor(struct call *call)
{
    bool enabled = true;
    const char *text = xml_child_text(call->request, "enabled");
    if (!xml_child(call->request, "enabled") || (*text && !text_to_bool(text, &enabled)))
        return error_set(&call->error, ERR_INVALID, _("enabled must be 0 or 1"));
    bool off = !enabled;
    if (off != call->control->monitor_off)
        (off ? monitor_disable : monitor_enable)(call->hooks->monitor);
    call->control->monitor_off = off;
    return handle_get_monitor(call);
}
