/* The host as the policy may use it: devices, limits, run modes and availability. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

#define DEFAULT_FLOPS 1e9
#define AVAILABILITY_MEMORY (10 * DAY)
#define LONGEST_ABSENCE (7 * DAY) /* a longer one says nothing about the host's habits */

static void average(double *mean, double weight, bool value)
{
    *mean += weight * (value - *mean);
}

enum activity client_activity_of(const struct client *client, int resource)
{
    const struct device *device =
        devices_instance(&client->machine.devices, client->workload.resources[resource].name, 0);
    return resource == CPU || (device && device->non_gpu) ? ACTIVITY_TASKS : ACTIVITY_GPU;
}

static struct prospect prospect_for(const struct client *client, int resource)
{
    if (client_mode(client, ACTIVITY_TASKS) != MODE_AUTO)
        return (struct prospect){ 0 };
    return client_activity_of(client, resource) == ACTIVITY_GPU &&
                   client_mode(client, ACTIVITY_GPU) == MODE_AUTO
               ? client->limits.prices.gpus
               : client->limits.prices.tasks;
}

/* Of the CPUs that are allowed now, the part that the quiet hours leave on average. */
static double part_left_by_quiet(const struct client *client)
{
    double quiet =
        client->settings.own.quiet_ncpus_pct / 100 / client->limits.verdict.allowance.cpus;
    return quiet > 0 && quiet < 1 ? 1 - client->limits.prices.quiet_part * (1 - quiet) : 1;
}

static void update_availability(struct client *client)
{
    const struct time_stats *time = &client->machine.time;
    const struct absence *absences = client->machine.absences;
    client->workload.offline_wait = greater(absences[ACTIVITY_NETWORK].mean, 0);
    for (int r = 0; r < client->workload.resource_count; r++) {
        double active = r == CPU ? time->active_frac : time->gpu_active_frac;
        struct prospect prospect = prospect_for(client, r);
        double part = time->on_frac * fmin(active, 1 - prospect.off_part);
        part *= r == CPU ? part_left_by_quiet(client) : 1;
        part *= r == CPU ? fmin(client->limits.verdict.allowance.cpu_time,
                                1 - client->limits.heat.usual_cpu_rest)
                         : 1 - client->limits.heat.usual_gpu_rest;
        client->workload.resources[r].wait =
            greater(absences[r == CPU ? ACTIVITY_TASKS : ACTIVITY_GPU].mean, prospect.wait);
        client->workload.resources[r].availability = fmin(fmax(part, 0.01), 1);
        client->workload.resources[r].overstated =
            fmax(1 - fmax(part, 0.01) / (time->on_frac * active), 0);
    }
    client->workload.cover_most = client->settings.own.outage_buffer_days * DAY;
    client->workload.link_cover =
        lesser(absence_cover(&client->machine.link) / client->workload.resources[CPU].availability,
               client->workload.cover_most);
}

static void account_absences(struct client *client, double seconds, bool on)
{
    const struct time_stats *time = &client->machine.time;
    double online =
        lesser(time->cpu_and_network_available_frac / greater(time->active_frac, SLACK), 1);
    const double parts[ACTIVITIES] = { time->active_frac, time->gpu_active_frac, online };
    absence_assume(&client->machine.link, online);
    if (seconds > 0 && on && !client_suspend_reason(client, ACTIVITY_TASKS))
        absence_advance(&client->machine.link, seconds,
                        client_suspend_reason(client, ACTIVITY_NETWORK));
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        struct absence *absence = &client->machine.absences[activity];
        absence_assume(absence, time->on_frac * parts[activity]);
        if (seconds > 0 && (on || seconds <= LONGEST_ABSENCE))
            absence_advance(absence, seconds, !on || client_suspend_reason(client, activity));
    }
}

static void add_durations(struct client *client, double seconds)
{
    struct time_stats *time = &client->machine.time;
    double active = client_suspend_reason(client, ACTIVITY_TASKS) ? 0 : seconds;
    double gpu_active = client_suspend_reason(client, ACTIVITY_GPU) ? 0 : seconds;
    time->total_duration += seconds;
    time->total_active_duration += active;
    time->session_active_duration += active;
    time->total_gpu_active_duration += gpu_active;
    time->session_gpu_active_duration += gpu_active;
}

void machine_account(struct client *client, double seconds, bool on)
{
    struct time_stats *time = &client->machine.time;
    time->now = client_wall_now(client);
    if (client->started > 0)
        time->uptime = client->now - client->started;
    if (time->total_start_time <= 0)
        time->total_start_time = time->now;
    time->client_start_time = client_wall_time(client, client->started);
    account_absences(client, seconds, on);
    if (seconds <= 0 || (!on && seconds > LONGEST_ABSENCE))
        return;
    double weight = -expm1(-seconds / AVAILABILITY_MEMORY);
    average(&time->on_frac, weight, on);
    if (on) {
        add_durations(client, seconds);
        bool active = !client_suspend_reason(client, ACTIVITY_TASKS);
        average(&time->active_frac, weight, active);
        average(&time->gpu_active_frac, weight, !client_suspend_reason(client, ACTIVITY_GPU));
        average(&time->cpu_and_network_available_frac, weight,
                active && !client_suspend_reason(client, ACTIVITY_NETWORK));
    }
    update_availability(client);
}

static void count_cpus(struct client *client)
{
    const struct settings *settings = &client->settings;
    const struct host_info *info = &client->machine.info;
    struct resource *cpu = &client->workload.resources[CPU];
    int present = settings->options.ncpus > 0 ? settings->options.ncpus : info->p_ncpus;
    cpu->count = (int)(present * client->limits.verdict.allowance.cpus + SLACK);
    if (cpu->count < 1)
        cpu->count = 1;
    client->sporadic_cpus_ceded =
        client->sporadic_cpus < cpu->count ? client->sporadic_cpus : cpu->count - 1;
    cpu->count -= client->sporadic_cpus_ceded;
    cpu->flops = info->p_fpops > 0 ? info->p_fpops : DEFAULT_FLOPS;
    client->workload.cpus_limited = cpu->count < present || cpu->count < info->p_ncpus;
}

static void count_gpus(struct client *client)
{
    struct workload *workload = &client->workload;
    const struct devices *devices = &client->machine.devices;
    for (int r = CPU + 1; r < workload->resource_count; r++)
        workload->resources[r].count = 0;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        int r = device->usable ? workload_resource(workload, device->type) : -1;
        if (r <= CPU || workload->resources[r].count == DEVICES_MAX)
            continue;
        struct resource *resource = &workload->resources[r];
        resource->cards[resource->count] = client_card_terms(client, device);
        if (resource->count++ == 0)
            resource->flops = device->peak_flops;
    }
}

/* Derives what the policy knows of the host from the settings, the verdict and the devices. */
static void refresh(struct client *client)
{
    struct workload *workload = &client->workload;
    const struct prefs *prefs = &client->settings.prefs;
    const struct options *options = &client->settings.options;
    count_cpus(client);
    count_gpus(client);
    update_availability(client);
    for (int r = 0; r < workload->resource_count; r++)
        workload->resources[r].suspended =
            client_suspend_reason(client, client_activity_of(client, r));

    workload->memory = memory_budget(client);
    workload->buffer_min = fmax(prefs->work_buf_min_days * DAY, 180);
    workload->buffer_max = workload->buffer_min + fmax(prefs->work_buf_additional_days * DAY, 0);
    workload->rec_half_life =
        (options->rec_half_life_days > 0 ? options->rec_half_life_days : 10) * DAY;
    workload->report_immediately = client->machine.finish || client->limits.verdict.pause_is_near ||
                                   options->report_results_immediately;
    workload->finishing = client->machine.finish;
    workload->prioritize_gpu = options->prioritize_gpu;
    workload->fetch_minimal_work = options->fetch_minimal_work;
    workload->fetch_on_update = options->fetch_on_update;
    workload->background_always =
        options->dont_suspend_nci && !client->quitting && !allotment_is_leaving(&client->allotment);
    workload->slice =
        60 *
        (prefs->cpu_scheduling_period_minutes >= 1e-4 ? prefs->cpu_scheduling_period_minutes : 60);
    if (workload->batch_end_is_final) /* taking turns would leave more jobs half done */
        workload->slice = fmax(workload->slice, workload->batch_end - client->started);
    int lookahead = choice_of(LOOKAHEAD_CHOICES, client->settings.own.lookahead);
    workload->lookahead = lookahead < 0 ? LOOKAHEAD_AUTO : (enum lookahead)lookahead;
    workload->rr_sim.outdated = client->replan = true;

    EACH_PROJECT (project, client)
        project_refresh(client, project);
    if (client_suspend_reason(client, ACTIVITY_NETWORK))
        transfers_cancel(client, true);
}

double machine_review(struct client *client)
{
    double due = suspension_review(client);
    if (client->machine_is_stale)
        refresh(client);
    client->machine_is_stale = false;
    return due;
}

void machine_changed(struct client *client)
{
    client->machine_is_stale = true;
    if (client->started <= 0) /* no step runs yet, and drivers already read the workload */
        machine_review(client);
}

void client_describe_host(struct client *client, struct host_info *info)
{
    struct host_info *old = &client->machine.info;
    if (old->host_cpid)
        text_set(&info->host_cpid, old->host_cpid);
    if (old->p_calculated > 0 && text_equal(old->p_model, info->p_model)) {
        info->p_fpops = old->p_fpops;
        info->p_iops = old->p_iops;
        info->p_membw = old->p_membw;
        info->p_calculated = old->p_calculated;
        info->on_boinc_scale = old->on_boinc_scale;
    }
    allotment_limit_host(client, info);
    host_info_free(old);
    *old = *info;
    *info = (struct host_info){ 0 };
    machine_changed(client);
}

void machine_on_devices(struct client *client, struct devices *devices)
{
    operation_end(client, NULL);
    client->finding_devices = false;
    machine_take_devices(client, devices);
}

static void note_cards(struct client *client, const struct devices *devices)
{
    struct strings *lines = &client->machine.cards_used;
    if (lines->count || devices->count)
        record_touched(client, &client->machine.record);
    strings_free(lines);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        if (device->usable)
            *ARRAY_ADD(lines->items, lines->count) =
                text_format("%d %.0f %s", device->number, device->peak_flops, device->type);
    }
}

void machine_take_devices(struct client *client, struct devices *devices)
{
    note_cards(client, devices);
    devices_free(&client->machine.devices);
    client->machine.devices = *devices;
    *devices = (struct devices){ 0 };
    machine_changed(client);
}

void machine_on_benchmark(struct client *client, const struct speed *speed)
{
    struct host_info *info = &client->machine.info;
    operation_end(client, NULL);
    client->benchmarking = false;
    info->p_fpops = speed->fpops;
    info->p_iops = speed->iops;
    info->p_membw = speed->membw;
    info->p_calculated = client_wall_now(client);
    info->on_boinc_scale = true;
    say(client, NULL, LOG_INFO,
        _("Speed of one CPU: %.2f billion floating-point or %.2f billion integer operations a "
          "second"),
        speed->fpops / 1e9, speed->iops / 1e9);
    record_changed(client, &client->machine.record);
    machine_changed(client);
}
