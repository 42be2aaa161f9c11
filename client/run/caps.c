/* Moves apps into their control groups and applies the CPU limits that the core sets. All
 * pending changes are made in one job on a worker. */
#include "client/run/cap.h"
#include "client/run/process.h"

struct cap_order {
    int slot, pid;
    double cpus;
    bool is_new, is_changed;
};

struct cap_job {
    struct work work;
    struct run *run;
    struct cap_order *orders;
    size_t count;
    struct event failure;
    struct error refusal; /* of an admission */
};

static void set_caps(struct work *work)
{
    struct cap_job *job = OWNER(work, struct cap_job, work);
    for (const struct cap_order *order = job->orders; order < job->orders + job->count; order++) {
        if (order->is_new)
            cap_groups_admit(job->run->cap_groups, order->pid, &job->refusal);
        if (order->is_changed)
            cap_groups_set(job->run->cap_groups, order->slot, order->pid, order->cpus,
                           &job->failure.error);
    }
}

static void on_caps_set(struct work *work)
{
    struct cap_job *job = OWNER(work, struct cap_job, work);
    if (job->failure.error.code)
        client_post(job->run->client, &job->failure);
    if (job->refusal.code && !job->run->told_of_refusal)
        log_say(
            job->run->client->log, LOG_ALERT, NULL,
            _("Tasks may slow other programs, since they cannot join their idle control group: %s"),
            job->refusal.message);
    job->run->told_of_refusal |= job->refusal.code != 0;
    job->run->capping = false;
    caps_review(job->run);
    free(job->orders);
    free(job);
}

void caps_review(struct run *run)
{
    if (!run->cap_groups || run->capping)
        return;
    struct cap_job job = { .run = run, .failure.kind = EVENT_CAP_FAILED };
    LIST_EACH (process, &run->processes, struct process, link) {
        struct cap_order order = { process->task->slot, process->pid, process->cap,
                                   run->groups_apart && !process->admitted,
                                   process->cap != process->cap_given };
        if (order.is_new || order.is_changed)
            *ARRAY_ADD(job.orders, job.count) = order;
        process->admitted = true;
        process->cap_given = process->cap;
    }
    if (!job.count)
        return;
    struct cap_job *started = NEW(struct cap_job);
    *started = job;
    run->capping = true;
    work_start(run->loop, &started->work, set_caps, on_caps_set);
}

void caps_order(void *self, struct task *task, double cpus)
{
    struct process *process = task->process;
    if (!process)
        return;
    process->cap = cpus;
    caps_review(self);
}
