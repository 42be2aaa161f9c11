/* --get_task_summary, a table of tasks whose columns the user chooses by letters. */
#include "client/boinccmd/command.h"

#define LETTERS "pcedsrw" /* in the order of `titles`, and of `keys`, which JSON uses */

static const char *const titles[] = { "Project", "% Done", "Elapsed", "Deadline",
                                      "Status",  "Procs",  "WU name" };
static const char *const keys[] = { "project", "fraction_done", "elapsed_time", "report_deadline",
                                    "status",  "resources",     "wu_name" };

static size_t column_of(char letter)
{
    return (size_t)(strchr(LETTERS, letter) - LETTERS);
}

static void add_elapsed(struct buf *out, double elapsed)
{
    int64_t seconds = elapsed > 0 && elapsed < 1e15 ? (int64_t)elapsed : 0;
    if (seconds >= 86400)
        buf_printf(out, "%lld days ", (long long)(seconds / 86400));
    buf_printf(out, "%02d:%02d:%02d", (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60),
               (int)(seconds % 60));
}

static void add_cell(struct buf *out, char letter, const struct xml_node *task,
                     const struct xml_node *active, const struct xml_node *projects)
{
    if (letter == 'p') {
        const char *url = xml_child_text(task, "project_url");
        const struct xml_node *project = rpc_project_with_url(projects, url);
        text_add_printable(out, project ? xml_child_text(project, "project_name") : url);
    } else if ((letter == 'c' || letter == 'e') &&
               xml_child_number(active, "scheduler_state") <= 0) {
        buf_puts(out, "---");
    } else if (letter == 'c') {
        buf_printf(out, "%.2f%%", 100 * xml_child_number(active, "fraction_done"));
    } else if (letter == 'e') {
        add_elapsed(out, xml_child_number(active, "elapsed_time"));
    } else if (letter == 'd') {
        add_value(out, xml_child_text(task, "report_deadline"), AS_STAMP);
    } else if (letter == 's') {
        size_t at = out->size;
        buf_puts(out, process_state_text(active));
        for (; at < out->size; at++)
            out->data[at] = text_lower(out->data[at]);
    } else {
        const char *text = xml_child_text(task, keys[column_of(letter)]);
        text_add_printable(out, *text || letter != 'r' ? text : "1 CPU");
    }
}

static void write_json(const char *letters, const struct xml_node *tasks,
                       const struct xml_node *projects, struct buf *out)
{
    struct buf cell = { 0 };
    json_open(out, NULL, '{');
    json_open(out, "tasks", '[');
    XML_EACH (task, tasks) {
        const struct xml_node *active = xml_child(task, "active_task");
        json_open(out, NULL, '{');
        for (const char *letter = letters; *letter; letter++) {
            const char *key = keys[column_of(*letter)];
            if (strchr("ced", *letter)) {
                shape_write_number(key, xml_child_text(*letter == 'd' ? task : active, key), true,
                                   out);
            } else {
                buf_truncate(&cell, 0);
                add_cell(&cell, *letter, task, active, projects);
                json_text(out, key, cell.data);
            }
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    buf_free(&cell);
}

static void write_table(const char *letters, const struct xml_node *tasks,
                        const struct xml_node *projects, struct buf *out)
{
    struct grid grid = { .columns = strlen(letters) };
    for (const char *letter = letters; *letter; letter++)
        grid_add(&grid, titles[column_of(*letter)]);
    XML_EACH (task, tasks) {
        const struct xml_node *active = xml_child(task, "active_task");
        for (const char *letter = letters; *letter; letter++) {
            add_cell(&grid.cell, *letter, task, active, projects);
            grid_add(&grid, "");
        }
    }
    grid_print(&grid, 0, true, out);
}

bool perform_task_summary(struct command_run *run)
{
    const char *letters = run->invocation->arguments[0];
    letters = text_is_empty(letters) ? LETTERS : letters;
    if (letters[strspn(letters, LETTERS)] || strlen(letters) > 2 * COUNT(keys))
        return error_set(&run->error, ERR_USAGE,
                         _("the columns are letters from %s, not \"%.60s\""), LETTERS, letters);
    const struct xml_node *projects = run_call(run, "get_project_status", "projects");
    const struct xml_node *tasks = projects ? run_call(run, "get_results", "results") : NULL;
    if (tasks)
        (run->invocation->json ? write_json : write_table)(letters, tasks, projects, &run->out);
    return tasks != NULL;
}
