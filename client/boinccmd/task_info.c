/* --task_info, which tells all about one task. */
#include "client/boinccmd/command.h"

#define DATE_FORMAT "%Y-%m-%d %H:%M:%S"

enum unit_of_fact { FACT_DATE, FACT_DURATION, FACT_SIZE, FACT_WHOLE };

/* The word for a key of the reply, or the key itself if it is a new one. */
static const char *word_of(const char *key)
{
    static const char *const words[][2] = {
        { "running", N_("running") },
        { "waiting", N_("waiting") },
        { "downloading", N_("downloading") },
        { "uploading", N_("uploading") },
        { "to_report", N_("to report") },
        { "reported", N_("reported") },
        { "success", N_("success") },
        { "failure", N_("failed") },
        { "aborted", N_("aborted") },
        { "program", N_("program") },
        { "input", N_("input") },
        { "output", N_("output") },
        { "present", N_("present") },
        { "uploaded", N_("uploaded") },
        { "to_come", N_("yet to be written") },
        { "absent", N_("absent") },
    };
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_equal(words[i][0], key))
            return _(words[i][1]);
    return key;
}

static void add_text(struct grid *grid, const char *label, const char *text)
{
    if (!*text)
        return;
    grid_add(grid, label);
    grid_add(grid, text);
}

static void add_identity(struct grid *grid, const struct xml_node *task)
{
    const char *title = xml_child_text(task, "app_title"),
               *plan = xml_child_text(task, "plan_class");
    add_text(grid, _("Task"), xml_child_text(task, "name"));
    add_text(grid, _("Project"), xml_child_text(task, "project"));
    grid_add(grid, _("App"));
    text_add_printable(&grid->cell, *title ? title : xml_child_text(task, "app_name"));
    if (xml_child_number(task, "version_num") > 0)
        buf_printf(&grid->cell, " %.2f", xml_child_number(task, "version_num") / 100);
    if (*plan)
        add_printable(&grid->cell, " (%s)", plan);
    grid_add(grid, "");
    grid_add(grid, _("Device"));
    if (xml_child_number(task, "gpus") > 0)
        add_printable(&grid->cell, "%.3g %s + ", xml_child_number(task, "gpus"),
                      xml_child_text(task, "resource"));
    if (xml_child(task, "cpus"))
        buf_printf(&grid->cell, "%.3g CPU", xml_child_number(task, "cpus"));
    XML_EACH (node, task)
        if (xml_is(node, "device"))
            add_printable(&grid->cell, " (%s)", node->text);
    grid_add(grid, xml_child(task, "cpus") ? "" : xml_child_text(task, "resource"));
}

static void add_standing(struct grid *grid, const struct xml_node *task)
{
    const struct xml_node *reason = xml_child(task, "reason");
    const char *command = xml_child_text(reason, "command");
    grid_add(grid, _("State"));
    buf_puts(&grid->cell, xml_child(task, "finishing") ? _("finishing")
                                                       : word_of(xml_child_text(task, "stage")));
    if (xml_child(task, "runs_next"))
        buf_puts(&grid->cell, _(", ahead of other tasks"));
    grid_add(grid,
             xml_child(task, "suspends_at_checkpoint") ? _(", until its next checkpoint") : "");
    add_text(grid, _("Outcome"), word_of(xml_child_text(task, "outcome")));
    add_text(grid, _("Cause"), xml_child_text(task, "cause"));
    add_text(grid, _("In the report"), xml_child_text(task, "message"));
    add_text(grid, _("Why it waits"), xml_child_text(reason, "text"));
    if (*command) {
        grid_add(grid, _("To change that"));
        buf_puts(&grid->cell, "boinccmd ");
        grid_add(grid, command);
    }
    if (xml_child(task, "fraction_done")) {
        grid_add(grid, _("Progress"));
        buf_printf(&grid->cell, "%.1f%%", 100 * xml_child_number(task, "fraction_done"));
        grid_add(grid, "");
    }
}

/* A figure of 0 is not known or does not apply, and is left out. */
static void add_figures(struct grid *grid, const struct xml_node *task)
{
    static const struct {
        const char *label, *element;
        enum unit_of_fact unit;
    } figures[] = {
        { N_("Run time"), "elapsed_time", FACT_DURATION },
        { N_("CPU time"), "cpu_time", FACT_DURATION },
        { N_("Time left"), "remaining_time", FACT_DURATION },
        { N_("Time limit"), "time_limit", FACT_DURATION },
        { N_("Last checkpoint, at a run time of"), "checkpoint_elapsed_time", FACT_DURATION },
        { N_("Memory now"), "memory", FACT_SIZE },
        { N_("Memory at most"), "peak_memory", FACT_SIZE },
        { N_("Memory that it asks for"), "memory_bound", FACT_SIZE },
        { N_("Disk at most"), "peak_disk", FACT_SIZE },
        { N_("Disk limit"), "disk_limit", FACT_SIZE },
        { N_("Received"), "received_time", FACT_DATE },
        { N_("Deadline"), "report_deadline", FACT_DATE },
        { N_("Finished"), "completed_time", FACT_DATE },
        { N_("Reported"), "reported_time", FACT_DATE },
        { N_("Exit status"), "exit_status", FACT_WHOLE },
        { N_("Process"), "pid", FACT_WHOLE },
    };
    for (size_t i = 0; i < COUNT(figures); i++) {
        double figure = xml_child_number(task, figures[i].element);
        if (figure == 0)
            continue;
        grid_add(grid, _(figures[i].label));
        if (figures[i].unit == FACT_DATE)
            date_write(&grid->cell, DATE_FORMAT, figure);
        else if (figures[i].unit == FACT_WHOLE)
            buf_printf(&grid->cell, "%.0f", figure);
        else
            (figures[i].unit == FACT_SIZE ? size_write : duration_write)(&grid->cell, figure);
        grid_add(grid, "");
    }
    add_text(grid, _("Slot"), xml_child_text(task, "slot"));
}

static void print_files(const struct xml_node *task, struct buf *out)
{
    struct grid grid = { .columns = 4 };
    XML_EACH (file, task) {
        if (!xml_is(file, "file"))
            continue;
        buf_puts(&grid.cell, "  ");
        grid_add(&grid, word_of(xml_child_text(file, "role")));
        grid_add(&grid, xml_child_text(file, "name"));
        if (xml_child_number(file, "nbytes") > 0)
            size_write(&grid.cell, xml_child_number(file, "nbytes"));
        grid_add(&grid, "");
        grid_add(&grid, word_of(xml_child_text(file, "state")));
    }
    if (grid.cells.count)
        buf_printf(out, "\n%s\n", _("Files"));
    grid_print(&grid, 1 << 2, false, out);
}

void print_task_info(const struct xml_node *task, struct buf *out)
{
    struct grid grid = { .columns = 2 };
    add_identity(&grid, task);
    add_standing(&grid, task);
    add_figures(&grid, task);
    grid_print(&grid, 0, false, out);
    print_files(task, out);
    if (*xml_child_text(task, "stderr")) {
        buf_printf(out, "\n%s\n", _("The end of what its app wrote to stderr"));
        add_lines(out, xml_child_text(task, "stderr"));
        buf_putc(out, '\n');
    }
}

bool perform_task_info(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    bool is_attached = false;
    if (!project_add_known(run, arguments[0], &is_attached))
        return false;
    xml_text(&run->rpc.arguments, "name", arguments[1]);
    const struct xml_node *task = run_call(run, "get_task_info", "task_info");
    if (!task && run->error.code == ERR_REFUSED)
        return is_attached
                   ? error_wrap(&run->error, "%.200s", arguments[1])
                   : error_set(&run->error, ERR_REFUSED,
                               _("no project called \"%.200s\" is attached or has such tasks"),
                               arguments[0]);
    return run_show(run, task);
}
