/* The core's lines in the event log, and those that the debugging flags of cc_config.xml ask
 * for. */
#include "client/core/step.h"

void say(struct client *client, const struct project *project, enum log_priority priority,
         const char *format, ...)
{
    va_list args;
    va_start(args, format);
    log_vsay(client->log, priority, project ? project_title(project) : NULL, format, args);
    va_end(args);
}

void trace_plan(struct client *client)
{
    TRACE(client, cpu_sched_debug, NULL, "[cpu_sched] %zu chosen, %zu started, idle resources %#x",
          client->plan.count, client->slotted.count, client->plan.idle);
    for (size_t i = 0; client->log->flags.cpu_sched_status && i < client->plan.count; i++) {
        const struct task *task = OWNER(client->plan.jobs[i], struct task, job);
        say(client, task->project, LOG_INFO, "[running] %s", task->name);
    }
}

static void trace_shortfalls(struct client *client, const char *tag)
{
    const struct workload *workload = &client->workload;
    for (int r = 0; r < workload->resource_count; r++) {
        const struct rr_result *result = &workload->rr_sim.resources[r];
        say(client, NULL, LOG_INFO, "[%s] %s: shortfall %.2f, idle %.2f, saturated %.2f", tag,
            workload->resources[r].name, result->shortfall, result->idle, result->saturated);
    }
}

void trace_rr_sim(struct client *client)
{
    if (client->log->flags.rr_simulation)
        trace_shortfalls(client, "rr_sim");
    EACH_PROJECT (project, client)
        TRACE(client, priority_debug, project, "[priority] REC %.3f, share %.0f, priority %.3f",
              project->sched.rec, project->sched.share, project->sched.fetch_priority);
}

void trace_work_fetch(struct client *client)
{
    const struct workload *workload = &client->workload;
    trace_shortfalls(client, "work_fetch");
    EACH_PROJECT (project, client) {
        const struct project_sched *sched = &project->sched;
        say(client, project, LOG_INFO, "[work_fetch] REC %.3f, priority %.3f: %s", sched->rec,
            sched->fetch_priority, fetch_reason_text(sched->why));
        for (int r = 0; r < workload->resource_count; r++)
            say(client, project, LOG_INFO, "[work_fetch] %s: %s", workload->resources[r].name,
                fetch_reason_text(sched->rsc[r].why));
    }
}
