/* One step of the client: it handles the events that the ports have posted, and then has each part
 * of the core review its state, in a fixed order. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"
#include "client/core/tuned/tuned.h"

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

void event_free(struct event *event)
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
    } else if (event->kind == EVENT_TOPOLOGY) {
        topology_free(&event->topology);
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
    case EVENT_CARD_USE:
        tuned_on_card_use(client, &event->card_use);
        break;
    case EVENT_TOPOLOGY:
        placing_on_topology(client, &event->topology);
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
    tuned_review(client);
    finish_review(client);
    sporadic_review(client);
    due = fmin(due, throttle_review(client));
    due = fmin(due, slots_review(client));
    due = fmin(due, runtimes_review(client));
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
