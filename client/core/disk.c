/* The disk: how much projects may use, and the pause while it is full or failing. */
#include <math.h>

#include "client/core/transfers/transfers.h"

#define MEASUREMENT_LIFE 600.0 /* how long a measurement is used for */
#define RESERVE_PART 0.25      /* of the room for tasks, that work buffers leave free */

void disk_measure(struct client *client, struct project *project)
{
    if (client->quitting || project->measuring ||
        client->now < project->disk_measured + MEASUREMENT_LIFE)
        return;
    project->disk_measured = client->now;
    project->measuring = true;
    project->disk_missed = 0;
    operation_begin(client, project);
    client->ports.host.measure_disk(client->ports.host.self, project);
}

void disk_on_measured(struct client *client, struct project *project, const struct disk *disk)
{
    operation_end(client, project);
    project->measuring = false;
    project->disk_bytes = disk->project + project->disk_missed;
    client->machine.slots_bytes = disk->slots;
    client->machine.info.d_total = disk->total;
    client->machine.info.d_free = disk->free;
    TRACE(client, disk_usage_debug, project, "[disk_usage] %.0f bytes; all projects may use %.0f",
          disk->project, client_disk_allowed(client));
}

void disk_note(struct client *client, struct project *project, double bytes)
{
    project->disk_bytes = fmax(project->disk_bytes + bytes, 0);
    project->disk_missed += fmax(bytes, 0);
    client->machine.info.d_free = fmax(client->machine.info.d_free - bytes, 0);
}

static double incoming_bytes(const struct client *client)
{
    double bytes = 0;
    EACH_PROJECT (project, client)
        bytes += project->disk_incoming;
    return bytes;
}

double client_disk_used(const struct client *client)
{
    double used = client->machine.slots_bytes + incoming_bytes(client);
    EACH_PROJECT (project, client)
        used += project->disk_bytes;
    return used;
}

double client_disk_allowed(const struct client *client)
{
    const struct host_info *info = &client->machine.info;
    return limits_disk(&client->settings.prefs, client_disk_used(client), info->d_total,
                       info->d_free - incoming_bytes(client));
}

/* Requests that are under way together must not each be promised all of the room. */
double client_disk_offered(const struct client *client)
{
    double asking = 0;
    EACH_PROJECT (project, client)
        asking += project->sched.asking != 0;
    return (client_disk_allowed(client) - client_disk_used(client)) / fmax(asking, 1);
}

/* What is free, and what tasks' inputs take. Apps and sticky files may take most of the allowance,
 * and a reserve that counted them would leave no buffer at all. */
static double room_for_tasks(const struct client *client, double allowed, double used)
{
    double inputs = 0;
    EACH_PROJECT (project, client)
        inputs += (double)project->sched.jobs * project->sched.job_bytes;
    return fmax(allowed - fmax(used - inputs, 0), 0);
}

/* Stops work fetch for each project whose next task, judged by its last, would not fit. A project
 * that has no task is asked while there is any room, since its next task may be smaller. */
double disk_review(struct client *client)
{
    double allowed = client_disk_allowed(client), used = client_disk_used(client), due = INFINITY;
    bool any_full = false, is_known = client->machine.info.d_total > 0;
    client->workload.disk_free = is_known ? allowed - used : INFINITY;
    client->workload.disk_reserve =
        is_known ? RESERVE_PART * room_for_tasks(client, allowed, used) : 0;
    EACH_PROJECT (project, client) {
        project->sched.disk_full =
            is_known && used + (project->tasks.head ? project->sched.job_bytes : 0) >= allowed;
        any_full |= project->sched.disk_full;
    }
    if (!any_full || client->quitting)
        return due;
    if (client->told_of_disk_limit <= 0 || client->now > client->told_of_disk_limit + DAY) {
        client->told_of_disk_limit = client->now;
        say(client, NULL, LOG_ALERT,
            _("No more tasks fit on the disk: projects take %.0f MB, and the preferences allow "
              "%.0f MB"),
            used / 1e6, allowed / 1e6);
    }
    EACH_PROJECT (project, client) {
        disk_measure(client, project);
        due = project->measuring ? due : fmin(due, project->disk_measured + MEASUREMENT_LIFE);
    }
    return due;
}

void disk_on_fault(struct client *client, const struct error *error)
{
    if (client->disk_failing)
        return;
    /* A disk that fills up again within the hour gets no second notice. */
    bool recurring = client->disk_recovered > 0 && client->now < client->disk_recovered + HOUR;
    say(client, NULL, recurring ? LOG_INFO : LOG_ALERT,
        _("Work is paused until the disk can be written again: %s"), error->message);
    client->disk_failing = true;
    client->disk_faults++;
    machine_changed(client);
    client->ports.host.await_disk(client->ports.host.self);
}

void disk_on_ready(struct client *client)
{
    if (client->store_failing) { /* the disk takes other files, but not yet the state */
        client->ports.host.await_disk(client->ports.host.self);
        return;
    }
    say(client, NULL, LOG_INFO, _("The disk can be written again, and work resumes"));
    client->disk_failing = false;
    client->disk_recovered = client->now;
    machine_changed(client);
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        command_retry_transfer(client, transfer);
    EACH_PROJECT (project, client) {
        project->disk_measured = 0;
        disk_measure(client, project);
    }
}
