/* The tags of a scenario's client_state.xml that describe the world and not the client. */
#include <math.h>

#include "lib/xml/xml.h"
#include "sched_sim/scenario.h"

#define DEFAULT_LAMBDA HOUR
#define JOB_SHORTEST 0.01  /* seconds; a day of shorter ones would take hours to emulate */
#define JOB_NARROWEST 0.01 /* of a device; likewise */

enum { CPUS_MOST = 65536 };
/* In a field's flags: the values that it may take, other than any that is not negative. */
enum { UP_TO_ONE = 1 << 16, POSITIVE = 1 << 17, PERIOD = 1 << 18, STATE = 1 << 19 };

static bool check_range(const struct field *field, const void *record, const struct xml_node *node,
                        struct error *error)
{
    double value = field->type == FIELD_REAL  ? FIELD_VALUE(double, field, record)
                   : field->type == FIELD_INT ? FIELD_VALUE(int, field, record)
                                              : 1;
    const char *complaint =
        field->flags & UP_TO_ONE && (value < 0 || value > 1)
            ? _("line %d: %s must be from 0 to 1, not %.60s")
        : field->flags & POSITIVE && value <= 0 ? _("line %d: %s must be above 0, not %.60s")
        : field->flags & PERIOD && value < 1 ? _("line %d: %s must be at least 1 second, not %.60s")
        : field->flags & STATE && (value < RESULT_NEW || value > RESULT_UPLOAD_FAILED)
            ? _("line %d: %s must be from 0 to 7, not %.60s")
        : value < 0 ? _("line %d: %s must be at least 0, not %.60s")
                    : NULL;
    return !complaint ||
           error_set(error, ERR_INVALID, complaint, node->line, node->name, node->text);
}

static bool read_checked(const struct field *fields, void *record, const struct xml_node *parent,
                         struct error *error)
{
    XML_EACH (node, parent) {
        const struct field *field = field_find(fields, IN_FILE, node->name);
        if (field &&
            (!field_read(field, record, node, error) || !check_range(field, record, node, error)))
            return false;
    }
    return true;
}

void scenario_add_gpu(struct scenario *scenario, const char *type, int number, double peak_flops)
{
    *ARRAY_ADD(scenario->devices.items, scenario->devices.count) =
        (struct device){ .type = xstrdup(type),
                         .number = number,
                         .opencl_index = number,
                         .peak_flops = peak_flops,
                         .has_cuda = true,
                         .has_opencl = true,
                         .usable = true };
}

static bool read_coproc(struct scenario *scenario, const struct xml_node *node, struct error *error)
{
    struct coproc {
        int count;
        double peak_flops;
    } coproc = { 1, 5e10 };
    static const struct field fields[] = { FIELD(struct coproc, count, IN_FILE),
                                           FIELD(struct coproc, peak_flops, IN_FILE),
                                           { 0 } };
    const char *type = xml_is(node, "coproc") ? xml_child_text(node, "type") : "";
    EACH_GPU_VENDOR (vendor)
        if (vendor->element &&
            (xml_is(node, vendor->element) || (*type && text_equal(type, vendor->old_type))))
            type = vendor->type;
    if (!*type)
        return true;
    if (!read_checked(fields, &coproc, node, error))
        return false;

    int earlier = 0;
    for (size_t i = 0; i < scenario->devices.count; i++)
        earlier += text_equal(scenario->devices.items[i].type, type);
    if (coproc.count > DEVICES_MAX - earlier)
        return error_set(error, ERR_TOO_BIG, _("line %d: more than %d GPUs of one type"),
                         node->line, DEVICES_MAX);
    for (int i = 0; i < coproc.count; i++)
        scenario_add_gpu(scenario, type, earlier + i, coproc.peak_flops);
    return true;
}

static bool read_host(struct scenario *scenario, const struct xml_node *node, struct error *error)
{
    const struct host_info *info = &scenario->client->machine.info;
    const struct xml_node *coprocs = xml_child(node, "coprocs");
    if (info->p_ncpus < 1 || info->p_ncpus > CPUS_MOST || info->p_fpops < 0)
        return error_set(error, ERR_INVALID,
                         _("line %d: <host_info> needs a p_ncpus from 1 to %d, and a p_fpops that "
                           "is not negative"),
                         node->line, CPUS_MOST);
    XML_EACH (coproc, coprocs)
        if (!read_coproc(scenario, coproc, error))
            return false;
    return true;
}

static bool read_times(struct scenario *scenario, const struct xml_node *node, struct error *error)
{
#define FRAC(name, phase) FIELD_AS(name, struct scenario, host[phase].frac, IN_FILE | UP_TO_ONE)
#define LAMBDA(name, phase) FIELD_AS(name, struct scenario, host[phase].lambda, IN_FILE | PERIOD)
    static const struct field fields[] = {
        FRAC("on_frac", HOST_ON),
        FRAC("active_frac", HOST_ACTIVE),
        FRAC("gpu_active_frac", HOST_GPU_ACTIVE),
        LAMBDA("on_lambda", HOST_ON),
        LAMBDA("connected_lambda", HOST_CONNECTED),
        LAMBDA("active_lambda", HOST_ACTIVE),
        LAMBDA("gpu_active_lambda", HOST_GPU_ACTIVE),
        { 0 },
    };
    static const struct field link[] = { FRAC("connected_frac", HOST_CONNECTED), { 0 } };
    bool unknown = *xml_child_text(node, "connected_frac") == '-';
    bool ok = read_checked(fields, scenario, node, error) &&
              (unknown || read_checked(link, scenario, node, error));
    /* A client counts the GPUs' time as a part of the time that it is on, active or not. */
    struct time_stats *time = &scenario->client->machine.time;
    time->gpu_active_frac = lesser(time->gpu_active_frac, time->active_frac);
    return ok;
}

struct sim_project *scenario_add_project(struct scenario *scenario, struct project *project)
{
    struct sim_project *added = ARRAY_ADD(scenario->projects, scenario->project_count);
    added->project = project;
    added->available = added->has_work = (struct pattern){ 1, DEFAULT_LAMBDA };
    return added;
}

static bool read_project(struct sim_project *project, const struct xml_node *node,
                         struct error *error)
{
    static const struct field pattern[] = { FIELD(struct pattern, frac, IN_FILE | UP_TO_ONE),
                                            FIELD(struct pattern, lambda, IN_FILE | PERIOD),
                                            { 0 } };
    static const struct field fields[] = {
        FIELD(struct sim_project, request_delay, IN_FILE),
        FIELD(struct sim_project, rpc_seconds, IN_FILE),
        FIELD(struct sim_project, transfer_failure_rate, IN_FILE | UP_TO_ONE),
        FIELD(struct sim_project, max_jobs_per_rpc, IN_FILE),
        FIELD(struct sim_project, max_jobs_in_progress, IN_FILE),
        FIELD(struct sim_project, max_jobs_per_day, IN_FILE),
        FIELD(struct sim_project, aborts_late_jobs, IN_FILE),
        { 0 },
    };
    static const struct field share[] = {
        FIELD_AS("resource_share", struct project_sched, share, IN_FILE),
        FIELD(struct project_sched, rec, IN_FILE),
        FIELD_AS("duration_correction_factor", struct project_sched, correction,
                 IN_FILE | POSITIVE),
        { 0 },
    };
    return read_checked(fields, project, node, error) &&
           read_checked(share, &project->project->sched, node, error) &&
           read_checked(pattern, &project->available, xml_child(node, "available"), error) &&
           read_checked(pattern, &project->has_work, xml_child(node, "has_work"), error);
}

struct sim_app *scenario_add_app(struct sim_project *project, const struct app *app)
{
    struct sim_app *added = ARRAY_ADD(project->apps, project->app_count);
    *added = (struct sim_app){ .app = app, .weight = 1, .temporary_exit_delay = 600 };
    return added;
}

static bool read_app(struct sim_app *app, const struct xml_node *node, struct error *error)
{
    static const struct field normal[] = { FIELD(struct normal, mean, IN_FILE),
                                           FIELD(struct normal, std_dev, IN_FILE),
                                           { 0 } };
    static const struct field fields[] = {
        FIELD(struct sim_app, latency_bound, IN_FILE),
        FIELD(struct sim_app, weight, IN_FILE),
        FIELD(struct sim_app, fpops_est, IN_FILE),
        FIELD(struct sim_app, size_std_dev, IN_FILE),
        FIELD(struct sim_app, working_set, IN_FILE),
        FIELD(struct sim_app, download_seconds, IN_FILE),
        FIELD(struct sim_app, upload_seconds, IN_FILE),
        FIELD(struct sim_app, input_size, IN_FILE),
        FIELD(struct sim_app, error_rate, IN_FILE | UP_TO_ONE),
        FIELD(struct sim_app, temporary_exit_rate, IN_FILE | UP_TO_ONE),
        FIELD(struct sim_app, temporary_exit_delay, IN_FILE | POSITIVE),
        FIELD(struct sim_app, max_concurrent, IN_FILE),
        { 0 },
    };
    static const struct field sharing[] = {
        FIELD(struct sharing, neighbour_weight, IN_FILE),
        FIELD(struct sharing, gpu_memory_part, IN_FILE | UP_TO_ONE),
        FIELD(struct sharing, gpu_cpu_use, IN_FILE),
        FIELD(struct sharing, progress_noise, IN_FILE | UP_TO_ONE),
        FIELD(struct sharing, progress_steps, IN_FILE),
        { 0 },
    };
    const struct xml_node *curve = xml_child(node, "throughput");
    if (curve && !sharing_read_curve(&app->sharing, curve->text, error))
        return error_wrap(error, _("line %d"), curve->line);
    return read_checked(fields, app, node, error) &&
           read_checked(sharing, &app->sharing, node, error) &&
           read_checked(normal, &app->fpops, xml_child(node, "fpops"), error) &&
           read_checked(normal, &app->checkpoint_period, xml_child(node, "checkpoint_period"),
                        error);
}

/* Checks the numbers of versions and jobs. The client corrects bad ones that a server sends, but in
 * a scenario they are mistakes. */
static bool check_figures(const struct xml_node *node, struct error *error)
{
    struct figure {
        double real;
        int whole;
    } unused;
#define FIGURE(name, flags) FIELD_AS(name, struct figure, real, IN_FILE | (flags))
    static const struct field fields[] = {
        FIGURE("avg_ncpus", 0),
        FIGURE("flops", 0),
        FIGURE("gpu_ram", 0),
        FIGURE("count", 0),
        FIGURE("rsc_fpops_est", 0),
        FIGURE("rsc_fpops_bound", 0),
        FIGURE("rsc_memory_bound", 0),
        FIGURE("rsc_disk_bound", 0),
        FIGURE("final_cpu_time", 0),
        FIGURE("final_elapsed_time", 0),
        FIGURE("checkpoint_cpu_time", 0),
        FIGURE("checkpoint_elapsed_time", 0),
        FIGURE("checkpoint_fraction_done", UP_TO_ONE),
        FIGURE("working_set_size_smoothed", 0),
        FIELD_AS("state", struct figure, whole, IN_FILE | STATE),
        { 0 },
    };
    XML_EACH (child, node)
        if ((xml_is(child, "coproc") || xml_is(child, "active_task")) &&
            !read_checked(fields, &unused, child, error))
            return false;
    return read_checked(fields, &unused, node, error);
}

static bool check_version(const struct scenario *scenario, struct version *version,
                          const struct xml_node *node, struct error *error)
{
    const struct sim_app *app =
        scenario_app(&scenario->projects[scenario->project_count - 1], version->app);
    double size = !app ? 0 : app->fpops_est > 0 ? app->fpops_est : app->fpops.mean;
    return size <= 0 || size >= JOB_SHORTEST * version->flops ||
           error_set(error, ERR_INVALID,
                     _("line %d: a job of %g FLOPs would take under %g seconds at %g flops"),
                     node->line, size, JOB_SHORTEST, version->flops);
}

bool scenario_read_tags(void *context, const struct xml_node *node, struct record *record,
                        struct error *error)
{
    struct scenario *scenario = context;
    if (xml_is(node, "time_stats"))
        return read_times(scenario, node, error);
    static const char *const of_jobs[] = { "app_version", "workunit", "result", "active_task_set",
                                           NULL };
    if (xml_name_is_listed(of_jobs, node->name) && !check_figures(node, error))
        return false;
    if (!record)
        return true;
    switch (record->kind) {
    case RECORD_MACHINE:
        return read_host(scenario, node, error);
    case RECORD_PROJECT:
        return read_project(scenario_add_project(scenario, (struct project *)record), node, error);
    case RECORD_APP:
        return read_app(scenario_add_app(&scenario->projects[scenario->project_count - 1],
                                         (struct app *)record),
                        node, error);
    case RECORD_VERSION:
        return check_version(scenario, (struct version *)record, node, error);
    default:
        return true;
    }
}

static bool check_queue(const struct sim_app *app, const struct version_queue *queue,
                        struct error *error)
{
    double width = queue_width(queue);
    double seconds = fmin(app->fpops_est, app->fpops.mean) / queue->flops;
    if (width < JOB_NARROWEST && !queue->background)
        return error_set(error, ERR_INVALID,
                         _("its jobs use %g of a device, and must use at least %g"), width,
                         JOB_NARROWEST);
    return seconds >= JOB_SHORTEST || error_set(error, ERR_INVALID,
                                                _("its jobs take %g seconds, in truth or by their "
                                                  "estimate, and must take at least %g"),
                                                seconds, JOB_SHORTEST);
}

bool scenario_check_jobs(const struct scenario *scenario, struct error *error)
{
    for (size_t i = 0; i < scenario->project_count; i++) {
        const struct sim_project *project = &scenario->projects[i];
        LIST_EACH (version, &project->project->versions, struct version, link)
            if (!check_queue(scenario_app(project, version->app), &version->queue, error))
                return error_wrap(error, "%s: %s", project_title(project->project),
                                  version->app_name);
    }
    return true;
}
