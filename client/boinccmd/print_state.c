/* Prints the numbered listings: projects, apps, workunits, tasks, transfers and disk use. */
#include "client/boinccmd/command.h"

/* clang-format off */
#define LINE(label, field, style) { "\n   " label ": ", field, style }
#define REAL(field) LINE(field, field, AS_REAL)

static const char *const result_states[] = {
    "new", "downloading", "downloaded", "compute error", "uploading", "uploaded", "aborted",
    "upload failed", "unknown",
};
static const char *const scheduler_states[] = {
    "uninitialized", "preempted", "scheduled", "unknown",
};
static const char *const process_states[] = {
    "UNINITIALIZED", "EXECUTING", "EXITED", "WAS_SIGNALED", "EXIT_UNKNOWN", "ABORT_PENDING",
    "ABORTED", "COULDNT_START", "QUIT_PENDING", "SUSPENDED", "COPY_PENDING", "Unknown",
};

static const struct piece project_head[] = {
    LINE("name", "project_name", AS_TEXT),
    LINE("master URL", "master_url", AS_TEXT),
    LINE("user_name", "user_name", AS_TEXT),
    LINE("team_name", "team_name", AS_TEXT),
    LINE("resource share", "resource_share", AS_REAL),
    REAL("user_total_credit"),
    REAL("user_expavg_credit"),
    REAL("host_total_credit"),
    REAL("host_expavg_credit"),
    LINE("nrpc_failures", "nrpc_failures", AS_INT),
    LINE("master_fetch_failures", "master_fetch_failures", AS_INT),
    LINE("master fetch pending", "master_url_fetch_pending", AS_YES_NO),
    LINE("scheduler RPC pending", "sched_rpc_pending", AS_YES_NO),
    LINE("trickle upload pending", "trickle_up_pending", AS_YES_NO),
    LINE("attached via Account Manager", "attached_via_acct_mgr", AS_YES_NO),
    LINE("ended", "ended", AS_YES_NO),
    LINE("suspended via GUI", "suspended_via_gui", AS_YES_NO),
    LINE("don't request more work", "dont_request_more_work", AS_YES_NO),
    LINE("disk usage", "disk_usage", AS_GB),
    LINE("last RPC", "last_rpc_time", AS_CTIME),
    { "\n\n   project files downloaded: ", "project_files_downloaded_time", AS_REAL },
    END(""),
};
static const struct piece project_link[] = {
    { "\nGUI URL:\n   name: ", "name", AS_TEXT },
    LINE("description", "description", AS_TEXT),
    LINE("URL", "url", AS_TEXT),
    END(""),
};
static const struct piece project_tail[] = {
    LINE("jobs succeeded", "njobs_success", AS_INT),
    LINE("jobs failed", "njobs_error", AS_INT),
    LINE("elapsed time", "elapsed_time", AS_REAL),
    LINE("cross-project ID", "external_cpid", AS_TEXT),
    END(""),
};
static const struct piece workunit_pieces[] = {
    LINE("name", "name", AS_TEXT),
    LINE("FP estimate", "rsc_fpops_est", AS_EXPONENT),
    LINE("FP bound", "rsc_fpops_bound", AS_EXPONENT),
    LINE("memory bound", "rsc_memory_bound", AS_MB_HUNDREDTHS),
    LINE("disk bound", "rsc_disk_bound", AS_MB_HUNDREDTHS),
    END(""),
};
static const struct piece task_dates[] = {
    LINE("project URL", "project_url", AS_TEXT),
    LINE("received", "received_time", AS_CTIME),
    LINE("report deadline", "report_deadline", AS_CTIME),
    LINE("ready to report", "ready_to_report", AS_YES_NO),
    END(""),
};
static const struct piece task_process[] = {
    LINE("slot", "slot", AS_INT),
    LINE("PID", "pid", AS_INT),
    LINE("CPU time at last checkpoint", "checkpoint_cpu_time", AS_REAL),
    LINE("current CPU time", "current_cpu_time", AS_REAL),
    LINE("fraction done", "fraction_done", AS_REAL),
    LINE("swap usage", "swap_size", AS_MB),
    LINE("virtual size", "virtual_size", AS_MB),
    LINE("resident set size", "working_set_size_smoothed", AS_MB),
    END(""),
};
static const struct piece task_traffic[] = {
    LINE("bytes sent", "bytes_sent", AS_INT),
    { " received: ", "bytes_received", AS_INT },
    END(""),
};
static const struct piece task_outcome[] = {
    LINE("final CPU time", "final_cpu_time", AS_REAL),
    LINE("final elapsed time", "final_elapsed_time", AS_REAL),
    LINE("exit_status", "exit_status", AS_INT),
    LINE("signal", "signal", AS_INT),
    END(""),
};
#define STAT(field) { "\n  " field ": ", field, AS_REAL }
static const struct piece time_stats[] = {
    STAT("now"), STAT("on_frac"), STAT("connected_frac"), STAT("cpu_and_network_available_frac"),
    STAT("active_frac"), STAT("gpu_active_frac"),
    { "\n  client_start_time: ", "client_start_time", AS_CTIME },
    { "\n\n  previous_uptime: ", "previous_uptime", AS_REAL },
    STAT("session_active_duration"), STAT("session_gpu_active_duration"),
    { "\n  total_start_time: ", "total_start_time", AS_CTIME },
    { "\n\n  total_duration: ", "total_duration", AS_REAL },
    STAT("total_active_duration"), STAT("total_gpu_active_duration"),
    END("\n"),
};
static const struct piece disk_head[] = {
    { "======== Disk usage ========\ntotal: ", "d_total", AS_GB },
    { "\nfree: ", "d_free", AS_GB },
    END("\n"),
};
static const struct piece disk_project[] = {
    LINE("master URL", "master_url", AS_TEXT),
    LINE("disk usage", "disk_usage", AS_GB),
    END(""),
};
/* clang-format on */

const char *process_state_text(const struct xml_node *active_task)
{
    return WORD_FOR(process_states, xml_child_number(active_task, "active_task_state"));
}

/* One record of a listing. It belongs to the last project before it in the reply. Each of its lines
 * is printed with the line break before it, and print_list adds the last. */
struct item {
    const struct xml_node *list, *record, *project;
    struct buf *out;
};

static void line(const struct item *item, const char *label, const char *text, enum style style)
{
    buf_printf(item->out, "\n   %s: ", label);
    add_value(item->out, text, style);
}

static void field_line(const struct item *item, const char *label, const char *field,
                       enum style style)
{
    line(item, label, xml_child_text(item->record, field), style);
}

static void project_line(const struct item *item, const char *label)
{
    line(item, label, xml_child_text(item->project, "project_name"), AS_TEXT);
}

static void print_project(const struct item *item)
{
    add_pieces(item->out, item->record, project_head);
    const struct xml_node *links = xml_child(item->record, "gui_urls");
    XML_EACH (link, links)
        add_pieces(item->out, xml_is(link, "ifteam") ? xml_child(link, "gui_url") : link,
                   project_link);
    add_pieces(item->out, item->record, project_tail);
}

static void print_app(const struct item *item)
{
    field_line(item, "name", "name", AS_TEXT);
    project_line(item, "Project");
}

static void print_app_version(const struct item *item)
{
    const char *program = "";
    XML_EACH (file, item->record)
        if (xml_child_flag(file, "main_program"))
            program = xml_child_text(file, "file_name");
    project_line(item, "project");
    field_line(item, "application", "app_name", AS_TEXT);
    field_line(item, "platform", "platform", AS_TEXT);
    if (*xml_child_text(item->record, "plan_class"))
        field_line(item, "plan class", "plan_class", AS_TEXT);
    field_line(item, "version", "version_num", AS_VERSION);
    if (xml_child_number(item->record, "avg_ncpus") != 1)
        field_line(item, "avg #CPUS", "avg_ncpus", AS_THOUSANDTHS);
    field_line(item, "estimated speed", "flops", AS_FLOPS);
    line(item, "filename", program, AS_TEXT);
}

static void print_workunit(const struct item *item)
{
    project_line(item, "project");
    add_pieces(item->out, item->record, workunit_pieces);
    const struct xml_node *keywords = xml_child(item->record, "job_keywords");
    if (keywords && keywords->child)
        buf_puts(item->out, "\n   keywords:");
    XML_EACH (keyword, keywords) {
        buf_puts(item->out, "\n      ");
        text_add_printable(item->out, xml_child_text(keyword, "name"));
    }
}

static void print_task(const struct item *item)
{
    const struct xml_node *task = item->record, *active = xml_child(task, "active_task");
    const char *resources = xml_child_text(task, "resources");
    int state = (int)xml_child_number(task, "state"),
        scheduled = (int)xml_child_number(active, "scheduler_state");
    field_line(item, "name", "name", AS_TEXT);
    field_line(item, "WU name", "wu_name", AS_TEXT);
    if (item->project)
        project_line(item, "project");
    add_pieces(item->out, task, task_dates);
    line(item, "state", WORD_FOR(result_states, state), AS_TEXT);
    line(item, "scheduler state", WORD_FOR(scheduler_states, scheduled), AS_TEXT);
    line(item, "active_task_state", process_state_text(active), AS_TEXT);
    field_line(item, "app version num", "version_num", AS_INT);
    line(item, "resources", *resources ? resources : "1 CPU", AS_TEXT);
    if (state <= RESULT_DOWNLOADED) {
        if (xml_child_flag(task, "suspended_via_gui"))
            line(item, "suspended via GUI", "yes", AS_TEXT);
        field_line(item, "estimated CPU time remaining", "estimated_cpu_time_remaining", AS_REAL);
        line(item, "elapsed task time", xml_child_text(active, "elapsed_time"), AS_REAL);
    }
    if (scheduled > 0)
        add_pieces(item->out, active, task_process);
    if (scheduled > 0 &&
        xml_child_number(active, "bytes_sent") + xml_child_number(active, "bytes_received") > 0)
        add_pieces(item->out, active, task_traffic);
    if (state > RESULT_DOWNLOADED)
        add_pieces(item->out, task, task_outcome);
}

/* In get_simple_gui_info all projects come before all tasks, so a task's is found by its URL. */
static void print_started_task(const struct item *item)
{
    struct item task = *item;
    task.project = rpc_project_with_url(item->list, xml_child_text(item->record, "project_url"));
    print_task(&task);
}

static void print_transfer(const struct item *item)
{
    const struct xml_node *persistent = xml_child(item->record, "persistent_file_xfer");
    const struct xml_node *moving = xml_child(item->record, "file_xfer");
    field_line(item, "name", "name", AS_TEXT);
    line(item, "direction", xml_child_flag(persistent, "is_upload") ? "upload" : "download",
         AS_TEXT);
    line(item, "sticky", xml_child_flag(item->record, "sticky") ? "yes" : "no", AS_TEXT);
    line(item, "xfer active", moving ? "yes" : "no", AS_TEXT);
    line(item, "time_so_far", xml_child_text(persistent, "time_so_far"), AS_REAL);
    if (moving)
        line(item, "estimated_xfer_time_remaining",
             xml_child_text(moving, "estimated_xfer_time_remaining"), AS_REAL);
    line(item, "bytes_xferred", xml_child_text(persistent, "last_bytes_xferred"), AS_REAL);
    line(item, "xfer_speed", xml_child_text(moving, "xfer_speed"), AS_REAL);
}

static void print_disk_project(const struct item *item)
{
    add_pieces(item->out, item->record, disk_project);
}

static void print_list(const struct xml_node *list, const char *heading, const char *element,
                       void (*print)(const struct item *), struct buf *out)
{
    struct item item = { .list = list, .out = out };
    int count = 0;
    buf_puts(out, heading);
    XML_EACH (record, list) {
        item.record = record;
        if (xml_is(record, "project"))
            item.project = record;
        if (xml_is(record, element)) {
            buf_printf(out, "%d) -----------", ++count);
            print(&item);
            buf_putc(out, '\n');
        }
    }
}

#define TITLE(text) "======== " text " ========\n"

void print_projects(const struct xml_node *reply, struct buf *out)
{
    print_list(reply, TITLE("Projects"), "project", print_project, out);
}

void print_tasks(const struct xml_node *reply, struct buf *out)
{
    print_list(reply, "\n" TITLE("Tasks"), "result", print_task, out);
}

void print_state(const struct xml_node *reply, struct buf *out)
{
    print_projects(reply, out);
    print_list(reply, "\n" TITLE("Applications"), "app", print_app, out);
    print_list(reply, "\n" TITLE("Application versions"), "app_version", print_app_version, out);
    print_list(reply, "\n" TITLE("Workunits"), "workunit", print_workunit, out);
    print_tasks(reply, out);
    buf_puts(out, "\n======== Time stats ========");
    add_pieces(out, xml_child(reply, "time_stats"), time_stats);
}

void print_simple(const struct xml_node *reply, struct buf *out)
{
    print_projects(reply, out);
    print_list(reply, "\n" TITLE("Tasks"), "result", print_started_task, out);
}

void print_transfers(const struct xml_node *reply, struct buf *out)
{
    print_list(reply, "\n" TITLE("File transfers"), "file_transfer", print_transfer, out);
}

void print_disk(const struct xml_node *reply, struct buf *out)
{
    add_pieces(out, reply, disk_head);
    print_list(reply, "", "project", print_disk_project, out);
}
