/* --monitor, which shows the counts of the daemon's calls on its ports, or switches the counting.
 */
#include "client/boinccmd/command.h"

void print_monitor(const struct xml_node *reply, struct buf *out)
{
    static const char *const columns[][2] = {
        { N_("Project"), "project" }, { N_("Port"), "port" },      { N_("Operation"), "name" },
        { N_("Calls"), "calls" },     { N_("Done"), "completed" }, { N_("Errors"), "errors" },
    };
    struct grid grid = { .columns = COUNT(columns) + 2 };
    for (size_t i = 0; i < COUNT(columns); i++)
        grid_add(&grid, _(columns[i][0]));
    grid_add(&grid, _("Bytes"));
    grid_add(&grid, _("Mean seconds"));
    XML_EACH (row, reply) {
        if (!xml_is(row, "operation"))
            continue;
        for (size_t i = 0; i < COUNT(columns); i++)
            grid_add(&grid, xml_child_text(row, columns[i][1]));
        buf_printf(&grid.cell, "%.0f", xml_child_number(row, "bytes"));
        grid_add(&grid, "");
        double completed = xml_child_number(row, "completed");
        buf_printf(&grid.cell, "%.3f",
                   completed > 0 ? xml_child_number(row, "seconds") / completed : 0);
        grid_add(&grid, "");
    }
    buf_puts(out, xml_child_flag(reply, "enabled") ? _("The monitor is on.\n")
                                                   : _("The monitor is off.\n"));
    grid_print(&grid, 0xf8, false, out);
}

bool perform_monitor(struct command_run *run)
{
    const char *wish = run->invocation->arguments[0];
    if (wish)
        xml_int(&run->rpc.arguments, "enabled", text_equal(wish, "on"));
    return run_show(run, run_call(run, wish ? "set_monitor" : "get_monitor", "monitor"));
}
