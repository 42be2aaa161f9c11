/* Adds what tasks use to their projects' totals, and learns from those that have ended. */
#include "client/core/tasks/tasks.h"
#include "client/core/tuned/tuned.h"

static void count_success(struct client *client, struct task *task)
{
    struct project *project = task->project;
    project->jobs_succeeded++;
    if (client->ports.journal.self)
        client->ports.journal.task_succeeded(client->ports.journal.self, task,
                                             client_wall_now(client));
    failure_backoff_on_success(client, task);
    estimate_correct(&task->job, !project->account.dont_use_dcf);
    TRACE(client, dcf_debug, project, "[dcf] %f", project->sched.correction);
    memory_learn(client, task);
    record_touched(client, &task->version->record);
}

static void add_usage(struct device_usage *usage, double seconds, double flops)
{
    const double credit_per_flop = 200 / (DAY * 1e9);
    usage->seconds += seconds;
    usage->credit += seconds * flops * credit_per_flop;
}

void accounting_add_use(struct client *client, struct task *task)
{
    const struct version_queue *queue = task->job.queue;
    struct project *project = task->project;
    double seconds = job_elapsed(&task->job, client->now) - task->accounted;
    if (seconds <= 0 || queue->background)
        return;
    task->accounted += seconds;
    add_usage(&project->cpu_usage, seconds * queue->cpus,
              weight_of_instance(&client->workload, CPU));
    add_usage(&project->gpu_usage, seconds * queue->gpus,
              weight_of_instance(&client->workload, queue->resource));
    record_touched(client, &project->record);
}

/* Only now is its stderr known, which often has the cause. */
static void tell_of_failure(struct client *client, const struct task *task)
{
    client->log->notices.alert_task = task->name;
    say(client, task->project, LOG_ALERT, _("Task %s failed: %s"), task->name,
        failure_cause(task->exit_status, task->message, task->stderr_text).text);
    client->log->notices.alert_task = NULL;
}

void accounting_add_task(struct client *client, struct task *task)
{
    client->replan |= client->replan_at > 0; /* starts may be held back until this task's end */
    task->project->elapsed_total += task->job.elapsed;
    tuned_on_end(client, task);
    accounting_add_use(client, task);
    if (task->failure == RESULT_COMPUTE_ERROR)
        tell_of_failure(client, task);
    if (!task->failure)
        count_success(client, task);
    else if (task->exit_status != EXIT_ABORTED_BY_USER &&
             task->exit_status != EXIT_ABORTED_BY_PROJECT)
        failure_backoff_on_failure(client, task);
    if (client->now > task->version->last_used + DAY) {
        task->version->last_used = client->now;
        record_touched(client, &task->version->record);
    }
    record_touched(client, &task->project->record);
}
