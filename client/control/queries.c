/* The operations that report the client's state: its status, host, projects, tasks and transfers.
 */
#include "client/config/config.h"
#include "client/control/operations.h"
#include "client/control/views.h"
#include "client/proto/proto.h"
#include "config.h"

enum { NETWORK_ONLINE = 0, NETWORK_NOT_NEEDED = 2 };
enum { BAD_PASSWORD = -206 }; /* an account manager's error number */

bool handle_exchange_versions(struct call *call)
{
    text_set(&call->session->program, xml_child_text(call->request, "name"));
    xml_int(call->out, "major", BOINC_MAJOR);
    xml_int(call->out, "minor", BOINC_MINOR);
    xml_int(call->out, "release", BOINC_RELEASE);
    if (call->viewer.extended)
        xml_text(call->out, "brand", PACKAGE_STRING);
    return true;
}

bool handle_get_cc_status(struct call *call)
{
    static const char *const names[ACTIVITIES][4] = {
        { "task_suspend_reason", "task_mode", "task_mode_perm", "task_mode_delay" },
        { "gpu_suspend_reason", "gpu_mode", "gpu_mode_perm", "gpu_mode_delay" },
        { "network_suspend_reason", "network_mode", "network_mode_perm", "network_mode_delay" },
    };
    const struct client *client = call->client;
    const struct options *options = &client->settings.options;
    struct buf *out = call->out;
    xml_int(out, "network_status", client->transfers_moving ? NETWORK_ONLINE : NETWORK_NOT_NEEDED);
    xml_int(out, "ams_password_error",
            client->manager.login.url && client->manager.outcome.code == BAD_PASSWORD);
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        const struct mode *mode = &client->machine.modes[activity];
        xml_int(out, names[activity][0], client_suspend_reason(client, activity));
        xml_int(out, names[activity][1], client_mode(client, activity));
        xml_int(out, names[activity][2], mode->permanent);
        xml_real(out, names[activity][3], mode->until > 0 ? mode->until - client->now : 0);
    }
    xml_int(out, "disallow_attach", options->disallow_attach);
    xml_int(out, "simple_gui_only", options->simple_gui_only);
    xml_int(out, "max_event_log_lines", options->max_event_log_lines);
    return true;
}

bool handle_get_host_info(struct call *call)
{
    host_xml_write(call->client, true, call->out);
    return true;
}

void control_write_tasks(const struct client *client, const char *directory, bool active_only,
                         struct buf *out)
{
    const struct viewer viewer = { .client = client, .directory = directory };
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->job.running || !active_only)
                view_task(&viewer, task, out);
}

static void write_started(const struct call *call, bool only_running)
{
    LIST_EACH (task, &call->client->slotted, struct task, link)
        if (task->job.running || !only_running)
            view_task(&call->viewer, task, call->out);
}

bool handle_get_project_status(struct call *call)
{
    EACH_PROJECT (project, call->client)
        view_project(&call->viewer, project, call->out);
    return true;
}

bool handle_get_results(struct call *call)
{
    call->hooks->catch_up(call->hooks->context, true);
    if (xml_child_flag(call->request, "active_only"))
        write_started(call, false);
    else
        call_listing(call, LISTING_RESULTS, &(struct buf){ 0 });
    return true;
}

bool handle_get_state(struct call *call)
{
    const struct client *client = call->client;
    const struct strings *platforms = &client->machine.info.platforms;
    struct buf *out = call->out;
    call->hooks->catch_up(call->hooks->context, true);
    host_xml_write(client, true, out);
    xml_flag(out, "have_cuda", devices_instance(&client->machine.devices, NVIDIA, 0));
    xml_flag(out, "have_ati", devices_instance(&client->machine.devices, "ATI", 0));
    fields_write_in("net_stats", net_stats_fields, IN_GUI, &client->machine, out);
    fields_write_in("time_stats", time_stats_fields, IN_GUI, &client->machine.time, out);
    struct buf tail = { 0 };
    out = &tail;
    xml_text(out, "platform_name", platforms->count ? platforms->items[0] : NULL);
    client_version_xml_write(out);
    xml_int(out, "executing_as_daemon", call->hooks->flags->daemon || call->hooks->flags->service);
    for (size_t i = 0; i < platforms->count; i++)
        xml_text(out, "platform", platforms->items[i]);
    prefs_write(&client->settings.prefs, out);
    const char *venue = config_venue(client, client->settings.prefs.source_project);
    if (venue)
        xml_text(out, "host_venue", venue);
    call_listing(call, LISTING_STATE, &tail);
    return true;
}

bool handle_get_file_transfers(struct call *call)
{
    LIST_EACH (transfer, &call->client->transfers, struct transfer, link)
        view_transfer(&call->viewer, transfer, call->out);
    return true;
}

bool handle_get_simple_gui_info(struct call *call)
{
    call->hooks->catch_up(call->hooks->context, true);
    handle_get_project_status(call);
    write_started(call, false);
    return true;
}

bool handle_get_screensaver_tasks(struct call *call)
{
    call->hooks->catch_up(call->hooks->context, true);
    xml_int(call->out, "suspend_reason", client_suspend_reason(call->client, ACTIVITY_TASKS));
    write_started(call, true);
    return true;
}

bool handle_get_global_prefs_working(struct call *call)
{
    prefs_write(&call->client->settings.prefs, call->out);
    return true;
}

/* A release of BOINC is no update for Gleaner, so there is never one to announce. */
bool handle_get_newer_version(struct call *call)
{
    xml_text(call->out, "newer_version", NULL);
    xml_text(call->out, "download_url", NULL);
    return true;
}
