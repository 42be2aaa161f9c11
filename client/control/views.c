#include "client/control/views.h"

#include "client/net/net.h"
#include "client/proto/proto.h"
#include "client/run/run.h"

#define REPORT_MARGIN HOUR /* a result still unreported this near its deadline is at risk */

/* BOINC's numbers for <scheduler_state>. */
enum { SCHEDULER_PREEMPTED = 1, SCHEDULER_SCHEDULED = 2 };

/* Projects send their links unescaped, and boinctui stops reading at a bare '&'. So they are parsed
 * and written anew. */
static void write_links(const struct project *project, struct buf *out)
{
    struct xml_reader *reader = NULL;
    const struct xml_node *links = xml_read_children(&reader, project->gui_urls);
    xml_open(out, "gui_urls");
    XML_EACH (node, links) {
        const struct xml_node *link = xml_is(node, "ifteam") ? xml_child(node, "gui_url") : node;
        if (!link || !xml_is(link, "gui_url") || (link != node && !project->account.teamid))
            continue;
        xml_open(out, "gui_url");
        xml_text(out, "name", xml_child_text(link, "name"));
        xml_text(out, "description", xml_child_text(link, "description"));
        xml_text(out, "url", xml_child_text(link, "url"));
        xml_close(out, "gui_url");
    }
    xml_close(out, "gui_urls");
    xml_reader_free(reader);
}

static void write_if_set(struct buf *out, const char *name, double value)
{
    if (value > 0)
        xml_real(out, name, value);
}

static void write_failure(const struct viewer *viewer, const char *message, double time,
                          struct buf *out)
{
    struct buf text = { 0 };
    if (!viewer->extended || !message)
        return;
    message_show_line(&text, viewer->language, message);
    xml_text(out, "failure", text.data);
    xml_real(out, "failure_time", time);
    buf_free(&text);
}

/* Whether <exclude_gpu> leaves the project none of a resource's devices. */
static bool is_kept_off(const struct project *project, const struct resource *resource, int number)
{
    for (int i = 0; i < resource->count; i++)
        if (!(project->sched.rsc[number].excluded & device_bit(i)))
            return false;
    return resource->count > 0;
}

void view_project(const struct viewer *viewer, const struct project *project, struct buf *out)
{
    const struct client *client = viewer->client;
    xml_open(out, "project");
    project_xml_write(client, project, viewer_fields(viewer), out);
    xml_flag(out, "scheduler_rpc_in_progress", project->contact.state != CONTACT_IDLE);
    xml_flag(out, "trickle_up_pending", project->has_trickles);
    for (int r = CPU + 1; r < client->workload.resource_count; r++)
        if (is_kept_off(project, &client->workload.resources[r], r))
            xml_text(out, "no_rsc_config", client->workload.resources[r].name);
    write_if_set(out, "download_backoff", client_server_pause(client, project, false));
    write_if_set(out, "upload_backoff", client_server_pause(client, project, true));
    if (project->account.host_venue)
        xml_text(out, "venue", project->account.host_venue);
    if (viewer->extended && project->moved_to)
        xml_text(out, "moved_to", project->moved_to);
    write_failure(viewer, project->failure, project->failure_time, out);
    if (project->gui_urls)
        write_links(project, out);
    char *path = text_format("%s/projects/%s", viewer->directory, project->escaped);
    xml_text(out, "project_dir", path);
    free(path);
    xml_close(out, "project");
}

bool view_has_ended(const struct task *task)
{
    return task->failure || task->state == TASK_EXITING || task->state >= TASK_COLLECTING;
}

/* A task whose process is on its way out counts with those that upload, as it waits for no device.
 */
enum task_stage view_stage(const struct task *task)
{
    return task->job.running                 ? STAGE_RUNNING
           : task->state == TASK_REPORTABLE  ? STAGE_TO_REPORT
           : view_has_ended(task)            ? STAGE_UPLOADING
           : task->state <= TASK_DOWNLOADING ? STAGE_DOWNLOADING
                                             : STAGE_WAITING;
}

static bool is_at_risk(const struct client *client, const struct task *task, double remaining)
{
    if (task->state >= TASK_COLLECTING)
        return task->job.deadline < client->now + REPORT_MARGIN;
    double availability = client->workload.resources[task->job.queue->resource].availability;
    return task->job.late || client->now + remaining / availability > task->job.deadline;
}

struct queue_summary view_queue(const struct client *client, const struct project *project)
{
    struct queue_summary queue = { .deadline = INFINITY };
    INDEX_EACH (task, &project->tasks, struct task) {
        double remaining =
            task->state < TASK_COLLECTING ? estimate_remaining(&task->job, client->now) : 0;
        queue.stages[view_stage(task)]++;
        queue.overdue += task->job.deadline < client->now;
        queue.at_risk += !task->failure && is_at_risk(client, task, remaining);
        queue.remaining += remaining;
        queue.deadline = lesser(queue.deadline, client_wall_time(client, task->job.deadline));
    }
    return queue;
}

double view_fraction(const struct client *client, const struct task *task)
{
    return task->state == TASK_EXITING ? 1 : estimate_fraction(&task->job, client->now);
}

/* A manager runs the graphics app itself, in the task's slot. */
static void write_graphics(const struct viewer *viewer, const struct task *task, struct buf *out)
{
    const struct file *program = graphics_app_of(task->version);
    const struct graphics *graphics = run_graphics(task);
    if (program && program->present) {
        char *path = text_format("%s/projects/%s/%s", viewer->directory, task->project->escaped,
                                 program->name);
        char *slot = text_format("%s/slots/%d", viewer->directory, task->slot);
        xml_text(out, "graphics_exec_path", path);
        xml_text(out, "slot_path", slot);
        free(path);
        free(slot);
    }
    if (graphics && graphics->web_url)
        xml_text(out, "web_graphics_url", graphics->web_url);
    if (graphics && graphics->remote_desktop)
        xml_text(out, "remote_desktop_addr", graphics->remote_desktop);
}

static void write_active_task(const struct viewer *viewer, const struct task *task, struct buf *out)
{
    const struct client *client = viewer->client;
    double elapsed = job_elapsed(&task->job, client->now);
    xml_open(out, "active_task");
    active_task_xml_write(task, out);
    xml_int(out, "pid", task->pid);
    xml_int(out, "scheduler_state", task->job.running ? SCHEDULER_SCHEDULED : SCHEDULER_PREEMPTED);
    xml_real(out, "fraction_done", view_fraction(client, task));
    xml_real(out, "elapsed_time", elapsed);
    if (elapsed > 0)
        xml_real(out, "progress_rate", task->job.fraction / elapsed);
    xml_flag(out, "too_large", !task->job.running && task->job.why == WAIT_MEMORY);
    xml_flag(out, "want_network", task->wants_network);
    write_graphics(viewer, task, out);
    xml_close(out, "active_task");
}

static void add_device_numbers(const struct client *client, const struct task *task,
                               struct buf *text)
{
    const char *before = task->job.queue->gpus > 1 ? " (devices " : " (device ";
    size_t start = text->size;
    for (int i = 0; i < DEVICES_MAX; i++) {
        const struct device *device =
            task->job.devices & device_bit(i)
                ? devices_instance(&client->machine.devices, task->version->gpu_type, i)
                : NULL;
        if (device)
            buf_printf(text, "%s%d", text->size > start ? ", " : before, device->number);
    }
    buf_puts(text, text->size > start ? ")" : "");
}

/* For example "0.1 CPUs + 1 NVIDIA GPU (device 0)". Managers show it as it is, but it stays in
 * BOINC's English, since scripts read it too. */
static void write_resources(const struct client *client, const struct task *task, struct buf *out)
{
    const struct version_queue *queue = task->job.queue;
    if (queue->resource == CPU && queue->cpus == 1)
        return;
    const char *type = task->version->gpu_type, *title = gpu_vendor_named(type)->title;
    struct buf text = { 0 };
    buf_printf(&text, "%.3g CPU%s", queue->cpus, queue->cpus == 1 ? "" : "s");
    if (queue->resource != CPU)
        buf_printf(&text, " + %.3g %s%s%s", queue->gpus,
                   text_equal(type, "ATI") ? "AMD/ATI"
                   : title                 ? title
                                           : type,
                   title ? " GPU" : "", queue->gpus == 1 ? "" : "s");
    if (queue->resource != CPU && task->job.running &&
        client->workload.resources[queue->resource].count > 1)
        add_device_numbers(client, task, &text);
    xml_text(out, "resources", text.data);
    buf_free(&text);
}

void view_task(const struct viewer *viewer, const struct task *task, struct buf *out)
{
    const struct client *client = viewer->client;
    const struct version *version = task->version;
    bool computing = !task->failure && task->state < TASK_COLLECTING;
    xml_open(out, "result");
    fields_write_timed(task_fields, viewer_fields(viewer), task, client->wall_offset, out);
    xml_text(out, "platform", version->platform);
    xml_int(out, "version_num", version->version_num);
    xml_text(out, "plan_class", version->plan_class);
    xml_text(out, "project_url", task->project->url);
    xml_int(out, "state", task_result_state(task));
    xml_real(out, "estimated_cpu_time_remaining",
             computing ? estimate_remaining(&task->job, client->now) : 0);
    xml_flag(out, "ready_to_report", task->state == TASK_REPORTABLE);
    if (task->state == TASK_REPORTABLE || viewer->extended)
        write_if_set(out, "completed_time", client_wall_time(client, task->completed));
    xml_flag(out, "network_wait",
             version->needs_network && client_suspend_reason(client, ACTIVITY_NETWORK));
    xml_flag(out, "project_suspended_via_gui", task->project->sched.suspended);
    xml_flag(out, "edf_scheduled", task->job.running && link_is_listed(&task->job.urgent_link));
    xml_flag(out, "coproc_missing", computing && version->gpu_type && !version->queue.devices);
    xml_flag(out, "scheduler_wait", task->deferral);
    if (task->deferral) {
        struct buf english = { 0 };
        message_show(&english, NULL, task->deferral);
        xml_text(out, "scheduler_wait_reason", english.data);
        buf_free(&english);
    }
    if (task->slot != NO_SLOT)
        write_active_task(viewer, task, out);
    write_resources(client, task, out);
    xml_close(out, "result");
}

void view_transfer(const struct viewer *viewer, const struct transfer *transfer, struct buf *out)
{
    const struct client *client = viewer->client;
    const struct file *file = transfer->file;
    bool moving = transfer->state == TRANSFER_MOVING;
    double seconds = moving ? client->now - transfer->began : 0;
    double size =
        file->download_gzipped && file->gzipped_nbytes > 0 ? file->gzipped_nbytes : file->nbytes;
    struct net_progress progress = net_progress(transfer);
    xml_open(out, "file_transfer");
    xml_text(out, "project_url", file->project->url);
    xml_text(out, "project_name", file->project->account.project_name);
    xml_text(out, "name", file->name);
    xml_real(out, "nbytes", size);
    xml_real(out, "max_nbytes", file->max_nbytes);
    xml_int(out, "status", file->present);
    xml_open(out, "persistent_file_xfer");
    xml_int(out, "num_retries", transfer->failures);
    xml_real(out, "first_request_time", client_wall_time(client, transfer->created));
    xml_real(out, "next_request_time",
             client_wall_time(client, transfer->state == TRANSFER_WAITING ? transfer->retry.key
                                                                          : transfer->created));
    xml_real(out, "time_so_far", transfer->seconds + seconds);
    xml_real(out, "last_bytes_xferred", progress.done);
    xml_int(out, "is_upload", transfer_is_upload(transfer));
    xml_close(out, "persistent_file_xfer");
    if (moving) {
        xml_open(out, "file_xfer");
        xml_real(out, "bytes_xferred", progress.done);
        xml_real(out, "file_offset", progress.done - progress.moved);
        xml_real(out, "xfer_speed", seconds > 0 ? progress.moved / seconds : 0);
        xml_real(out, "estimated_xfer_time_remaining",
                 progress.moved > 0 && size > progress.done
                     ? (size - progress.done) * seconds / progress.moved
                     : 0);
        xml_text(out, "url", transfer_url(transfer));
        xml_close(out, "file_xfer");
    }
    write_if_set(out, "project_backoff", client_transfer_pause(client, transfer));
    write_failure(viewer, file->failure, file->failure_time, out);
    xml_close(out, "file_transfer");
}
