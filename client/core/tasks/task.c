/* A task's states, and its way from arrival to report. execute.c has the part with a process. */
#include <assert.h>
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"
#include "client/core/tuned/tuned.h"

enum { LOSSES_MOST = 3 }; /* how often a task is run again because an output was lost */

#define TO(state) (1U << TASK_##state)

/* The states, and the changes that are allowed. Failure is not a state: it is recorded in the task,
 * which then goes on through the usual states to be reported. */
static const struct {
    const char *name;
    unsigned next; /* the states that may follow it */
} states[] = {
    [TASK_NEW] = { "new", TO(DOWNLOADING) | TO(READY) | TO(STAGING) | TO(UPLOADING) },
    [TASK_DOWNLOADING] = { "downloading", TO(READY) | TO(COLLECTING) | TO(UPLOADING) },
    [TASK_READY] = { "ready", TO(DOWNLOADING) | TO(STAGING) | TO(COLLECTING) | TO(UPLOADING) },
    [TASK_STAGING] = { "staging", TO(READY) | TO(RUNNING) },
    [TASK_RUNNING] = { "running",
                       TO(RESTING) | TO(EXITING) | TO(PAUSED) | TO(STOPPING) | TO(READY) },
    [TASK_RESTING] = { "resting",
                       TO(RUNNING) | TO(EXITING) | TO(PAUSED) | TO(STOPPING) | TO(READY) },
    [TASK_EXITING] = { "exiting", TO(RUNNING) | TO(STOPPING) | TO(READY) | TO(COLLECTING) },
    [TASK_PAUSED] = { "paused", TO(RUNNING) | TO(STOPPING) | TO(READY) },
    [TASK_STOPPING] = { "stopping", TO(STOPPING) | TO(READY) },
    [TASK_COLLECTING] = { "collecting", TO(COLLECTING) | TO(STAGING) | TO(UPLOADING) },
    [TASK_UPLOADING] = { "uploading", TO(DOWNLOADING) | TO(REPORTABLE) },
    [TASK_REPORTABLE] = { "reportable", 0 },
};

static enum job_state job_state_for(const struct task *task)
{
    if (task->failure || task->state >= TASK_COLLECTING || task->suspended || task->stalled ||
        task->project->sched.suspended || task->timer.place || task->state == TASK_EXITING ||
        !task_can_run(task) || version_moves_files(task->version))
        return JOB_HIDDEN;
    if (task->state <= TASK_DOWNLOADING)
        return JOB_DOWNLOADING;
    return task->slot == NO_SLOT ? JOB_READY : JOB_STARTED;
}

static void place_job(struct client *client, struct task *task)
{
    job_set_absence(&task->job, task->stalled > 0,
                    task->state == TASK_COLLECTING || task->state == TASK_EXITING);
    bool held = client->machine.finish && !task->finishes;
    job_enqueue(&client->workload, &task->job, held ? JOB_HIDDEN : job_state_for(task));
}

void task_requeue(struct client *client, struct task *task)
{
    place_job(client, task);
    client->replan = true;
}

void task_enter(struct client *client, struct task *task, enum task_state state)
{
    assert(states[task->state].next >> state & 1);
    TRACE(client, task_debug, task->project, "[task] %s: %s -> %s", task->name,
          states[task->state].name, states[state].name);
    tuned_on_state(client, task, state);
    task->project->sched.uploading -= task->state == TASK_UPLOADING;
    task->project->sched.uploading += state == TASK_UPLOADING;
    client->changes += task->state != TASK_RESTING && state != TASK_RESTING;
    task->state = state;
    task->job.lent &= task_is_computing(task);
    task->job.paused = state == TASK_PAUSED;
    if (state != TASK_STAGING && !task_is_computing(task)) {
        if (task->job.running)
            accounting_add_use(client, task);
        job_set_running(&task->job, false, client->now);
    }
    place_job(client, task);
}

static void begin_waiting(struct client *client, struct task *task, enum task_state state)
{
    task_enter(client, task, state);
    task->hurried = false;
    task->unmet = 1; /* one extra, so that the wait cannot end while its needs are being counted */
}

void task_await_inputs(struct client *client, struct task *task)
{
    begin_waiting(client, task, TASK_DOWNLOADING);
    wait_for_program(client, task);
    wait_for_files(client, task,
                   file_job_awaits_output(task) ? &task->outputs : &task->workunit.inputs, false);
    task_need_met(client, task);
}

static void await_uploads(struct client *client, struct task *task)
{
    begin_waiting(client, task, TASK_UPLOADING);
    if ((!task->failure || task->failure == RESULT_COMPUTE_ERROR) &&
        !task->project->sched.resetting)
        wait_for_files(client, task, &task->outputs, true);
    task_need_met(client, task);
}

static void become_reportable(struct client *client, struct task *task)
{
    task_enter(client, task, TASK_REPORTABLE);
    list_append(&task->project->reportable, &task->link);
    project_count_in_backlog(task);
    if (task->project->sched.resetting)
        project_remove_task(client, task);
}

void task_need_met(struct client *client, struct task *task)
{
    if (--task->unmet > 0)
        return;
    wait_drop(client, task);
    if (task->state == TASK_UPLOADING) {
        become_reportable(client, task);
    } else if (version_moves_files(task->version)) {
        task_collect(client, task);
    } else {
        task_enter(client, task, TASK_READY);
        client->replan = true;
    }
}

void task_fall_back(struct task *task)
{
    task->cpu_time = task->checkpoint.cpu_time;
    task->job.elapsed = task->job.fraction_elapsed = task->accounted = task->checkpoint.elapsed;
    task->job.fraction = task->checkpoint.fraction;
}

/* An output that an earlier run has handed over, or even uploaded, is not the next run's. */
static void discard_outputs(struct client *client, const struct task *task)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct file *file = task->outputs.items[i].file;
        if (!file->present && !file->uploaded)
            continue;
        file_forget_output(file);
        record_changed(client, &file->record);
        if (file->transfer) {
            file->transfer->outdated = true;
            transfer_unwant(client, file->transfer);
        }
    }
}

void task_lose_progress(struct client *client, struct task *task)
{
    discard_outputs(client, task);
    task->checkpoint = (struct checkpoint){ 0 };
    task->cpu_wait = 0;
    task->slot_unprepared = true;
    task->was_cut_off = false;
    task_fall_back(task);
    record_changed(client, &task->record);
}

static void note_failure(struct client *client, struct task *task, enum result_state failure,
                         int exit_status, const char *message)
{
    if (task->failure)
        return;
    task->failure = (int)failure;
    task->exit_status = exit_status;
    text_set(&task->message, message);
    record_changed(client, &task->record);
}

void task_end_deferral(struct client *client, struct task *task)
{
    if (task->deferral)
        task->project->sched.rsc[task->job.queue->resource].deferred--;
    heap_remove(&client->deferrals, &task->timer);
    text_set(&task->deferral, NULL);
}

/* Whether the result could be collected again from the slot after a crash, so that saving it can
 * wait a moment. It could not if an output has been moved or compressed. */
static bool can_collect_again(const struct task *task)
{
    for (size_t i = 0; i < task->outputs.count; i++)
        if (task_copies(task, &task->outputs, i) || task->outputs.items[i].file->gzip_when_done)
            return false;
    return !task->failure;
}

/* Ends the task's computing, in success or failure: releases its slot and begins its uploads. */
static void complete(struct client *client, struct task *task)
{
    task->completed = client->now;
    if (task->slot != NO_SLOT)
        list_remove(&client->slotted, &task->link);
    bool can_wait = can_collect_again(task) &&
                    !report_is_awaited(&client->workload, &task->project->sched, client->now);
    int64_t batch = (can_wait ? record_finished : record_changed)(client, &task->record);
    if (task->slot != NO_SLOT)
        slot_release(client, task->slot, batch);
    task->slot = NO_SLOT;
    if (!version_moves_files(task->version)) {
        accounting_add_task(client, task);
        allotment_count(client, task);
    }
    await_uploads(client, task);
}

void task_take_up(struct client *client, struct task *task)
{
    if (task->slot != NO_SLOT) {
        /* The slot may hold a finished run, or an app that outlived the last client. */
        task_fall_back(task);
        early_output_resume(client, task);
        execute_stage(client, task);
    } else {
        task_await_inputs(client, task);
    }
}

void task_begin(struct client *client, struct task *task)
{
    runtimes_judge_task(client, task);
    memory_budget_task(client, task);
    estimate_note_arrival(&task->job, task->received - client->wall_offset);
    if (task->completed > 0) {
        await_uploads(client, task);
    } else if (task->failure && task->slot == NO_SLOT) {
        complete(client, task);
    } else if (!task_can_run(task) && !task->failure) {
        task_enter(client, task, TASK_READY);
    } else {
        task_take_up(client, task);
    }
}

void task_collect(struct client *client, struct task *task)
{
    task_end_deferral(client, task);
    task_enter(client, task, TASK_COLLECTING);
    operation_begin(client, task->project);
    client->ports.run.collect(client->ports.run.self, task);
}

void task_fail(struct client *client, struct task *task, enum result_state failure, int exit_status,
               const char *message)
{
    if (task->state == TASK_REPORTABLE)
        return;
    note_failure(client, task, failure, exit_status, message);
    task_requeue(client, task);
    if (task_has_process(task)) {
        execute_stop(client, task, SIGNAL_ABORT);
    } else if (task->state == TASK_UPLOADING) {
        wait_drop(client, task);
        become_reportable(client, task);
    } else if (task->state <= TASK_READY) {
        wait_drop(client, task);
        task_end_deferral(client, task);
        (task->slot == NO_SLOT ? complete : task_collect)(client, task);
    } else if (task->state == TASK_COLLECTING && task->deferral) {
        task_collect(client, task);
    } /* else the event that ends staging or collecting takes it further */
}

void task_discard(struct client *client, struct task *task)
{
    if (task->state == TASK_REPORTABLE)
        project_remove_task(client, task);
    else
        task_fail(client, task, RESULT_ABORTED, EXIT_ABORTED_BY_USER, "project reset");
}

/* Messages that go to the server with a result are for its staff, and are not translated. */
static char *file_complaint(const char *what, const struct file *file, int code, const char *cause)
{
    return text_format("%s failure: file %s: error %d: %s", what, file->name, code, cause);
}

/* Runs a finished task again, because an output is neither on disk nor on the server. A power cut
 * under BOINC can leave that. */
static void start_over(struct client *client, struct task *task)
{
    say(client, task->project, LOG_INFO, _("Task %s will run again: %s"), task->name,
        M_("an output is lost"));
    wait_drop(client, task);
    discard_outputs(client, task);
    task_unfinish(task);
    record_changed(client, &task->record);
    client->workload.rr_sim.outdated = true;
    task_await_inputs(client, task);
}

void task_transfer_failed(struct client *client, struct task *task, const struct file *file,
                          const struct error *error)
{
    bool upload = task->state == TASK_UPLOADING;
    if (upload && error->code == ERR_NOT_FOUND && !task->failure &&
        !version_moves_files(task->version) && task->reruns++ < LOSSES_MOST) {
        start_over(client, task);
        return;
    }
    char *message = file_complaint(upload ? "upload" : "download", file, error->code, error->text);
    task_fail(client, task, upload ? RESULT_UPLOAD_FAILED : RESULT_DOWNLOADING,
              upload ? ERR_TASK_UPLOAD : ERR_TASK_DOWNLOAD, message);
    free(message);
}

void task_defer(struct client *client, struct task *task, double seconds, const char *reason)
{
    task_end_deferral(client, task);
    task->deferral = xstrdup(reason);
    task->project->sched.rsc[task->job.queue->resource].deferred++;
    heap_set(&client->deferrals, &task->timer, client->now + seconds);
    task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
}

double task_review_deferrals(struct client *client)
{
    for (struct heap_node *node; (node = heap_pop(&client->deferrals, client->now));) {
        struct task *task = OWNER(node, struct task, timer);
        task_end_deferral(client, task);
        if (task->state == TASK_COLLECTING)
            task_collect(client, task);
        else
            task_requeue(client, task);
    }
    return heap_least(&client->deferrals);
}

static void take_output(struct client *client, struct task *task, const struct file_ref *ref,
                        const struct output *output)
{
    struct file *file = ref->file;
    if (file->uploaded || file->transfer)
        return; /* the app had it sent while it ran */
    bool missing = output->size < 0;
    bool too_big = file->max_nbytes > 0 && output->size > file->max_nbytes;
    if (!missing && !too_big) {
        file->present = true;
        file->nbytes = output->size;
        file->checked = output->changed;
        text_set(&file->md5, output->md5.text);
        record_touched(client, &file->record); /* it is saved with its task */
    } else if (!task->failure && (too_big || !ref->optional)) {
        char *message = file_complaint("upload", file, missing ? ERR_NOT_FOUND : ERR_TOO_BIG,
                                       missing ? "not found" : "file size too big");
        note_failure(client, task, RESULT_COMPUTE_ERROR, 0, message);
        free(message);
    }
}

static bool lacks_output(const struct task *task, const struct task_outputs *outputs)
{
    for (size_t i = 0; i < task->outputs.count; i++)
        if (outputs->files[i].size < 0 && !task->outputs.items[i].optional &&
            !task->outputs.items[i].file->uploaded)
            return true;
    return false;
}

void task_on_collected(struct client *client, struct task *task, struct task_outputs *outputs,
                       const struct error *error)
{
    operation_end(client, task->project);
    if (version_moves_files(task->version)) {
        struct error fault = *error;
        if (!task->failure && (fault.code || !file_job_take_outputs(client, task, outputs, &fault)))
            note_failure(client, task, RESULT_UPLOAD_FAILED, ERR_TASK_UPLOAD, fault.text);
        complete(client, task);
        return;
    }
    if (error->code && error->code != ERR_FILE_NAME && !task->failure) {
        host_trouble_hold(client, task, error);
        return;
    }
    if (error->code && !task->failure) {
        say(client, task->project, LOG_INFO, _("Task %s failed: %s"), task->name, error->message);
        note_failure(client, task, RESULT_COMPUTE_ERROR, ERR_TASK_UPLOAD, error->text);
    }
    if (!task->failure && lacks_output(task, outputs) &&
        (host_trouble_blames_disk(client, task, outputs->disk_full) ||
         ((outputs->out_of_reach || task->found_finished) &&
          host_trouble_rerun(client, task, M_("an output is lost"))) ||
         tuned_excuses(client, task)))
        return;
    host_trouble_end(client, task->version);
    for (size_t i = 0; !error->code && i < task->outputs.count; i++)
        take_output(client, task, &task->outputs.items[i], &outputs->files[i]);
    text_set(&task->stderr_text, outputs->stderr_text);
    task->peak_disk = fmax(task->peak_disk, outputs->disk);
    if (!task->failure && client->log->flags.task)
        say(client, task->project, LOG_INFO, _("Computation for task %s finished"), task->name);
    complete(client, task);
}
