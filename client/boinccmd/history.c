/* --history, which lists finished tasks with their times and outcomes. */
#include <time.h>

#include "client/boinccmd/command.h"

const char *task_outcome_text(const struct xml_node *task)
{
    int state = (int)xml_child_number(task, "state"),
        status = (int)xml_child_number(task, "exit_status");
    if (state == RESULT_ABORTED)
        return N_("aborted");
    if (state == RESULT_UPLOAD_FAILED || status == ERR_TASK_UPLOAD)
        return N_("upload failed");
    if (status == ERR_TASK_DOWNLOAD)
        return N_("download failed");
    return status || state == RESULT_COMPUTE_ERROR ? N_("error") : N_("success");
}

void print_history(const struct xml_node *reply, struct buf *out)
{
    static const char *const titles[] = { N_("Finished"), N_("Project"), N_("App"),    N_("Task"),
                                          N_("Elapsed"),  N_("CPU"),     N_("Outcome") };
    struct grid grid = { .columns = COUNT(titles) };
    size_t count = 0, good = 0;
    double elapsed = 0;
    for (size_t i = 0; i < COUNT(titles); i++)
        grid_add(&grid, _(titles[i]));
    XML_EACH (task, reply) {
        const char *outcome = task_outcome_text(task),
                   *project = xml_child_text(task, "project_name");
        double reported = xml_child_number(task, "create_time"),
               seconds = xml_child_number(task, "elapsed_time");
        date_write(&grid.cell, "%Y-%m-%d %H:%M:%S", xml_child_number(task, "completed_time"));
        grid_add(&grid, "");
        grid_add(&grid, *project ? project : xml_child_text(task, "project_url"));
        grid_add(&grid, xml_child_text(task, "app_name"));
        grid_add(&grid, xml_child_text(task, "result_name"));
        grid_add(&grid, duration_text(seconds).text);
        grid_add(&grid, duration_text(xml_child_number(task, "cpu_time")).text);
        buf_puts(&grid.cell, _(outcome));
        if (xml_child_number(task, "exit_status") != 0)
            buf_printf(&grid.cell, " (%.0f)", xml_child_number(task, "exit_status"));
        grid_add(&grid, reported <= 0 ? _(", not yet reported")
                        : reported > xml_child_number(task, "report_deadline") ? _(", late")
                                                                               : "");
        count++;
        good += text_equal(outcome, "success");
        elapsed += seconds;
    }
    grid_print(&grid, 1 << 4 | 1 << 5, false, out);
    buf_printf(out, P_("%zu task", "%zu tasks", count), count);
    buf_printf(out, P_(", %zu successful", ", %zu successful", good), good);
    buf_printf(out, _(", %s in all\n"), duration_text(elapsed).text);
}

static bool add_date(struct command_run *run, const char *element, const char *given, bool day_end)
{
    double date = 0;
    if (!given)
        return true;
    if (!date_parse(given, (double)time(NULL), day_end, &date, &run->error)) {
        run->error.code = ERR_USAGE;
        return false;
    }
    xml_real(&run->rpc.arguments, element, date);
    return true;
}

bool perform_history(struct command_run *run)
{
    const struct invocation *invocation = run->invocation;
    const char *given = invocation->arguments[0];
    bool attached = false;
    if (given && !project_add_known(run, given, &attached))
        return false;
    const struct xml_node *reply = add_date(run, "since", invocation->since, false) &&
                                           add_date(run, "until", invocation->until, true)
                                       ? run_call(run, "get_history", "history")
                                       : NULL;
    if (reply && given && !attached && !reply->child)
        return error_set(&run->error, ERR_REFUSED,
                         _("no project called \"%.200s\" is attached or has such tasks"), given);
    return run_show(run, reply);
}
