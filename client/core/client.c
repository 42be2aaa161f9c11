/* The client's life: creating it, restoring its records, starting it and freeing it. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"

#define BENCHMARK_LIFE (30 * DAY)

struct client *client_new(struct log *log, uint64_t seed, double now)
{
    struct client *client = NEW(struct client);
    client->log = log;
    client->rng.state = seed;
    client->now = log->now = now;
    client->settings = settings_default();
    client->batch = 1;
    client->save_by = INFINITY;
    client->machine.time = (struct time_stats){ .on_frac = 1,
                                                .connected_frac = -1,
                                                .cpu_and_network_available_frac = 1,
                                                .active_frac = 1,
                                                .gpu_active_frac = 1,
                                                .client_start_time = now,
                                                .now = now };
    for (size_t i = 0; i < ACTIVITIES; i++) {
        client->machine.modes[i].permanent = MODE_AUTO;
        client->machine.absences[i].mean = -1;
    }
    client->machine.link.mean = -1;
    client->workload.disk_free = INFINITY;
    workload_resource(&client->workload, "CPU");
    machine_changed(client);
    return client;
}

void client_free(struct client *client)
{
    for (size_t i = 0; i < client->event_count; i++)
        event_free(&client->events[i]);
    EACH_PROJECT (project, client)
        project_free(project);
    workload_free(&client->workload);
    run_plan_free(&client->plan);
    device_time_free(&client->device_time);
    heap_free(&client->deferrals);
    heap_free(&client->retries);
    settings_free(&client->settings);
    fields_free(machine_fields, &client->machine);
    fields_free(proxy_fields, &client->machine.proxy);
    host_info_free(&client->machine.info);
    devices_free(&client->machine.devices);
    topology_free(&client->topology);
    manager_login_free(&client->manager.login);
    manager_login_free(&client->manager.attempt);
    manager_login_free(&client->manager.asked);
    free(client->traffic.days);
    free(client->events);
    for (size_t i = 0; i < client->slot_count; i++)
        free(client->slots[i].label);
    free(client->slots);
    free(client);
}

void client_restore(struct client *client, struct record *record)
{
    switch (record->kind) {
    case RECORD_PROJECT:
        project_add(client, (struct project *)record);
        break;
    case RECORD_APP:
        project_add_app(client, (struct app *)record);
        break;
    case RECORD_FILE:
        project_add_file(client, (struct file *)record);
        break;
    case RECORD_VERSION:
        project_add_version(client, (struct version *)record);
        break;
    case RECORD_TASK:
        project_add_task(client, (struct task *)record);
        break;
    default:
        record_adopt(client, record);
    }
}

void client_configure(struct client *client, struct settings *settings)
{
    double assured = client_memory_assured(client);
    settings_free(&client->settings);
    client->settings = *settings;
    client->log->flags = settings->log_flags;
    log_keep(client->log, settings->options.max_event_log_lines);
    *settings = (struct settings){ 0 };
    client->limits.prices.has_plan = false;
    if (assured != client_memory_assured(client))
        memory_rebudget(client);
    machine_changed(client);
}

void client_start(struct client *client)
{
    client->machine.time.previous_uptime = client->machine.time.uptime;
    struct machine *machine = &client->machine;
    record_adopt(client, &machine->record);
    record_changed(client, &machine->record);
    double now = client->now, last_run = machine->time.now;
    if (last_run > now) { /* the wall clock was set back, and stored waits count from the old one */
        client->now = client->save_by = last_run;
        client_note_clock_step(client, now - last_run);
        allotment_follow_clock(client);
    }
    client->started = client->now;
    overdue_note_absence(client, now - last_run);
    machine_account(client, now - last_run, false);
    allotment_begin(client);
    machine_changed(client);
    machine_review(client);

    client->finding_devices = true;
    operation_begin(client, NULL);
    client->ports.host.find_devices(client->ports.host.self);
    if (!client->settings.options.skip_cpu_benchmarks &&
        (!machine->info.on_boinc_scale || fabs(now - machine->info.p_calculated) > BENCHMARK_LIFE))
        command_benchmark(client);

    EACH_PROJECT (project, client) {
        INDEX_EACH (task, &project->tasks, struct task)
            task_begin(client, task);
        project_tidy_versions(client, project);
        sticky_files_sweep(client, project);
        if (project->sched.resetting)
            project_wind_down(client, project);
        else
            disk_measure(client, project);
    }
}

bool client_has_quit(const struct client *client)
{
    return client->quitting && !client->busy && isinf(client->save_by);
}

struct project *client_find_project(const struct client *client, const char *canonical_url)
{
    EACH_PROJECT (project, client)
        if (project_has_url(project, canonical_url))
            return project;
    return NULL;
}

double client_share_fraction(const struct client *client, const struct project *project)
{
    const struct workload *workload = &client->workload;
    double shares = 0;
    for (size_t i = 0; i < workload->project_count; i++)
        shares += share_of(workload, workload->projects[i]);
    return share_of(workload, &project->sched) / shares;
}
