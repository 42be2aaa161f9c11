/* The daemon's state in Prometheus's text format. docs/monitoring.md lists the metrics. */
#include <math.h>

#include "client/control/server.h"
#include "client/control/views.h"
#include "client/monitor/monitor.h"
#include "config.h"

/* A metric with all its samples. The format wants them together, so each gathers its own. */
struct family {
    struct entry entry;
    struct buf text;
};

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

/* A value that is not finite gives no sample. A name that ends in "_total" is a counter's. */
static void add(struct index *families, const char *name, const char *help,
                const char *const *labels, double value)
{
    struct family *family = INDEX_FIND(families, name, struct family);
    if (!family) {
        family = NEW(struct family);
        index_add(families, &family->entry, name);
        buf_printf(&family->text, "# HELP gleaner_%s %s\n# TYPE gleaner_%s %s\n", name, help, name,
                   text_equal(strrchr(name, '_'), "_total") ? "counter" : "gauge");
    }
    if (!isfinite(value))
        return;
    size_t count = 0;
    buf_printf(&family->text, "gleaner_%s", name);
    for (; labels && *labels; labels += 2)
        if (!text_is_empty(labels[1])) {
            buf_putc(&family->text, count++ ? ',' : '{');
            add_label(&family->text, labels[0], labels[1]);
        }
    buf_printf(&family->text, "%s %.15g\n", count ? "}" : "", value);
}

static void add_host(struct index *all, const struct client *client)
{
    add(all, "build_info", "Always 1, with the version as a label.",
        LABELS("version", PACKAGE_VERSION), 1);
    add(all, "start_time_seconds", "When the daemon started.", NULL,
        client->machine.time.client_start_time);
    add(all, "projects", "Attached projects.", NULL, (double)client_project_count(client));
    add(all, "cpus", "CPUs that tasks may use.", NULL, client->workload.resources[CPU].count);
    add(all, "transfers", "Files to upload or download.", NULL, (double)client->transfers.count);
    add(all, "disk_used_bytes", "Disk that projects and tasks use.", NULL,
        client_disk_used(client));
    add(all, "disk_allowed_bytes", "Disk that they may use.", NULL, client_disk_allowed(client));
    add(all, "network_suspended", "1 while the network is suspended.", NULL,
        client_suspend_reason(client, ACTIVITY_NETWORK) != SUSPEND_NONE);
}

/* The states that have no cause get a sample of 0 from the start. Prometheus's rate() would miss
 * the first seconds of a series that appeared only later. */
static void add_device(struct index *all, const struct client *client,
                       const struct device_times *times)
{
    const char *name = "device_seconds_total";
    const char *help = "Where each device's time went. All CPUs are one device.";
    char *title = device_title(client, times->resource, times->instance);
    unsigned seen = 0;
    for (size_t i = 0; i < times->part_count; i++) {
        const struct time_part *part = &times->parts[i];
        seen |= 1U << part->state;
        add(all, name, help,
            LABELS("device", title, "state", device_state_key(part->state), "cause", part->cause),
            part->seconds);
    }
    for (enum device_state state = 0; state <= DEVICE_STARVED; state++)
        if (!(seen >> state & 1))
            add(all, name, help, LABELS("device", title, "state", device_state_key(state)), 0);
    free(title);
}

static void add_project(struct index *all, const struct client *client,
                        const struct project *project)
{
    struct queue_summary queue = view_queue(client, project);
    const char *const *labels = LABELS(OF_PROJECT(project));
    for (size_t i = 0; i < STAGES; i++)
        add(all, "tasks", "Tasks on hand.", LABELS(OF_PROJECT(project), "state", stage_names[i]),
            queue.stages[i]);
    add(all, "tasks_at_risk", "Tasks that are expected to miss their deadline.", labels,
        queue.at_risk);
    add(all, "tasks_succeeded_total", "Tasks that ended well.", labels, project->jobs_succeeded);
    add(all, "tasks_failed_total", "Tasks that failed.", labels, project->jobs_failed);
    add(all, "work_remaining_seconds", "Estimated run time of the tasks on hand.", labels,
        queue.remaining);
    add(all, "next_deadline_timestamp_seconds", "The earliest deadline of a task.", labels,
        queue.deadline);
    add(all, "project_share", "The resource share.", labels, project->sched.share);
    add(all, "project_suspended", "1 while the project is suspended.", labels,
        project->sched.suspended);
    add(all, "project_contact_failures", "Scheduler requests that have failed in a row.", labels,
        project->contact_failures);
    add(all, "project_disk_bytes", "Disk that the project's files use.", labels,
        project->disk_bytes);
    add(all, "host_credit", "The host's total credit.", labels, project->account.host_total_credit);
    add(all, "host_recent_credit", "The host's recent average credit.", labels,
        project->account.host_expavg_credit);
}

static void add_tuning(struct index *all, const struct version *version,
                       const struct tuning *tuning)
{
    char *number = text_format("%d", version->version_num);
#define OF_TUNING                                                                          \
    OF_PROJECT(version->project), "app", version->app_name, "version", number, "platform", \
        version->platform, "plan_class", version->plan_class, "device", tuning->device
    add(all, "tuning_tasks", "Tasks of an app that share a GPU or the CPUs.", LABELS(OF_TUNING),
        tuning->choice.tasks ? tuning->choice.tasks : tuning->base);
    add(all, "tuning_gain_ratio", "Their work, over that without tuning.", LABELS(OF_TUNING),
        tuner_point(tuning, tuning->choice.tasks).gain);
    for (int i = 0; i < tuning->points; i++) {
        char *tasks = text_format("%d", tuning->curve[i].tasks);
        add(all, "tuning_curve_ratio", "The same for each number of tasks that was tried.",
            LABELS(OF_TUNING, "tasks", tasks), tuning->curve[i].gain);
        free(tasks);
    }
    free(number);
}

static void add_calls(const struct monitor_row *row, void *all)
{
    const struct call_counts *counts = row->counts;
    const char *const *labels = LABELS("project", row->project ? project_title(row->project) : NULL,
                                       "url", row->project ? row->project->url : NULL, "port",
                                       row->port, "operation", row->operation);
    add(all, "port_calls_total", "Calls that the core made.", labels, (double)counts->calls);
    add(all, "port_completed_total", "Calls that are over.", labels, (double)counts->completed);
    add(all, "port_errors_total", "Calls that failed.", labels, (double)counts->errors);
    add(all, "port_bytes_total", "Bytes that calls moved over the network.", labels, counts->bytes);
    add(all, "port_seconds_total", "Time from call to answer.", labels, counts->seconds);
}

void metrics_write(const struct client *client, const struct monitor *monitor, struct buf *out)
{
    struct index all = { 0 };
    add_host(&all, client);
    for (size_t i = 0; i < client->device_time.device_count; i++)
        add_device(&all, client, &client->device_time.devices[i]);
    EACH_PROJECT (project, client)
        add_project(&all, client, project);
    EACH_QUEUE (queue, &client->workload) {
        const struct version *version = OWNER(queue, struct version, queue);
        LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
            if (tuning->base && tuning_is_shown(version, tuning) &&
                version->origin != ORIGIN_WORKUNIT)
                add_tuning(&all, version, tuning);
    }
    monitor_each(monitor, add_calls, &all);
    INDEX_EACH (family, &all, struct family) {
        buf_puts(out, family->text.data);
        index_remove(&all, &family->entry);
        buf_free(&family->text);
        free(family);
    }
}
