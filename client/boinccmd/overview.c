/* Prints --status, which is a screen for one host or a row for each of --hosts, and --why. */
#include <math.h>

#include "client/boinccmd/command.h"

enum { BAR_WIDTH = 20, TASKS_SHOWN = 16, ALERTS_SHOWN = 6, NAMES_SHOWN = 3 };

static void add_names(const struct xml_node *reason, struct buf *out)
{
    struct buf names = { 0 };
    size_t count = 0;
    XML_EACH (node, reason)
        if (xml_is(node, "task") && count++ < NAMES_SHOWN)
            add_printable(&names, "%s%s", count > 1 ? ", " : "", node->text);
    size_t more = count - NAMES_SHOWN;
    if (count > NAMES_SHOWN)
        buf_printf(out, P_(", tasks %s and %zu more", ", tasks %s and %zu more", more), names.data,
                   more);
    else if (count)
        buf_printf(out, P_(", task %s", ", tasks %s", count), names.data);
    buf_free(&names);
}

/* The time of day, with the date unless that is near. */
static void add_moment(double time, double now, struct buf *out)
{
    date_write(out, fabs(time - now) < 20 * 3600 ? " (%H:%M)" : " (%Y-%m-%d %H:%M)", time);
}

static void print_reason(const struct xml_node *reason, bool with_subject, double now,
                         struct buf *out)
{
    const char *subject = with_subject ? xml_child_text(reason, "subject") : "";
    const char *project = xml_child_text(reason, "project"),
               *command = xml_child_text(reason, "command");
    double until = xml_child_number(reason, "until");
    add_printable(out, "  %s%s%s", subject, *subject && *project ? ", " : "", project);
    add_names(reason, out);
    add_printable(out, "%s%s", *subject || *project ? ": " : "", xml_child_text(reason, "text"));
    if (xml_child(reason, "failure_time"))
        add_moment(xml_child_number(reason, "failure_time"), now, out);
    if (until > now) {
        buf_printf(out, _("\n      ends in %s"), duration_text(until - now).text);
        add_moment(until, now, out);
    }
    if (*command) {
        buf_printf(out, _("\n      to change it: %s"), "boinccmd ");
        text_add_printable(out, command);
    }
    buf_putc(out, '\n');
}

void print_why(const struct xml_node *reply, struct buf *out)
{
    static const char *const kinds[][2] = { { "device", N_("Idle devices") },
                                            { "task", N_("Waiting tasks") },
                                            { "project",
                                              N_("Projects that are not asked for work") },
                                            { "runtime", N_("Kinds of task that cannot run") },
                                            { "tuning", N_("Tuned apps") } };
    size_t start = out->size;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        size_t count = 0;
        XML_EACH (reason, reply) {
            if (!xml_is(reason, "reason") ||
                !text_equal(xml_child_text(reason, "kind"), kinds[i][0]))
                continue;
            if (!count++)
                buf_printf(out, "%s%s\n", out->size > start ? "\n" : "", _(kinds[i][1]));
            print_reason(reason, true, xml_child_number(reply, "now"), out);
        }
    }
    if (out->size == start)
        buf_puts(out, _("Nothing is idle or waiting.\n"));
}

static void add_progress(struct grid *grid, const struct xml_node *task, double now)
{
    double fraction = xml_child_number(task, "fraction_done"),
           left = xml_child_number(task, "remaining_time");
    buf_puts(&grid->cell, "  [");
    for (int i = 0; i < BAR_WIDTH; i++)
        buf_putc(&grid->cell, i + 0.5 < fraction * BAR_WIDTH ? '#' : '.');
    buf_printf(&grid->cell, "] %5.1f%%", 100 * fraction);
    grid_add(grid, "");
    buf_printf(&grid->cell, _("%s left"), duration_text(left).text);
    grid_add(grid, "");
    grid_add(grid, xml_child_text(task, "project"));
    text_add_printable(&grid->cell, xml_child_text(task, "name"));
    grid_add(grid,
             now + left > xml_child_number(task, "report_deadline") ? _("  (will be late)") : "");
}

static void print_device(const struct xml_node *reply, const struct xml_node *device,
                         struct buf *out)
{
    const char *name = xml_child_text(device, "name"), *model = xml_child_text(device, "model");
    double now = xml_child_number(reply, "now"), busy = xml_child_number(device, "busy");
    buf_putc(out, '\n');
    add_printable(out, "%s%s%s", name, *model ? "  " : "", model);
    buf_printf(out, busy > 0 ? _(": %.3g of %.0f busy\n") : _(": idle\n"), busy,
               xml_child_number(device, "instances"));
    struct grid grid = { .columns = 4 };
    size_t count = 0;
    XML_EACH (task, device)
        if (xml_is(task, "task") && count++ < TASKS_SHOWN)
            add_progress(&grid, task, now);
    grid_print(&grid, 1 << 1, false, out);
    if (count > TASKS_SHOWN)
        buf_printf(out, P_("  and %zu more\n", "  and %zu more\n", count - TASKS_SHOWN),
                   count - TASKS_SHOWN);
    XML_EACH (reason, reply)
        if (xml_is(reason, "reason") && text_equal(xml_child_text(reason, "subject"), name))
            print_reason(reason, false, now, out);
    if (*xml_child_text(device, "time_summary")) {
        buf_printf(out, _("  in the last %s: "),
                   duration_text(xml_child_number(reply, "elapsed")).text);
        text_add_printable(out, xml_child_text(device, "time_summary"));
        buf_putc(out, '\n');
    }
}

static void print_queue(const struct xml_node *reply, struct buf *out)
{
    static const char *const columns[][2] = {
        { N_("Project"), "name" },     { N_("Running"), "running" },
        { N_("Waiting"), "waiting" },  { N_("Download"), "downloading" },
        { N_("Upload"), "uploading" }, { N_("To report"), "to_report" },
    };
    struct grid grid = { .columns = COUNT(columns) + 2 };
    for (size_t i = 0; i < COUNT(columns); i++)
        grid_add(&grid, _(columns[i][0]));
    grid_add(&grid, _("Work left"));
    grid_add(&grid, "");
    XML_EACH (project, reply) {
        if (!xml_is(project, "project"))
            continue;
        for (size_t i = 0; i < COUNT(columns); i++)
            grid_add(&grid, xml_child_text(project, columns[i][1]));
        grid_add(&grid, duration_text(xml_child_number(project, "remaining_time")).text);
        if (xml_child_number(project, "overdue") > 0)
            buf_printf(&grid.cell, _("%.0f overdue  "), xml_child_number(project, "overdue"));
        grid_add(&grid, xml_child_flag(project, "suspended")     ? _("suspended")
                        : xml_child_flag(project, "no_new_work") ? _("no new tasks")
                                                                 : "");
    }
    buf_putc(out, '\n');
    grid_print(&grid, 0x7e, false, out);
}

static void print_alerts(const struct xml_node *reply, struct buf *out)
{
    size_t count = 0;
    XML_EACH (alert, reply) {
        if (!xml_is(alert, "alert") || count++ >= ALERTS_SHOWN)
            continue;
        buf_puts(out, count == 1 ? _("\nNeeds attention\n  ") : "  ");
        const char *project = xml_child_text(alert, "project");
        add_printable(out, "%s%s%s", project, *project ? ": " : "", xml_child_text(alert, "text"));
        double now = xml_child_number(reply, "now"), next_try = xml_child_number(alert, "next_try");
        if (xml_child(alert, "time"))
            add_moment(xml_child_number(alert, "time"), now, out);
        if (next_try > now)
            buf_printf(out, _("; next try in %s"), duration_text(next_try - now).text);
        buf_putc(out, '\n');
    }
    if (count > ALERTS_SHOWN)
        buf_printf(out,
                   P_("  and %zu more: boinccmd --get_notices\n",
                      "  and %zu more: boinccmd --get_notices\n", count - ALERTS_SHOWN),
                   count - ALERTS_SHOWN);
}

void print_status(const struct xml_node *reply, struct buf *out)
{
    const char *host = xml_child_text(reply, "host_name");
    add_printable(out, *host ? _("%s on %s, ") : "%s, ", xml_child_text(reply, "program"), host);
    date_write(out, "%Y-%m-%d %H:%M:%S\n", xml_child_number(reply, "now"));
    XML_EACH (device, reply)
        if (xml_is(device, "device"))
            print_device(reply, device, out);
    if (xml_child(reply, "project"))
        print_queue(reply, out);
    print_alerts(reply, out);
}

static const struct {
    const char *title;
    int width;
} row[] = { { N_("CPUs busy"), 9 },
            { N_("GPUs"), 7 },
            { N_("Running"), 7 },
            { N_("Waiting"), 7 },
            { N_("Finished"), 9 } };

/* Rows are printed as hosts answer, so a column's width cannot depend on its cells. */
static void add_cell(size_t column, const char *text, struct buf *out)
{
    const char *title = _(row[column].title);
    int width = (int)text_width(title, strlen(title));
    text_add_padded(out, width > row[column].width ? width : row[column].width, text);
    buf_puts(out, "  ");
}

void print_status_heading(struct buf *out)
{
    for (size_t i = 0; i < COUNT(row); i++)
        add_cell(i, _(row[i].title), out);
    buf_printf(out, "%s\n", _("Attention"));
}

void print_status_row(const struct xml_node *reply, bool is_encrypted, struct buf *out)
{
    double busy[2] = { 0 }, instances[2] = { 0 }, running = 0, waiting = 0, finished = 0;
    XML_EACH (node, reply) {
        bool is_gpu = !text_equal(xml_child_text(node, "name"), "CPU");
        busy[is_gpu] += xml_child_number(node, "busy");
        instances[is_gpu] += xml_child_number(node, "instances");
        running += xml_child_number(node, "running");
        waiting += xml_child_number(node, "waiting") + xml_child_number(node, "downloading");
        finished += xml_child_number(node, "uploading") + xml_child_number(node, "to_report");
    }
    char cell[32];
    for (size_t i = 0; i < COUNT(row); i++) {
        if (i < 2)
            snprintf(cell, sizeof cell, instances[i] > 0 ? "%.3g/%.0f" : "-", busy[i],
                     instances[i]);
        else
            snprintf(cell, sizeof cell, "%.0f", (double[]){ running, waiting, finished }[i - 2]);
        add_cell(i, cell, out);
    }
    const struct xml_node *alert = xml_child(reply, "alert");
    const char *attention = xml_child_text(alert ? alert : xml_child(reply, "reason"), "text");
    text_add_printable(out, *attention ? attention : "-");
    buf_printf(out, is_encrypted ? "\n" : "  (%s)\n", _("unencrypted"));
}

bool perform_status(struct command_run *run)
{
    const struct xml_node *reply = rpc_overview(&run->rpc, &run->error);
    if (!reply || !run->invocation->hosts || run->invocation->json)
        return run_show(run, reply);
    print_status_row(reply, run->is_encrypted, &run->out);
    return true;
}
