/* A task's way from its arrival to its report. */
#pragma once

#include "client/core/step.h"

static inline struct task *task_of(const struct job *job)
{
    return OWNER(job, struct task, job);
}

/* task.c */
void task_enter(struct client *, struct task *, enum task_state);
/* Puts the task in the policy's list that its state calls for, and asks for a new run plan. */
void task_requeue(struct client *, struct task *);
/* Takes a new or restored task to the state that its record calls for. */
void task_begin(struct client *, struct task *);
void task_take_up(struct client *, struct task *); /* an unfinished one that can run */
void task_await_inputs(struct client *, struct task *);
/* Sets its times and progress back to those of its last checkpoint. */
void task_fall_back(struct task *);
void task_lose_progress(struct client *, struct task *); /* it is to start from the beginning */
/* One thing that it waited for is done. After the last, it becomes ready or reportable. */
void task_need_met(struct client *, struct task *);
void task_transfer_failed(struct client *, struct task *, const struct file *,
                          const struct error *);
/* Records why the task failed, unless it has already, and takes it towards being reported. */
void task_fail(struct client *, struct task *, enum result_state, int exit_status,
               const char *message);
void task_discard(struct client *, struct task *); /* ends it without a report */
void task_defer(struct client *, struct task *, double seconds, const char *reason);
double task_review_deferrals(struct client *);
void task_end_deferral(struct client *, struct task *);
void task_collect(struct client *, struct task *);
void task_on_collected(struct client *, struct task *, struct task_outputs *, const struct error *);

/* execute.c */
void execute_plan(struct client *);
void execute_stage(struct client *, struct task *);
void execute_stop(struct client *, struct task *, enum task_signal);
void execute_kill(struct client *, struct task *);
void execute_launch(struct client *, struct task *);
/* A task that gave up its CPUs at `since` needs them again. */
void execute_take_back(struct client *, double since);
void execute_on_ending(struct client *, struct task *, bool ending);

/* outcome.c */
void outcome_on_staged(struct client *, struct task *, const struct staged *, const struct error *);
void outcome_on_exit(struct client *, struct task *, const struct ending *, const struct error *);
void outcome_fail(struct client *, struct task *, int exit_status, const char *format, ...)
    PRINTF(4, 5);

/* orders.c */
void orders_on_checkpoint(struct client *, struct task *);

/* progress.c, watchdog.c */
void progress_take(struct client *, struct task *, const struct progress *);
void watchdog_review(struct client *, struct task *, const struct progress *);

/* host_trouble.c */
/* The task and the others of its app version wait, and are tried again. */
void host_trouble_hold(struct client *, struct task *, const struct error *);
/* One of the version's tasks has been seen to run, so the trouble is over. */
void host_trouble_end(struct client *, struct version *);
void host_trouble_refetch(struct client *, struct task *, const struct bad_file *);
/* If the host may have caused the task's failure, runs the task again and returns true. */
bool host_trouble_excuses(struct client *, struct task *, const struct ending *);
/* Runs the task again from the beginning. Returns false if that has been done too often. */
bool host_trouble_rerun(struct client *, struct task *, const char *why);
bool host_trouble_blames_disk(struct client *, struct task *, bool disk_full);

/* slots.c */
int slot_take(struct client *, int wanted); /* NO_SLOT wants the lowest free one */
void slot_release(struct client *, int slot, int64_t after_batch);
void slot_give_up(struct client *, struct task *, const struct error *); /* whose slot is stuck */
/* Gives a task that a server has sent again the slot that still holds its work, if there is one. */
void slot_reclaim(struct client *, struct task *);
double slots_review(struct client *);
void slot_on_cleared(struct client *, int slot, const struct error *);

/* memory.c */
void memory_budget_task(struct client *, struct task *); /* sets what it is expected to need */
void memory_rebudget(struct client *); /* every task, after a change of the limits */
/* The first goes before a run plan, and the second once its preemptions are made. */
void memory_pin(struct client *);
void memory_make_room(struct client *);
double memory_held(const struct task *);                 /* by its process */
void memory_learn(struct client *, const struct task *); /* from one that has succeeded */
bool memory_judge(struct client *);                      /* true if the budget has changed */
bool memory_is_tight(const struct client *);
double memory_budget(const struct client *); /* for all running tasks together, now */

/* throttle.c */
double throttle_review(struct client *);
void throttle_on_cap_failure(struct client *, const struct error *);

/* sporadic.c */
void sporadic_review(struct client *);

/* overdue.c */
bool task_drop_if_overdue(struct client *, struct task *);
void overdue_note_absence(struct client *, double seconds); /* between two runs of the client */
void overdue_note_server_time(struct client *, double time);
void overdue_review(struct client *);
void tasks_drop_overdue(struct client *); /* those that the last simulation saw */

/* file_job.c */
void file_job_begin(struct client *, struct task *); /* for a new one */
/* A downloaded file that it has sent back is only that again, and can so be replaced. */
void file_job_end(struct client *, const struct task *);
/* Whether it is to send back files that the same server may still be bringing. */
bool file_job_awaits_output(const struct task *);
bool file_job_take_outputs(struct client *, struct task *, const struct task_outputs *,
                           struct error *);

/* accounting.c */
/* Adds to its project's totals the time that the task has run since the last call. */
void accounting_add_use(struct client *, struct task *);
void accounting_add_task(struct client *, struct task *);

/* failure_backoff.c */
void failure_backoff_on_success(struct client *, struct task *);
void failure_backoff_on_failure(struct client *, struct task *);
void failure_backoff_forgive(struct client *, struct project *);
/* False if the task's app is failing, and enough of its tasks have just started to show whether it
 * is broken. */
bool failure_backoff_lets_start(struct client *, const struct task *);

/* trickle.c */
void trickle_on_message(struct client *, struct task *);
void trickle_take_reply(struct client *, struct project *, const struct reply *);

/* early_output.c */
void early_output_on_request(struct client *, struct task *, const struct early_output *);
/* Restarts the uploads that an earlier run of the task asked for. */
void early_output_resume(struct client *, struct task *);
void early_output_on_uploaded(struct client *, const struct file *, int status);
