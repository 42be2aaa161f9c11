/* get_overview and get_reasons, from which boinccmd --status and --why and the web page are drawn.
 */
#include <math.h>

#include "client/control/operations.h"
#include "client/control/views.h"
#include "config.h"

static void write_running(const struct client *client, const struct task *task, struct buf *out)
{
    xml_open(out, "task");
    xml_text(out, "name", task->name);
    xml_text(out, "project", project_title(task->project));
    xml_real(out, "fraction_done", view_fraction(client, task));
    xml_real(out, "elapsed_time", job_elapsed(&task->job, client->now));
    xml_real(out, "remaining_time", estimate_remaining(&task->job, client->now));
    xml_real(out, "report_deadline", client_wall_time(client, task->job.deadline));
    xml_close(out, "task");
}

static void write_time(const struct call *call, const struct device_times *times, struct buf *out)
{
    struct buf summary = { 0 };
    device_time_describe_one(&call->client->device_time, times, &summary);
    call_write_message(call, out, "time_summary", summary.data);
    buf_free(&summary);
    for (size_t i = 0; i < times->part_count; i++) {
        xml_open(out, "time");
        xml_text(out, "state", device_state_key(times->parts[i].state));
        xml_text(out, "cause", times->parts[i].cause);
        xml_real(out, "seconds", times->parts[i].seconds);
        xml_close(out, "time");
    }
}

/* All CPUs are one device, and each GPU is its own. The reasons why it idles go to `reasons`. */
static void write_device(const struct call *call, int resource, int instance, struct buf *out,
                         struct buf *reasons)
{
    const struct client *client = call->client;
    const struct resource *kind = &client->workload.resources[resource];
    const struct device *card =
        resource == CPU ? NULL : devices_instance(&client->machine.devices, kind->name, instance);
    char *name = device_title(client, resource, instance);
    int count = resource == CPU ? kind->count : 1;
    double busy = 0;
    xml_open(out, "device");
    xml_text(out, "name", name);
    xml_text(out, "model",
             card              ? card->name
             : resource == CPU ? client->machine.info.p_model
                               : NULL);
    xml_int(out, "instances", count);
    xml_flag(out, "non_gpu", card && card->non_gpu);
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct version_queue *queue = task->job.queue;
        bool is_here = queue->resource == resource &&
                       (resource == CPU || task->job.devices & device_bit(instance));
        if (task->job.running && is_here)
            write_running(client, task, out);
        if (task->job.running && !queue->background)
            busy += resource == CPU ? queue->cpus
                    : is_here       ? card_load(&client->workload, queue, instance)
                                    : 0;
    }
    xml_real(out, "busy", fmin(busy, count));
    const struct device_times *times = device_time_find(&client->device_time, resource, instance);
    if (times)
        write_time(call, times, out);
    xml_close(out, "device");
    if (resource == CPU ? busy <= count - 1 : busy <= 0)
        reasons_for_device(call, resource, instance, name, reasons);
    if (busy > 0)
        reasons_for_throttling(call, card, name, reasons);
    free(name);
}

static void write_queue(const struct client *client, const struct project *project, struct buf *out)
{
    struct queue_summary queue = view_queue(client, project);
    xml_open(out, "project");
    xml_text(out, "name", project_title(project));
    xml_text(out, "master_url", project->url);
    for (size_t i = 0; i < STAGES; i++)
        xml_int(out, stage_names[i], queue.stages[i]);
    xml_int(out, "overdue", queue.overdue);
    xml_real(out, "remaining_time", queue.remaining);
    xml_flag(out, "suspended", project->sched.suspended);
    xml_flag(out, "no_new_work", project->sched.no_new_work);
    xml_close(out, "project");
}

/* With the variant, it says why each project's tasks wait instead of counting them. */
bool handle_get_overview(struct call *call)
{
    const struct client *client = call->client;
    const struct workload *workload = &client->workload;
    struct buf *out = call->out, reasons = { 0 };
    call->hooks->catch_up(call->hooks->context, true);
    xml_text(out, "program", PACKAGE_STRING);
    xml_text(out, "host_name", client->machine.info.domain_name);
    xml_real(out, "now", client_wall_now(client));
    xml_real(out, "elapsed", client->device_time.elapsed);
    xml_flag(out, "finishing", client->machine.finish);
    for (int r = 0; r < workload->resource_count; r++)
        for (int i = 0; i < (r == CPU ? 1 : workload->resources[r].count); i++)
            write_device(call, r, i, out, &reasons);
    EACH_PROJECT (project, client)
        if (call->variant) {
            reasons_for_tasks(call, project, &reasons);
            reasons_for_project(call, project, &reasons);
        } else {
            write_queue(client, project, out);
        }
    if (call->variant) {
        reasons_for_runtimes(call, &reasons);
        reasons_for_tuning(call, &reasons);
    }
    buf_add(out, reasons.data, reasons.size);
    alerts_write(call);
    buf_free(&reasons);
    return true;
}
