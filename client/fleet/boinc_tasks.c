/* The page's operations on tasks, made of what BOINC's daemon tells of them. It tells neither why a
 * task waits nor what its app wrote, and remembers a reported task for an hour. */
#include "client/fleet/private.h"

/* A <result>, or an <old_result> for a task that has been reported. */
struct boinc_task {
    const struct xml_node *node, *project;
    const char *name;
    bool is_reported, has_ended;
    enum task_outcome outcome; /* once it has ended */
};

struct boinc_tasks {
    struct boinc_task *items;
    size_t count;
};

static void add_tasks(struct boinc_tasks *tasks, const struct xml_node *list,
                      const struct xml_node *projects)
{
    XML_EACH (node, list) {
        bool is_reported = xml_is(node, "old_result");
        if (!is_reported && !xml_is(node, "result"))
            continue;
        int state = is_reported ? RESULT_UPLOADED : rpc_integer(node, "state");
        *ARRAY_ADD(tasks->items, tasks->count) = (struct boinc_task){
            .node = node,
            .project = rpc_project_with_url(projects, xml_child_text(node, "project_url")),
            .name = xml_child_text(node, is_reported ? "result_name" : "name"),
            .is_reported = is_reported,
            .has_ended = state > RESULT_DOWNLOADED,
            .outcome = outcome_of(state, rpc_integer(node, "exit_status")),
        };
    }
}

/* Those on hand, and perhaps the reported ones too. The caller frees the items. */
static bool fetch_tasks(struct rpc *rpc, bool with_reported, struct boinc_tasks *tasks,
                        struct error *error)
{
    const struct xml_node *projects = rpc_call(rpc, "get_project_status", "projects", error);
    const struct xml_node *on_hand =
        projects ? rpc_call(rpc, "get_results", "results", error) : NULL;
    const struct xml_node *reported =
        on_hand && with_reported ? rpc_call(rpc, "get_old_results", "old_results", error) : NULL;
    add_tasks(tasks, on_hand, projects);
    add_tasks(tasks, reported, projects);
    return with_reported ? reported != NULL : on_hand != NULL;
}

static const char *project_of(const struct boinc_task *task)
{
    return task->project ? rpc_project_title(task->project)
                         : xml_child_text(task->node, "project_url");
}

static const char *stage_of(const struct boinc_task *task)
{
    return task->is_reported ? "reported" : stage_names[rpc_task_stage(task->node)];
}

static double elapsed_of(const struct boinc_task *task)
{
    const struct xml_node *active = xml_child(task->node, "active_task");
    return task->is_reported ? xml_child_number(task->node, "elapsed_time")
           : active          ? xml_child_number(active, "elapsed_time")
                             : xml_child_number(task->node, "final_elapsed_time");
}

static bool has_words(const struct boinc_task *task, const struct xml_node *request)
{
    const char *text = xml_child_text(request, "text");
    return strcasestr(task->name, text) || strcasestr(project_of(task), text);
}

static void write_standing(const struct rpc *rpc, const struct boinc_task *task, struct buf *out)
{
    xml_text(out, "project", project_of(task));
    xml_text(out, "stage", stage_of(task));
    xml_flag(out, "ended", task->has_ended);
    xml_flag(out, "suspended", xml_child_flag(task->node, "suspended_via_gui"));
    if (task->has_ended)
        xml_text(out, "outcome", outcome_names[task->outcome]);
    if (task->has_ended && task->outcome != OUTCOME_SUCCESS)
        rpc_write_message(rpc, out, "cause",
                          failure_cause(rpc_integer(task->node, "exit_status"), NULL, NULL).text);
}

static void write_facts(const struct boinc_task *task, struct buf *out)
{
    static const char *const same[] = {
        "project_url", "wu_name",       "app_name",        "version_num",    "plan_class",
        "exit_status", "received_time", "report_deadline", "completed_time", "cpu_time",
        NULL
    };
    xml_text(out, "name", task->name);
    copy_children(task->node, same, out);
    xml_real(out, "elapsed_time", elapsed_of(task));
    xml_real(out, "reported_time", xml_child_number(task->node, "create_time"));
}

/* find_results */

static bool is_in_stage(const struct boinc_task *task, const char *stage)
{
    if (text_equal(stage, "suspended"))
        return !task->has_ended && (xml_child_flag(task->node, "suspended_via_gui") ||
                                    xml_child_flag(task->project, "suspended_via_gui"));
    if (text_equal(stage, "failed"))
        return task->has_ended && task->outcome == OUTCOME_FAILURE;
    return !*stage || text_equal(stage, stage_of(task));
}

/* With no key, the tasks that have begun come first. */
static double number_on_hand(const struct boinc_task *task, const char *key)
{
    const struct xml_node *active = xml_child(task->node, "active_task");
    if (text_equal(key, "stage"))
        return rpc_task_stage(task->node);
    if (text_equal(key, "progress"))
        return task->has_ended ? task->outcome == OUTCOME_SUCCESS
                               : xml_child_number(active, "fraction_done");
    if (text_equal(key, "remaining"))
        return xml_child_number(task->node, "estimated_cpu_time_remaining");
    return text_equal(key, "deadline") ? xml_child_number(task->node, "report_deadline") : !active;
}

static void add_row(struct screenful *screenful, const struct boinc_task *task, const char *key,
                    double number)
{
    screenful_add(screenful, task,
                  text_equal(key, "name")      ? task->name
                  : text_equal(key, "project") ? project_of(task)
                                               : NULL,
                  number);
}

static void write_screenful(const struct rpc *rpc, struct screenful *screenful, bool as_history,
                            struct buf *out)
{
    const struct boinc_task *task = NULL;
    screenful_sort(screenful);
    for (size_t i = 0; (task = screenful_record(screenful, i)); i++) {
        xml_open(out, "found");
        write_standing(rpc, task, out);
        if (as_history)
            write_facts(task, out);
        else
            xml_tree(out, task->node);
        xml_close(out, "found");
    }
    xml_int(out, "count", (int64_t)screenful->count);
}

bool boinc_find_results(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                        struct error *error)
{
    const char *key = xml_child_text(request, "sort"), *stage = xml_child_text(request, "stage");
    struct screenful screenful;
    struct boinc_tasks tasks = { 0 };
    bool ok = screenful_read(&screenful, request, TASK_SORT_KEYS, error) &&
              fetch_tasks(rpc, false, &tasks, error);
    for (size_t i = 0; i < tasks.count; i++)
        if (is_in_stage(&tasks.items[i], stage) && has_words(&tasks.items[i], request))
            add_row(&screenful, &tasks.items[i], key, number_on_hand(&tasks.items[i], key));
    xml_open(out, "found_results");
    write_screenful(rpc, &screenful, false, out);
    xml_close(out, "found_results");
    free(screenful.rows);
    free(tasks.items);
    return ok;
}

/* find_history */

static bool is_sought(const struct boinc_task *task, const struct xml_node *request)
{
    const char *outcome = xml_child_text(request, "outcome"),
               *url = xml_child_text(request, "project_url");
    return task->has_ended && has_words(task, request) &&
           (!*outcome || text_equal(outcome, outcome_names[task->outcome])) &&
           (!*url || text_equal(url, xml_child_text(task->node, "project_url")));
}

static double number_finished(const struct boinc_task *task, const char *key)
{
    return text_equal(key, "outcome")   ? task->outcome
           : text_equal(key, "elapsed") ? elapsed_of(task)
                                        : xml_child_number(task->node, "completed_time");
}

/* It gives no <period>, since an hour of tasks would be taken for all of a day's. */
bool boinc_find_history(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                        struct error *error)
{
    const char *key = xml_child_text(request, "sort");
    struct screenful screenful;
    struct boinc_tasks tasks = { 0 };
    bool ok = screenful_read(&screenful, request, HISTORY_SORT_KEYS, error) &&
              fetch_tasks(rpc, true, &tasks, error);
    screenful.descending = screenful.descending || !*key;
    for (size_t i = 0; i < tasks.count; i++)
        if (is_sought(&tasks.items[i], request))
            add_row(&screenful, &tasks.items[i], key, number_finished(&tasks.items[i], key));
    xml_open(out, "found_history");
    write_screenful(rpc, &screenful, true, out);
    xml_close(out, "found_history");
    free(screenful.rows);
    free(tasks.items);
    return ok;
}

/* get_task_info */

static void write_workunit(const struct boinc_task *task, struct buf *out)
{
    const struct xml_node *workunit =
        rpc_record_of(task->project, "workunit", xml_child_text(task->node, "wu_name"));
    const char *app = xml_child_text(task->is_reported ? task->node : workunit, "app_name");
    const char *title =
        xml_child_text(rpc_record_of(task->project, "app", app), "user_friendly_name");
    xml_text(out, "app_title", *title ? title : app);
    xml_real(out, "memory_bound", xml_child_number(workunit, "rsc_memory_bound"));
}

static void write_progress(const struct boinc_task *task, struct buf *out)
{
    static const char *const same[] = { "slot", "pid", NULL };
    const struct xml_node *active = xml_child(task->node, "active_task");
    const char *resources = xml_child_text(task->node, "resources");
    xml_text(out, "resource", *resources ? resources : "1 CPU");
    xml_real(out, "cpu_time",
             active ? xml_child_number(active, "current_cpu_time")
                    : xml_child_number(task->node, "final_cpu_time"));
    if (task->has_ended)
        return;
    xml_real(out, "fraction_done", xml_child_number(active, "fraction_done"));
    xml_real(out, "remaining_time", xml_child_number(task->node, "estimated_cpu_time_remaining"));
    xml_real(out, "memory", xml_child_number(active, "working_set_size_smoothed"));
    copy_children(active, same, out);

    /* BOINC dates a checkpoint by the CPU time, and the page by the run time. */
    double cpu_time = xml_child_number(active, "current_cpu_time");
    double part = cpu_time > 0 ? xml_child_number(active, "checkpoint_cpu_time") / cpu_time : 0;
    xml_real(out, "checkpoint_elapsed_time", part * elapsed_of(task));
}

static const struct boinc_task *find_task(const struct boinc_tasks *tasks,
                                          const struct xml_node *request)
{
    for (size_t i = 0; i < tasks->count; i++)
        if (text_equal(tasks->items[i].name, xml_child_text(request, "name")) &&
            text_equal(xml_child_text(tasks->items[i].node, "project_url"),
                       xml_child_text(request, "project_url")))
            return &tasks->items[i];
    return NULL;
}

bool boinc_get_task_info(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                         struct error *error)
{
    const struct xml_node *state = rpc_call(rpc, "get_state", "client_state", error);
    const struct xml_node *reported =
        state ? rpc_call(rpc, "get_old_results", "old_results", error) : NULL;
    if (!reported)
        return false;
    struct boinc_tasks tasks = { 0 };
    add_tasks(&tasks, state, NULL);
    add_tasks(&tasks, reported, NULL);
    const struct boinc_task *found = find_task(&tasks, request);
    if (found) {
        struct boinc_task task = *found;
        task.project = rpc_project_with_url(state, xml_child_text(request, "project_url"));
        xml_open(out, "task_info");
        write_standing(rpc, &task, out);
        write_facts(&task, out);
        write_workunit(&task, out);
        if (!task.is_reported)
            write_progress(&task, out);
        xml_close(out, "task_info");
    }
    free(tasks.items);
    return found || error_set(error, ERR_NOT_FOUND, _("no such task is on hand or in the history"));
}
