/* The client's life, its event queue, and the order of work within a step. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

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
    client->machine.time = (struct time_stats){ 1, -1, 1, 1, 1, now, now };
    for (size_t i = 0; i < ACTIVITIES; i++) {
        client->machine.modes[i].permanent = MODE_AUTO;
        client->machine.absences[i].mean = -1;
    }
    workload_resource(&client->workload, "CPU");
    machine_changed(client);
    return client;
}

static void event_free(struct event *event)
{
    if (event->kind == EVENT_MASTER_READ) {
        strings_free(&event->schedulers);
    } else if (event->kind == EVENT_REPLY) {
        reply_free(event->reply);
    } else if (event->kind == EVENT_MANAGER_REPLY) {
        manager_reply_free(event->manager_reply);
    } else if (event->kind == EVENT_DEVICES || event->kind == EVENT_MORE_DEVICES) {
        devices_free(&event->devices);
    } else if (event->kind == EVENT_COLLECTED) {
        free(event->outputs.files);
        free(event->outputs.stderr_text);
    } else if (event->kind == EVENT_STAGED) {
        free(event->staged.checked);
    }
}

void client_free(struct client *client)
{
    for (size_t i = 0; i < client->event_count; i++)
        event_free(&client->events[i]);
    for (size_t i = 0; i < client_project_count(client); i++)
        project_free(client_project(client, i));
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

void say(struct client *client, const struct project *project, enum log_priority priority,
         const char *format, ...)
{
    va_list args;
    va_start(args, format);
    log_vsay(client->log, priority, project ? project_title(project) : NULL, format, args);
    va_end(args);
}

void operation_begin(struct client *client, struct project *project)
{
    client->busy++;
    if (project)
        project->busy++;
}

void operation_end(struct client *client, struct project *project)
{
    client->busy--;
    if (project)
        project->busy--;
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
        fabs(now - machine->info.p_calculated) > BENCHMARK_LIFE)
        command_benchmark(client);

    for (size_t i = 0; i < client_project_count(client); i++) {
        struct project *project = client_project(client, i);
        INDEX_EACH (task, &project->tasks, struct task)
            task_begin(client, task);
        project_tidy_versions(client, project);
        sticky_files_begin(client, project);
        if (project->sched.resetting)
            project_wind_down(client, project);
        else
            disk_measure(client, project);
    }
}

void client_advance(struct client *client, double now)
{
    if (now <= client->now)
        return;
    double seconds = now - client->now;
    device_time_advance(client, seconds);
    client->now = now;
    client->log->now = client_wall_now(client);
    client->awake += seconds;
    rec_advance(&client->workload, seconds);
    machine_account(client, seconds, true);
}

/* Waits keep their length, so the wall times at which they end are stored again. A deadline is a
 * wall time, so it alone moves on the monotonic clock. */
void client_note_clock_step(struct client *client, double seconds)
{
    client->wall_offset += seconds;
    client->log->now = client_wall_now(client);
    client->machine.clock_doubt += seconds;
    client->workload.rr_sim.outdated = true;
    machine_account(client, 0, true);
    record_changed(client, &client->machine.record);
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        if (transfer->file->first_failure > 0)
            record_touched(client, &transfer->file->record);
    for (size_t i = 0; i < client_project_count(client); i++) {
        struct project *project = client_project(client, i);
        LIST_EACH (version, &project->versions, struct version, link)
            record_touched(client, &version->record);
        INDEX_EACH (task, &project->tasks, struct task)
            task->job.deadline -= seconds;
        project_recount_backlog(project);
        record_changed(client, &project->record);
    }
}

void client_note_sleep(struct client *client, double seconds)
{
    device_time_note_sleep(client, seconds);
    client->now += seconds;
    client->log->now = client_wall_now(client);
    client->workload.rr_sim.outdated = true;
    machine_account(client, seconds, false);
    LIST_EACH (task, &client->slotted, struct task, link) {
        task->job.since += seconds;
        task->slice_start += seconds;
    }
}

void client_post(struct client *client, const struct event *event)
{
    if (client->event_count == client->event_capacity) {
        client->event_capacity = 2 * client->event_capacity + 8;
        client->events = xrealloc(client->events, client->event_capacity * sizeof *event);
    }
    client->events[client->event_count++] = *event;
}

static void dispatch(struct client *client, struct event *event)
{
    const struct error *error = &event->error;
    switch (event->kind) {
    case EVENT_MASTER_READ:
        contact_on_master(client, event->project, &event->schedulers, error);
        break;
    case EVENT_REPLY:
        contact_on_reply(client, event->project, event->reply, error);
        break;
    case EVENT_MANAGER_REPLY:
        account_manager_on_reply(client, event->manager_reply, error);
        break;
    case EVENT_TRANSFERRED:
        transfer_on_end(client, event);
        break;
    case EVENT_STAGED:
        outcome_on_staged(client, event->task, &event->staged, error);
        break;
    case EVENT_STARTED:
        event->task->pid = event->pid;
        break;
    case EVENT_PROGRESS:
        progress_take(client, event->task, &event->progress);
        break;
    case EVENT_ENDING:
        execute_on_ending(client, event->task, event->is_ending);
        break;
    case EVENT_TRICKLE:
        trickle_on_message(client, event->task);
        break;
    case EVENT_EARLY_OUTPUT:
        early_output_on_request(client, event->task, &event->early);
        break;
    case EVENT_EXITED:
        outcome_on_exit(client, event->task, &event->ending, error);
        break;
    case EVENT_CAP_FAILED:
        throttle_on_cap_failure(client, error);
        break;
    case EVENT_COLLECTED:
        task_on_collected(client, event->task, &event->outputs, error);
        break;
    case EVENT_SLOT_CLEARED:
        slot_on_cleared(client, event->slot, error);
        break;
    case EVENT_COMMITTED:
        persist_on_commit(client);
        break;
    case EVENT_DEVICES:
        machine_on_devices(client, &event->devices);
        break;
    case EVENT_MORE_DEVICES:
        gpu_rescan_on_devices(client, &event->devices);
        break;
    case EVENT_READINGS:
        suspension_on_readings(client, &event->readings);
        break;
    case EVENT_BENCHMARKED:
        machine_on_benchmark(client, &event->speed);
        break;
    case EVENT_DISK_FAULT:
        client->store_failing = client->committing;
        disk_on_fault(client, error);
        break;
    case EVENT_DISK_READY:
        disk_on_ready(client);
        break;
    case EVENT_DISK:
        disk_on_measured(client, event->project, &event->disk);
        break;
    }
}

double client_step(struct client *client)
{
    for (size_t i = 0; i < client->event_count; i++) {
        struct event event = client->events[i]; /* handling it may post more, and move the queue */
        if (client->tap.see)
            client->tap.see(client->tap.self, &event);
        dispatch(client, &event);
        event_free(&event);
    }
    client->event_count = 0;

    allotment_review_end(client);
    double due = fmin(machine_review(client), task_review_deferrals(client));
    for (size_t i = client_project_count(client); i-- > 0;)
        project_review(client, client_project(client, i));
    allotment_review(client, rr_sim_expiry(&client->workload) <= client->now);
    if (rr_sim_expiry(&client->workload) <= client->now) {
        rr_sim_run(&client->workload, client->now);
        trace_rr_sim(client);
        tasks_drop_overdue(client);
        client->replan = true;
    }
    overdue_review(client);
    if (client->replan || client->workload.rr_sim.outdated ||
        (client->replan_at > 0 && client->replan_at <= client->now))
        execute_plan(client);
    due = fmin(due, client->replan_at > 0 ? client->replan_at : INFINITY);
    finish_review(client);
    sporadic_review(client);
    due = fmin(due, throttle_review(client));
    due = fmin(due, slots_review(client));
    due = fmin(due, disk_review(client));
    due = fmin(due, transfers_review(client));
    due = fmin(due, contact_review(client));
    due = fmin(due, allotment_review_idleness(client));
    due = fmin(due, account_manager_review(client));
    due = fmin(due, persist_review(client));
    due = fmin(due, rr_sim_expiry(&client->workload));
    return client->event_count || client->replan || client->machine_is_stale
               ? client->now
               : fmax(due, client->now);
}

bool client_has_quit(const struct client *client)
{
    return client->quitting && !client->busy && isinf(client->save_by);
}

struct project *client_find_project(const struct client *client, const char *canonical_url)
{
    for (size_t i = 0; i < client_project_count(client); i++)
        if (url_same_project(client_project(client, i)->url, canonical_url) ||
            (client_project(client, i)->moved_to &&
             url_same_project(client_project(client, i)->moved_to, canonical_url)))
            return client_project(client, i);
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
