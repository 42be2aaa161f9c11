#include "client/control/metrics.h"

#include <math.h>

#include "client/control/views.h"
#include "config.h"

#define REPORT_MARGIN HOUR /* an unreported result this near its deadline is stuck */

static void begin_family(struct buf *out, const char *name, const char *help)
{
    const char *ending = strrchr(name, '_');
    buf_printf(out, "# HELP gleaner_%s %s\n# TYPE gleaner_%s %s\n", name, help, name,
               text_equal(ending, "_total") ? "counter" : "gauge");
}

static void add_label(struct buf *out, const char *name, const char *value)
{
    buf_printf(out, "%s=\"", name);
    while (*value) {
        if (strchr("\\\"\n", *value)) {
            buf_printf(out, "\\%c", *value == '\n' ? 'n' : *value);
            value++;
        } else {
            value += text_add_character(out, value);
        }
    }
    buf_putc(out, '"');
}

/* Names and values in turn. A label with no value is left out. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Two projects can have one name, so the URL goes with it. */
#define OF_PROJECT(project) "project", project_title(project), "url", (project)->url

static void add_sample(struct buf *out, const char *name, const char *const *labels, double value)
{
    size_t count = 0;
    buf_printf(out, "gleaner_%s", name);
    for (; *labels; labels += 2)
        if (!text_is_empty(labels[1])) {
            buf_putc(out, count++ ? ',' : '{');
            add_label(out, labels[0], labels[1]);
        }
    buf_printf(out, "%s %.15g\n", count ? "}" : "", value);
}

static void write_host(const struct client *client, struct buf *out)
{
    const struct {
        const char *name, *help;
        double value;
    } gauges[] = {
        { "start_time_seconds", "When the daemon started.",
          client->machine.time.client_start_time },
        { "projects", "Attached projects.", (double)client_project_count(client) },
        { "cpus", "CPUs that tasks may use.", client->workload.resources[CPU].count },
        { "transfers", "Files to upload or download.", (double)client->transfers.count },
        { "disk_used_bytes", "Disk that projects and tasks use.", client_disk_used(client) },
        { "disk_allowed_bytes", "Disk that they may use.", client_disk_allowed(client) },
        { "network_suspended", "1 while the network is suspended.",
          client_suspend_reason(client, ACTIVITY_NETWORK) != SUSPEND_NONE },
    };
    begin_family(out, "build_info", "Always 1, with the version as a label.");
    add_sample(out, "build_info", LABELS("version", PACKAGE_VERSION), 1);
    for (size_t i = 0; i < COUNT(gauges); i++) {
        begin_family(out, gauges[i].name, gauges[i].help);
        add_sample(out, gauges[i].name, LABELS(NULL), gauges[i].value);
    }
}

/* The states without causes are there from the start, so that a rate sees their first second. */
static void write_devices(const struct client *client, struct buf *out)
{
    static const char name[] = "device_seconds_total";
    const struct device_time *book = &client->device_time;
    begin_family(out, name, "Where each device's time went. All CPUs are one device.");
    for (const struct device_times *times = book->devices;
         times < book->devices + book->device_count; times++) {
        char *title = device_title(client, times->resource, times->instance);
        unsigned seen = 0;
        for (size_t i = 0; i < times->part_count; i++) {
            const struct time_part *part = &times->parts[i];
            seen |= 1U << part->state;
            add_sample(out, name,
                       LABELS("device", title, "state", device_state_key(part->state), "cause",
                              part->cause),
                       part->seconds);
        }
        for (enum device_state state = 0; state <= DEVICE_STARVED; state++)
            if (!(seen >> state & 1))
                add_sample(out, name, LABELS("device", title, "state", device_state_key(state)), 0);
        free(title);
    }
}

/* One pass over a project's tasks. */
struct census {
    double stages[STAGES], at_risk, work, deadline;
};

static bool is_at_risk(const struct client *client, const struct task *task, double remaining)
{
    if (task->failure)
        return false;
    if (task->state >= TASK_COLLECTING)
        return task->job.deadline < client->now + REPORT_MARGIN;
    double availability = client->workload.resources[task->job.queue->resource].availability;
    return task->job.late || client->now + remaining / availability > task->job.deadline;
}

static struct census census_of(const struct client *client, const struct project *project)
{
    struct census census = { .deadline = INFINITY };
    INDEX_EACH (task, &project->tasks, struct task) {
        double remaining =
            task->state < TASK_COLLECTING ? estimate_remaining(&task->job, client->now) : 0;
        census.stages[view_stage(task)]++;
        census.at_risk += is_at_risk(client, task, remaining);
        census.work += remaining;
        census.deadline = lesser(census.deadline, client_wall_time(client, task->job.deadline));
    }
    return census;
}

/* A family's samples must stand together, so each is gathered in a buffer of its own. */
enum { PROJECT_FAMILIES = 12 };

static void add_project(const struct client *client, const struct project *project,
                        struct buf *families)
{
    struct census census = census_of(client, project);
    const struct {
        const char *name, *help;
        double value;
    } rows[PROJECT_FAMILIES - 1] = {
        { "tasks_at_risk", "Tasks that are expected to miss their deadline.", census.at_risk },
        { "tasks_succeeded_total", "Tasks that ended well.", project->jobs_succeeded },
        { "tasks_failed_total", "Tasks that failed.", project->jobs_failed },
        { "work_remaining_seconds", "Estimated run time of the tasks on hand.", census.work },
        { "next_deadline_timestamp_seconds", "The earliest deadline of a task.", census.deadline },
        { "project_share", "The resource share.", project->sched.share },
        { "project_suspended", "1 while the project is suspended.", project->sched.suspended },
        { "project_contact_failures", "Scheduler requests that have failed in a row.",
          project->contact_failures },
        { "project_disk_bytes", "Disk that the project's files use.", project->disk_bytes },
        { "host_credit", "The host's total credit.", project->account.host_total_credit },
        { "host_recent_credit", "The host's recent average credit.",
          project->account.host_expavg_credit },
    };
    if (!families->size)
        begin_family(families, "tasks", "Tasks on hand.");
    for (size_t i = 0; i < STAGES; i++)
        add_sample(families, "tasks", LABELS(OF_PROJECT(project), "state", stage_names[i]),
                   census.stages[i]);
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct buf *family = &families[i + 1];
        if (!family->size)
            begin_family(family, rows[i].name, rows[i].help);
        if (isfinite(rows[i].value))
            add_sample(family, rows[i].name, LABELS(OF_PROJECT(project)), rows[i].value);
    }
}

enum { CALL_FAMILIES = 5 };

static void add_calls(const struct monitor_row *row, void *context)
{
    const struct call_counts *counts = row->counts;
    const struct {
        const char *name, *help;
        double value;
    } rows[CALL_FAMILIES] = {
        { "port_calls_total", "Calls that the core made.", (double)counts->calls },
        { "port_completed_total", "Calls that are over.", (double)counts->completed },
        { "port_errors_total", "Calls that failed.", (double)counts->errors },
        { "port_bytes_total", "Bytes that calls moved over the network.", counts->bytes },
        { "port_seconds_total", "Time from call to answer.", counts->seconds },
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct buf *family = (struct buf *)context + i;
        if (!family->size)
            begin_family(family, rows[i].name, rows[i].help);
        add_sample(family, rows[i].name,
                   LABELS("project", row->project ? project_title(row->project) : NULL, "url",
                          row->project ? row->project->url : NULL, "port", row->port, "operation",
                          row->operation),
                   rows[i].value);
    }
}

void metrics_write(const struct client *client, const struct monitor *monitor, struct buf *out)
{
    struct buf families[PROJECT_FAMILIES + CALL_FAMILIES] = { 0 };
    write_host(client, out);
    write_devices(client, out);
    for (size_t i = 0; i < client_project_count(client); i++)
        add_project(client, client_project(client, i), families);
    monitor_each(monitor, add_calls, families + PROJECT_FAMILIES);
    for (size_t i = 0; i < COUNT(families); i++) {
        buf_add(out, families[i].data, families[i].size);
        buf_free(&families[i]);
    }
}
