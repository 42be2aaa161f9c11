/* --tuning, which shows for each app how many tasks share a device, and what that gains. */
#include <math.h>

#include "client/boinccmd/command.h"

#define BAR_LONGEST 30.0

/* A row for each number of tasks that has been measured, with a bar for its work. */
static void print_curve(const struct xml_node *app, struct buf *out)
{
    struct grid grid = { .columns = 3 };
    double most = 1;
    XML_EACH (point, app)
        most = fmax(most, xml_is(point, "point") ? xml_child_number(point, "gain") : 0);
    XML_EACH (point, app) {
        if (!xml_is(point, "point"))
            continue;
        double tasks = xml_child_number(point, "tasks"), error = xml_child_number(point, "error");
        buf_printf(&grid.cell, "  %s %3.0f", tasks == xml_child_number(app, "tasks") ? ">" : " ",
                   tasks);
        grid_add(&grid, "");
        for (long i = lround(BAR_LONGEST * xml_child_number(point, "gain") / most); i > 0; i--)
            buf_putc(&grid.cell, '#');
        grid_add(&grid, "");
        buf_printf(&grid.cell, "%.2f", xml_child_number(point, "gain"));
        if (error > 0)
            buf_printf(&grid.cell, " +/- %.2f", error);
        grid_add(&grid, "");
    }
    grid_print(&grid, 0, false, out);
}

void print_tuning(const struct xml_node *reply, struct buf *out)
{
    size_t start = out->size;
    XML_EACH (app, reply) {
        if (!xml_is(app, "app"))
            continue;
        const char *device = xml_child_text(app, "device");
        buf_puts(out, out->size > start ? "\n" : "");
        add_printable(out, "%s", xml_child_text(app, "summary"));
        buf_puts(out, "\n  ");
        add_printable(out, _("%s, version %.2f, on %s"), xml_child_text(app, "project"),
                      xml_child_number(app, "version_num") / 100,
                      *device ? device : xml_child_text(app, "resource"));
        buf_putc(out, '\n');
        XML_EACH (note, app)
            if (xml_is(note, "note")) {
                add_printable(out, "  - %s", note->text);
                buf_putc(out, '\n');
            }
        print_curve(app, out);
    }
    if (out->size == start)
        buf_puts(out, _("No app has tasks yet, so there is nothing to tune.\n"));
}
