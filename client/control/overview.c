/* What boinccmd --status and --why show. */
#include <math.h>

#include "client/control/operations.h"
#include "client/control/reasons.h"
#include "client/control/views.h"
#include "client/policy/cards.h"
#include "client/policy/estimate.h"
#include "config.h"
#include "lib/xml_write.h"

enum { WITH_REASONS = 1 };

static void write_running(const struct client *client, const struct task *task, struct buf *out)
{
    xml_open(out, "task");
    xml_text(out, "name", task->name);
    xml_text(out, "project", project_title(task->project));
    xml_real(out, "fraction_done", view_fraction(client, task));
    xml_real(out, "elapsed_time", job_elapsed(&task->job, client->now));
    xml_real(out, "remaining_time", estimate_remaining(&task->job, client->now));
    xml_real(out, "report_deadline", task->job.deadline);
    xml_close(out, "task");
}

static void write_time(const struct timebook *timebook, const struct device_sheet *sheet,
                       struct buf *out)
{
    struct buf summary = { 0 };
    timebook_describe_sheet(timebook, sheet, &summary);
    xml_text(out, "time_summary", summary.data);
    buf_free(&summary);
    for (size_t i = 0; i < sheet->part_count; i++) {
        xml_open(out, "time");
        xml_text(out, "state", device_state_key(sheet->parts[i].state));
        xml_text(out, "cause", sheet->parts[i].cause);
        xml_real(out, "seconds", sheet->parts[i].seconds);
        xml_close(out, "time");
    }
}

/* All CPUs are one device, and each GPU is its own. The reasons why it idles go to `reasons`. */
static void write_device(const struct client *client, int resource, int instance, struct buf *out,
                         struct buf *reasons)
{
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
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct lane *lane = task->job.lane;
        bool is_here = lane->resource == resource &&
                       (resource == CPU || task->job.devices & device_bit(instance));
        if (task->job.running && is_here)
            write_running(client, task, out);
        if (task->job.running && !lane->background)
            busy += resource == CPU ? lane->cpus
                    : is_here       ? card_load(&client->workload, lane, instance)
                                    : 0;
    }
    xml_real(out, "busy", fmin(busy, count));
    const struct device_sheet *sheet = timebook_sheet(&client->timebook, resource, instance);
    if (sheet)
        write_time(&client->timebook, sheet, out);
    xml_close(out, "device");
    if (resource == CPU ? busy <= count - 1 : busy <= 0)
        reasons_for_device(client, resource, instance, name, reasons);
    if (busy > 0)
        reasons_for_rest(client, card, name, reasons);
    free(name);
}

static void write_queue(const struct client *client, const struct project *project, struct buf *out)
{
    int counts[STAGES] = { 0 }, late = 0;
    double seconds = 0;
    INDEX_EACH (task, &project->tasks, struct task) {
        counts[view_stage(task)]++;
        seconds += task->state < TASK_COLLECTING ? estimate_remaining(&task->job, client->now) : 0;
        late += task->job.deadline < client->now;
    }
    xml_open(out, "project");
    xml_text(out, "name", project_title(project));
    xml_text(out, "master_url", project->url);
    for (size_t i = 0; i < STAGES; i++)
        xml_int(out, stage_names[i], counts[i]);
    xml_int(out, "overdue", late);
    xml_real(out, "remaining_time", seconds);
    xml_flag(out, "suspended", project->supplier.suspended);
    xml_flag(out, "no_new_work", project->supplier.no_new_work);
    xml_close(out, "project");
}

static void write_alert(const char *project, const char *text, struct buf *out)
{
    xml_open(out, "alert");
    xml_text(out, "project", project);
    xml_text(out, "text", text);
    xml_close(out, "alert");
}

static void write_alerts(const struct call *call)
{
    const struct client *client = call->client;
    size_t stalled = 0;
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        stalled += transfer->state == TRANSFER_WAITING;
    char *text =
        text_format(ngettext("%zu transfer has failed, and waits to be tried again",
                             "%zu transfers have failed, and wait to be tried again", stalled),
                    stalled);
    if (stalled)
        write_alert(NULL, text, call->out);
    free(text);
    if (client_suspend_reason(client, ACTIVITY_NETWORK))
        write_alert(NULL, _("The network is suspended"), call->out);
    INDEX_EACH (notice, &client->log->notices.all, struct notice)
        if (!notice->is_html &&
            notice->arrival_time > client->now - (notice->source ? INFINITY : DAY))
            write_alert(notice->project_name, notice->description, call->out);
}

static bool get_overview(struct call *call)
{
    const struct client *client = call->client;
    const struct workload *workload = &client->workload;
    struct buf *out = call->out, reasons = { 0 };
    call->hooks->catch_up(call->hooks->context, true);
    xml_open(out, "overview");
    xml_text(out, "program", PACKAGE_STRING);
    xml_text(out, "host_name", client->machine.info.domain_name);
    xml_real(out, "now", client->now);
    xml_real(out, "elapsed", client->timebook.elapsed);
    for (int r = 0; r < workload->resource_count; r++)
        for (int i = 0; i < (r == CPU ? 1 : workload->resources[r].count); i++)
            write_device(client, r, i, out, &reasons);
    for (size_t i = 0; i < client_project_count(client); i++)
        if (call->variant == WITH_REASONS) {
            reasons_for_tasks(client, client_project(client, i), &reasons);
            reasons_for_project(client, client_project(client, i), &reasons);
        } else {
            write_queue(client, client_project(client, i), out);
        }
    buf_add(out, reasons.data, reasons.size);
    write_alerts(call);
    xml_close(out, "overview");
    buf_free(&reasons);
    return true;
}

const struct operation overview_operations[] = {
    { "get_overview", get_overview, ACCESS_OPEN, 0 },
    { "get_reasons", get_overview, ACCESS_OPEN, WITH_REASONS },
    { 0 },
};
