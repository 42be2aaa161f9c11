#include "client/core/step.h"

void trace_plan(struct client *client)
{
    TRACE(client, cpu_sched_debug, NULL, "[cpu_sched] %zu chosen, %zu started, idle resources %#x",
          client->plan.count, client->slotted.count, client->plan.idle);
    for (size_t i = 0; client->log->flags.cpu_sched_status && i < client->plan.count; i++) {
        const struct task *task = OWNER(client->plan.jobs[i], struct task, job);
        say(client, task->project, LOG_INFO, "[running] %s", task->name);
    }
}

void trace_rr_sim(struct client *client)
{
    const struct workload *workload = &client->workload;
    for (int r = 0; r < workload->resource_count; r++) {
        const struct rr_result *rr_result = &workload->rr_sim.resources[r];
        TRACE(client, rr_simulation, NULL, "[rr_sim] %s: shortfall %.2f, idle %.2f, saturated %.2f",
              workload->resources[r].name, rr_result->shortfall, rr_result->idle,
              rr_result->saturated);
    }
    for (size_t i = 0; i < client_project_count(client); i++) {
        const struct project *project = client_project(client, i);
        TRACE(client, priority_debug, project, "[priority] REC %.3f, share %.0f, priority %.3f",
              project->sched.rec, project->sched.share, project->sched.fetch_priority);
    }
}
