/* The client's clock: the passing of time, the host's sleep, and steps of the wall clock. */
#include "client/core/projects/projects.h"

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

/* Waits run on the monotonic clock and keep their length, but they are stored as wall times, so
 * their records must be saved again. A deadline is fixed in wall time, so it is the deadlines that
 * move on the monotonic clock. */
void client_note_clock_step(struct client *client, double seconds)
{
    client->wall_offset += seconds;
    client->log->now = client_wall_now(client);
    client->machine.clock_doubt += seconds;
    client->workload.rr_sim.outdated = true;
    machine_account(client, 0, true);
    record_changed(client, &client->machine.record);
    account_manager_note_clock_step(client, seconds);
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        if (transfer->file->first_failure > 0)
            record_touched(client, &transfer->file->record);
    EACH_PROJECT (project, client) {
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

void client_set_timezone(struct client *client, int seconds_east)
{
    client->machine.info.timezone = seconds_east;
}
