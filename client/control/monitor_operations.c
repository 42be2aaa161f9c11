/* The monitor's counts, and the user's switch for it. */
#include "client/control/server.h"
#include "client/monitor/monitor.h"
#include "lib/xml/xml.h"

static void write_row(const struct monitor_row *row, void *out)
{
    xml_open(out, "operation");
    monitor_write_row(row, (struct row_writer){ xml_text, xml_int, xml_real }, out);
    xml_close(out, "operation");
}

static bool get_monitor(struct call *call)
{
    xml_open(call->out, "monitor");
    xml_flag(call->out, "enabled", call->hooks->monitor->users);
    monitor_each(call->hooks->monitor, write_row, call->out);
    xml_close(call->out, "monitor");
    return true;
}

/* The daemon begins as the monitor's one user, and this gives up or takes back that use. */
static bool set_monitor(struct call *call)
{
    bool enabled = true;
    const char *text = xml_child_text(call->request, "enabled");
    if (!xml_child(call->request, "enabled") || (*text && !text_to_bool(text, &enabled)))
        return error_set(&call->error, ERR_INVALID, _("enabled must be 0 or 1"));
    bool off = !enabled;
    if (off != call->control->monitor_off)
        (off ? monitor_disable : monitor_enable)(call->hooks->monitor);
    call->control->monitor_off = off;
    return get_monitor(call);
}

const struct operation count_operations[] = {
    { "get_monitor", get_monitor, ACCESS_OPEN, 0 },
    { "set_monitor", set_monitor, ACCESS_PASSWORD, 0 },
    { 0 },
};
