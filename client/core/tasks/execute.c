/* Carries out the run plan: stages, starts, pauses and stops tasks. */
#include <math.h>

#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"
#include "client/core/tuned/tuned.h"

static void signal_task(struct client *client, struct task *task, enum task_signal signal)
{
    client->ports.run.signal(client->ports.run.self, task, signal);
}

void execute_stop(struct client *client, struct task *task, enum task_signal signal)
{
    if (task->state == TASK_STOPPING && signal != SIGNAL_ABORT)
        return;
    task_enter(client, task, TASK_STOPPING);
    signal_task(client, task, signal);
}

void execute_kill(struct client *client, struct task *task)
{
    execute_stop(client, task, SIGNAL_QUIT);
    signal_task(client, task, SIGNAL_KILL);
}

void execute_stage(struct client *client, struct task *task)
{
    if (task->slot == NO_SLOT) {
        task->slot = slot_take(client, NO_SLOT);
        task->slot_unprepared = true;
        list_append(&client->slotted, &task->link);
    }
    task_enter(client, task, TASK_STAGING);
    task->unmet = 1;
    operation_begin(client, task->project);
    client->ports.run.stage(client->ports.run.self, task, task->slot_unprepared);
}

static void begin_slice(struct client *client, struct task *task)
{
    task->job.devices = task->job.assigned;
    if (task->tuning.crowding <= 1) /* else it is a mean: see tuned_set_speed */
        task->job.speed = cards_speed(&client->workload, task->job.queue, task->job.devices);
    task->slice_start = client->now;
    job_set_running(&task->job, true, client->now);
}

void execute_launch(struct client *client, struct task *task)
{
    if (client->log->flags.task)
        say(client, task->project, LOG_INFO,
            task_has_checkpoint(task) ? _("Resuming task %s from its checkpoint")
                                      : _("Starting task %s"),
            task->name);
    job_set_running(&task->job, false, client->now);
    task_fall_back(task);
    task->run_cpu_base = task->cpu_time;
    runtimes_on_launch(client, task);
    task->has_run = true;
    task->found_finished = task->stands_in = false;
    task->silence = 0;
    task->disk_faults = client->disk_faults;
    begin_slice(client, task);
    if (task->job.devices)
        TRACE(client, coproc_debug, task->project, "[coproc] %s: %s instances %#llx", task->name,
              task->version->gpu_type, (unsigned long long)task->job.devices);
    task_enter(client, task, TASK_RUNNING);
    operation_begin(client, task->project);
    client->ports.run.start(client->ports.run.self, task);
}

/* Whether `b` may start on a GPU while `a` is still exiting from it. Either the GPU's memory is
 * seen to be ample, or both apps state how much they need. A stated need is only a
 * minimum, so the two together may come to just half of the memory. */
static bool can_share_gpu(const struct client *client, const struct task *a, const struct task *b)
{
    const struct device *card = devices_instance(&client->machine.devices, a->version->gpu_type,
                                                 __builtin_ctzll(a->job.devices));
    double one = a->version->gpu_ram, other = b->version->gpu_ram;
    if (!card || card->cuda.exclusive)
        return false;
    return (a->version == b->version && a->version->tuning.may_overlap && !b->tuning.runs_alone) ||
           (a->gpu_vacant && other <= card->memory * 7 / 8) ||
           (one > 0 && other > 0 && one + other <= card->free_memory / 2);
}

/* What is found once for each plan, so that a start need not look through all the other tasks. */
struct neighbours {
    bool someone_leaves, someone_failed;
    double memory; /* at least what all slotted and planned tasks can hold together */
};

static struct neighbours neighbours_of(const struct client *client)
{
    struct neighbours neighbours = { 0 };
    LIST_EACH (task, &client->slotted, struct task, link) {
        neighbours.someone_leaves |= task->state == TASK_EXITING || task->state == TASK_STOPPING;
        neighbours.someone_failed |= task->failure == RESULT_COMPUTE_ERROR;
        neighbours.memory += fmax(task->job.memory, task->memory);
    }
    for (size_t i = 0; i < client->plan.count; i++)
        neighbours.memory += client->plan.jobs[i]->running ? 0 : client->plan.jobs[i]->memory;
    return neighbours;
}

/* Whether the task's GPUs and memory are really free. The plan no longer counts a task that is
 * exiting or stopping, but that task holds both until its process is gone. */
static bool room_is_vacated(const struct client *client, const struct task *task,
                            const struct neighbours *neighbours)
{
    const struct job *job = &task->job;
    double memory = job->memory;
    if (!neighbours->someone_leaves ||
        (!job->assigned && neighbours->memory <= client->workload.memory))
        return true;
    LIST_EACH (other, &client->slotted, struct task, link) {
        bool leaves = other->state == TASK_EXITING || other->state == TASK_STOPPING;
        if (leaves && other->job.devices & job->assigned &&
            other->job.queue->resource == job->queue->resource &&
            !(other->state == TASK_EXITING && can_share_gpu(client, other, task)))
            return false;
        memory += leaves || other->job.running ? other->job.memory
                  : other != task              ? memory_held(other)
                                               : 0;
    }
    return memory <= client->workload.memory;
}

static void run(struct client *client, struct task *task, const struct neighbours *neighbours)
{
    struct job *job = &task->job;
    if (job->slice_over)
        task->slice_start = client->now; /* it has won another turn */
    job->slice_over = false;
    if (job->running || task->state == TASK_STOPPING || !room_is_vacated(client, task, neighbours))
        return;
    if (task_drop_if_overdue(client, task) || allotment_drop_if_unwanted(client, task))
        return;
    bool is_sound = !neighbours->someone_failed && !task->version->same_failures;
    if (task->state == TASK_READY && !((is_sound || failure_backoff_lets_start(client, task)) &&
                                       runtimes_let_start(client, task)))
        return;
    if (task->state == TASK_READY) {
        execute_stage(client, task);
    } else if (task->state == TASK_PAUSED) {
        task->stands_in = false;
        task_enter(client, task, TASK_RUNNING);
        signal_task(client, task, SIGNAL_RESUME);
        TRACE(client, cpu_sched, task->project, "[preempt] %s resumes", task->name);
    }
    begin_slice(client, task);
}

/* Apps stay in memory through a suspension that comes and goes, since each restart would lose the
 * work since the last checkpoint. */
static bool is_suspended_briefly(const struct client *client)
{
    const struct cause *cause = client->limits.verdict.of[ACTIVITY_TASKS].cause;
    return cause && cause->traits & IS_BRIEF;
}

static bool may_stay_in_memory(const struct client *client, const struct task *task)
{
    if (client->quitting || allotment_is_leaving(&client->allotment) ||
        task->job.why == WAIT_MEMORY || !task_can_run(task))
        return false;
    if (rests_is_surplus(client, task) && !client->memory_shortage.holds)
        return true;
    if (task->job.queue->resource != CPU) /* it holds the card's memory, which the owner may want */
        return is_suspended_briefly(client) && !task->suspended &&
               !task->project->sched.suspended && !client->limits.verdict.gpus_barred &&
               !(task->job.devices & ~task->job.queue->devices);
    return !task_has_checkpoint(task) || task->job.why == WAIT_DISPLACED || task->stands_in ||
           is_suspended_briefly(client) ||
           (client->settings.prefs.leave_apps_in_memory && !client->memory_shortage.holds);
}

static void preempt(struct client *client, struct task *task)
{
    task->job.slice_over = false;
    if (task->state == TASK_EXITING && !client->quitting)
        return;
    if (task_is_computing(task))
        TRACE(client, cpu_sched, task->project, "[preempt] %s is %s", task->name,
              may_stay_in_memory(client, task) ? "left in memory" : "removed from memory");
    if (task->state == TASK_STAGING) {
        job_set_running(&task->job, false, client->now);
    } else if (task_has_process(task) && !may_stay_in_memory(client, task)) {
        execute_stop(client, task, SIGNAL_QUIT);
    } else if (task_is_computing(task)) {
        task_enter(client, task, TASK_PAUSED);
        signal_task(client, task, SIGNAL_PAUSE);
    }
}

/* Lets the downloads for which an instance sits idle overtake all other transfers. */
static void hurry_downloads(struct client *client)
{
    for (size_t i = 0; client->plan.idle && i < client_project_count(client); i++)
        LIST_EACH (queue, &client_project(client, i)->sched.queues, struct version_queue, link)
            if (client->plan.idle >> queue->resource & 1 && queue->jobs[JOB_DOWNLOADING].head)
                transfer_hurry(
                    task_of(LIST_FIRST(&queue->jobs[JOB_DOWNLOADING], struct job, link)));
}

static bool needs_copies(const struct task *task)
{
    return task_copies_any(task, &task->version->files) ||
           task_copies_any(task, &task->workunit.inputs);
}

/* Links take no time, but copies can take minutes: the next task's are made while others run. */
static void stage_ahead(struct client *client, const struct version_queue *queue)
{
    struct task *next = task_of(LIST_FIRST(&queue->jobs[JOB_READY], struct job, link));
    if (!next || !needs_copies(next))
        return;
    LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link)
        if (!job->running)
            return;
    execute_stage(client, next);
}

void execute_plan(struct client *client)
{
    client->replan = false;
    client->replan_at = 0;
    memory_pin(client);
    run_plan_make(&client->plan, &client->workload, client->now);
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct job *job = &task->job;
        if (!job->chosen || ((job->running || job->paused) && job->assigned != job->devices))
            preempt(client, task);
    }
    memory_make_room(client);
    struct neighbours neighbours = neighbours_of(client);
    for (size_t i = 0; i < client->plan.count; i++)
        run(client, task_of(client->plan.jobs[i]), &neighbours);
    for (size_t i = 0; i < client->plan.count; i++)
        if (!i || client->plan.jobs[i]->queue != client->plan.jobs[i - 1]->queue)
            stage_ahead(client, client->plan.jobs[i]->queue);
    hurry_downloads(client);
    trace_plan(client);
}

/* The tasks that started meanwhile have least to lose, so their slices are ended. */
void execute_take_back(struct client *client, double since)
{
    LIST_EACH (other, &client->slotted, struct task, link)
        if (other->job.running && other->slice_start >= since)
            other->job.slice_over = other->stands_in = true;
}

void execute_on_ending(struct client *client, struct task *task, bool ending)
{
    if (ending ? !task_is_computing(task) : task->state != TASK_EXITING)
        return;
    if (ending)
        task->exiting_since = client->now;
    else
        execute_take_back(client, task->exiting_since);
    if (task->state == TASK_RESTING)
        signal_task(client, task, SIGNAL_RESUME);
    task_enter(client, task, ending ? TASK_EXITING : TASK_RUNNING);
    task->gpu_vacant = false;
    job_set_running(&task->job, !ending, client->now);
    task_requeue(client, task);
}
