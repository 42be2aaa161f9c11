/* Adds a task whose computing is over to its project's totals, and learns from it. */
#include "client/core/tasks/tasks.h"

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

static void count_usage(const struct client *client, const struct task *task)
{
    const double credit_per_flop = 200 / (DAY * 1e9);
    const struct version_queue *queue = task->job.queue;
    bool on_gpu = queue->resource != CPU;
    struct device_usage *usage = on_gpu ? &task->project->gpu_usage : &task->project->cpu_usage;
    double seconds = task->job.elapsed * (on_gpu ? queue->gpus : queue->cpus);
    usage->seconds += seconds;
    usage->credit += seconds * client->workload.resources[queue->resource].flops * credit_per_flop;
}

void accounting_add_task(struct client *client, struct task *task)
{
    client->replan |= client->replan_at > 0; /* starts may be held back until this task's end */
    task->project->elapsed_total += task->job.elapsed;
    count_usage(client, task);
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
