/* BOINC's daemon has no get_overview, so the same reply is built from its get_state. */
#include <math.h>

#include "lib/rpc/rpc.h"

/* A task's <resources> reads like "0.1 CPUs + 0.5 NVIDIA GPUs (device 0)", or is absent for one
 * CPU. */
static void write_device(const struct xml_node *state, const char *name, const char *model,
                         double count, struct buf *out)
{
    const struct xml_node *project = NULL;
    bool is_cpu = text_equal(name, "CPU");
    double busy = 0;
    xml_open(out, "device");
    xml_text(out, "name", name);
    xml_text(out, "model", model);
    xml_int(out, "instances", (int64_t)fmin(fmax(count, 0), INT32_MAX));
    XML_EACH (node, state) {
        project = xml_is(node, "project") ? node : project;
        if (!xml_is(node, "result") || rpc_task_stage(node) != STAGE_RUNNING)
            continue;
        const struct xml_node *active = xml_child(node, "active_task");
        const char *resources = xml_child_text(node, "resources"), *gpus = strchr(resources, '+');
        busy += is_cpu ? *resources ? strtod(resources, NULL) : 1
                : gpus ? strtod(gpus + 1, NULL)
                       : 0;
        if (is_cpu == (gpus != NULL))
            continue;
        xml_open(out, "task");
        xml_text(out, "name", xml_child_text(node, "name"));
        xml_text(out, "project", rpc_project_title(project));
        xml_real(out, "fraction_done", xml_child_number(active, "fraction_done"));
        xml_real(out, "elapsed_time", xml_child_number(active, "elapsed_time"));
        xml_real(out, "remaining_time", xml_child_number(node, "estimated_cpu_time_remaining"));
        xml_real(out, "report_deadline", xml_child_number(node, "report_deadline"));
        xml_close(out, "task");
    }
    xml_real(out, "busy", busy < count ? busy : count);
    xml_close(out, "device");
}

static void write_queue(const struct xml_node *project, double now, struct buf *out)
{
    int counts[STAGES] = { 0 }, late = 0;
    double seconds = 0;
    for (const struct xml_node *task = project->next; task && !xml_is(task, "project");
         task = task->next) {
        if (!xml_is(task, "result"))
            continue;
        counts[rpc_task_stage(task)]++;
        seconds += xml_child_number(task, "estimated_cpu_time_remaining");
        late += xml_child_number(task, "report_deadline") < now;
    }
    xml_open(out, "project");
    xml_text(out, "name", rpc_project_title(project));
    xml_text(out, "master_url", xml_child_text(project, "master_url"));
    for (size_t i = 0; i < STAGES; i++)
        xml_int(out, stage_names[i], counts[i]);
    xml_int(out, "overdue", late);
    xml_real(out, "remaining_time", seconds);
    xml_flag(out, "suspended", xml_child_flag(project, "suspended_via_gui"));
    xml_flag(out, "no_new_work", xml_child_flag(project, "dont_request_more_work"));
    xml_close(out, "project");
}

static void write_suspension(const struct rpc *rpc, const char *text, int reason, struct buf *out)
{
    if (!reason)
        return;
    xml_open(out, "alert");
    rpc_write_message(
        rpc, out, "text",
        M_("%s: %s", message_of(text).text, message_of(suspend_reason_text(reason)).text));
    xml_close(out, "alert");
}

static const struct xml_node *overview_of_boinc(struct rpc *rpc, struct error *error)
{
    const struct xml_node *status = rpc_call(rpc, "get_cc_status", "cc_status", error);
    const struct xml_node *state =
        status ? rpc_call(rpc, "get_state", "client_state", error) : NULL;
    if (!state)
        return NULL;
    const struct xml_node *host = xml_child(state, "host_info"), *gpus = xml_child(host, "coprocs");
    double now = xml_child_number(xml_child(state, "time_stats"), "now"), cards = 0;
    struct buf out = { 0 };
    buf_printf(&out, "<overview><program>BOINC %.0f.%.0f.%.0f</program>",
               xml_child_number(state, "core_client_major_version"),
               xml_child_number(state, "core_client_minor_version"),
               xml_child_number(state, "core_client_release"));
    xml_text(&out, "host_name", xml_child_text(host, "domain_name"));
    xml_real(&out, "now", now);
    write_device(state, "CPU", xml_child_text(host, "p_model"), xml_child_number(host, "p_ncpus"),
                 &out);
    XML_EACH (vendor, gpus)
        cards += xml_child_number(vendor, "count");
    if (cards > 0)
        write_device(state, "GPU", xml_child_text(gpus->child, "name"), cards, &out);
    XML_EACH (project, state)
        if (xml_is(project, "project"))
            write_queue(project, now, &out);
    write_suspension(rpc, N_("Computing is suspended"), rpc_integer(status, "task_suspend_reason"),
                     &out);
    write_suspension(rpc, N_("The network is suspended"),
                     rpc_integer(status, "network_suspend_reason"), &out);
    xml_close(&out, "overview");
    const struct xml_node *overview = xml_reader_finish(rpc_reader(rpc), out.data, out.size, error);
    buf_free(&out);
    return overview;
}

const struct xml_node *rpc_overview(struct rpc *rpc, struct error *error)
{
    const struct xml_node *overview = rpc_call(rpc, "get_overview", "overview", error);
    return !overview && error->code == ERR_NO_OPERATION ? overview_of_boinc(rpc, error) : overview;
}
