/* How the core's files call each other. Nothing outside client/core includes this. */
#pragma once

#include "client/core/client.h"

/* client.c */
void say(struct client *, const struct project *, enum log_priority, const char *format, ...)
    PRINTF(4, 5);
/* Puts a notice in the place of the source's last one. NULL only withdraws that. */
void say_standing(struct client *, const char *source, const char *text);
/* Bracket each port operation that will be answered. The project may be NULL. */
void operation_begin(struct client *, struct project *);
void operation_end(struct client *, struct project *);

/* machine.c */
/* Derives what the policy knows of the host from the settings, the modes and the devices. */
void machine_refresh(struct client *);
void machine_account(struct client *, double seconds, bool on);
double machine_review_modes(struct client *);
void machine_on_devices(struct client *, struct devices *);
void machine_take_devices(struct client *, struct devices *);
void machine_on_benchmark(struct client *, const struct speed *);

/* allotment.c */
void allotment_limit_host(const struct client *, struct host_info *);
void allotment_begin(struct client *);
void allotment_shift(struct client *, double seconds);
void allotment_count(struct client *, const struct task *); /* one whose computing is over */
bool allotment_drop_if_unwanted(struct client *, struct task *);
/* The first goes before the plan, and the second after the survey of work fetch. */
void allotment_review(struct client *, bool queue_has_changed);
double allotment_review_idleness(struct client *);

/* finish.c */
void finish_on_checkpoint(struct client *, struct task *);
void finish_review(struct client *);

/* latecomers.c */
void latecomers_on_devices(struct client *, struct devices *);

/* guest.c */
void guest_on_readings(struct client *, const struct readings *);
/* Applies the settings to the last readings. True if the machine must be refreshed. */
bool guest_decide(struct client *);

/* heat.c */
bool heat_is_limited(const struct client *);
void heat_judge(struct client *, bool sensed);                /* after each of the readings */
double heat_part(const struct client *, const struct task *); /* of the time, that it may run */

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

/* disk.c */
void disk_measure(struct client *, struct project *); /* unless the figure is recent */
void disk_on_measured(struct client *, struct project *, const struct disk *);
/* A download has arrived or, with a negative size, is deleted. */
void disk_note(struct client *, struct project *, double bytes);
double disk_review(struct client *); /* holds back work that would not fit */
void disk_on_fault(struct client *, const struct error *);
void disk_on_ready(struct client *);

/* persist.c */
void record_adopt(struct client *, struct record *);
/* Saves it with this step, and returns the batch to wait for before acting on the change. */
int64_t record_changed(struct client *, struct record *);
/* The same for a result, but up to a second later while other tasks have slots. */
int64_t record_finished(struct client *, struct record *);
/* Saves it with whatever is saved next, or within minutes. */
void record_touched(struct client *, struct record *);
void record_forget(struct client *, struct record *);
void persist_account(struct client *, struct project *);
double persist_review(struct client *);
void persist_on_commit(struct client *);

static inline bool batch_is_durable(const struct client *client, int64_t batch)
{
    return batch <= client->durable_batch;
}

/* project.c */
void project_add(struct client *, struct project *);
void project_sort(struct client *, struct project *); /* after its name has changed */
void project_refresh(struct client *, struct project *);
void project_add_app(struct client *, struct app *);
void project_add_file(struct client *, struct file *);
void project_add_version(struct client *, struct version *);
void project_add_task(struct client *, struct task *);
void project_remove_task(struct client *, struct task *);
void project_count_in_backlog(const struct task *);
void project_recount_backlog(struct project *);
/* Drops a file that nothing needs any more. */
void project_tidy_file(struct client *, struct file *);
void project_replace_files(struct client *, struct version *, struct file_refs *); /* swaps them */
void project_tidy_versions(struct client *, struct project *);
void version_refresh(struct client *, struct version *);
/* Begins a reset or a detach; project_review ends it, and may free the project. */
void project_wind_down(struct client *, struct project *);
void project_review(struct client *, struct project *);

/* task.c */
void task_enter(struct client *, struct task *, enum task_state);
void task_requeue(struct client *, struct task *);
/* Takes a new or restored task to the state that its record calls for. */
void task_begin(struct client *, struct task *);
void task_await_inputs(struct client *, struct task *);
/* Sets its times and progress back to those of its last checkpoint. */
void task_fall_back(struct task *);
void task_lose_progress(struct client *, struct task *); /* it is to start from the beginning */
void task_need_met(struct client *, struct task *);
void task_transfer_failed(struct client *, struct task *, const struct file *,
                          const struct error *);
/* Records why the task failed, unless it has already, and takes it towards being reported. */
void task_fail(struct client *, struct task *, enum result_state, int exit_status,
               const char *message);
void task_note_failure(struct client *, struct task *, enum result_state, int exit_status,
                       const char *message);
void task_discard(struct client *, struct task *); /* ends it without a report */
void task_defer(struct client *, struct task *, double seconds, const char *reason);
double task_review_deferrals(struct client *);
void task_end_deferral(struct client *, struct task *);
void task_collect(struct client *, struct task *);
void task_on_collected(struct client *, struct task *, struct harvest *, const struct error *);

/* overrides.c */
void overrides_apply_to_project(const struct client *, struct project *);
/* `lane` is what the version's lane is to become. */
void overrides_apply_to_version(const struct client *, struct version *, struct lane *lane);

/* overdue.c */
bool task_drop_if_overdue(struct client *, struct task *);
void overdue_note_absence(struct client *, double seconds); /* between two runs of the client */
void overdue_note_server_time(struct client *, double time);
void overdue_review(struct client *);
void tasks_drop_overdue(struct client *); /* those that the last forecast saw */

/* execute.c */
void execute_plan(struct client *);
void execute_stage(struct client *, struct task *);
void execute_stop(struct client *, struct task *, enum task_signal);
void execute_kill(struct client *, struct task *);
void execute_launch(struct client *, struct task *);
/* A task that had given up its place needs it again. */
void execute_take_back(struct client *, double since);
void execute_on_ending(struct client *, struct task *, bool ending);

/* outcome.c */
void outcome_on_staged(struct client *, struct task *, const struct staged *, const struct error *);

void outcome_on_exit(struct client *, struct task *, const struct ending *, const struct error *);
void outcome_fail(struct client *, struct task *, int exit_status, const char *format, ...)
    PRINTF(4, 5);

/* progress.c, watchdog.c */
void progress_take(struct client *, struct task *, const struct progress *);
void watchdog_review(struct client *, struct task *, const struct progress *);

/* host_trouble.c */
/* The task and the others of its app version wait, and are tried again. */
void host_trouble_hold(struct client *, struct task *, const struct error *);
void host_trouble_end(struct client *,
                      struct version *); /* one of its tasks has been seen to run */
void host_trouble_refetch(struct client *, struct task *, const struct bad_file *);
/* If the host may be why the task has failed, has it run again and returns true. */
bool host_trouble_excuses(struct client *, struct task *, const struct ending *);
/* Has it run again from the beginning, unless it has too often. */
bool host_trouble_rerun(struct client *, struct task *, const char *why);
bool host_trouble_blames_disk(struct client *, struct task *, bool disk_full);

/* streak.c */
/* Counts a task's success or failure for its project and its app, and pauses those that keep
 * failing. */
void streak_count(struct client *, struct task *);
void streak_forgive(struct client *, struct project *);
/* False while the task's app is failing, and the tasks that were just started would prove it. */
bool streak_lets_start(struct client *, const struct task *);

/* slots.c */
int slot_take(struct client *, int wanted); /* NO_SLOT wants the lowest free one */
void slot_release(struct client *, int slot, int64_t after_batch);
void slot_give_up(struct client *, struct task *, const struct error *); /* one that is stuck */
void slot_reclaim(struct client *, struct task *); /* one that was kept for a task that is resent */
double slots_review(struct client *);
void slot_on_cleared(struct client *, int slot, const struct error *);

/* wait.c */
/* Each adds one to the task's unmet needs, if a file has to be moved. */
void wait_for_program(struct client *, struct task *);
void wait_for_files(struct client *, struct task *, const struct file_refs *, bool upload);
void wait_drop(struct client *, struct task *);
void wait_on_stall(struct client *, struct transfer *);
/* Takes the need from its transfer, and tells its tasks. `error` is NULL for success. */
void wait_on_end(struct client *, struct need *, const struct error *);

/* transfer.c */
/* The file's transfer, which is queued if it has none. */
struct transfer *transfer_of(struct client *, struct file *, bool upload);
bool transfer_is_stalled(const struct transfer *);
/* The seconds for which a file or its server is left alone after a failure. */
double transfer_pause(struct client *, int doublings);
/* Moves a file that no task waits for. */
void transfer_want(struct client *, struct file *, bool upload);
void transfer_unwant(struct client *, struct transfer *);
void transfer_hurry(struct task *);
void transfer_retry(struct client *, struct transfer *);
void transfer_abort(struct client *, struct transfer *);
void transfers_cancel(struct client *);
void transfers_cancel_downloads(struct client *);
double transfers_review(struct client *);
void transfer_on_end(struct client *, const struct event *);

/* schedule.c, tariff.c, throttle.c, sporadic.c */
double schedule_review(struct client *);
bool schedule_has_hours(const struct client *);
bool schedule_lets_compute(const struct client *, double time);
double tariff_review(struct client *);
double throttle_review(struct client *);
void throttle_on_cap_failure(struct client *, const struct error *);
void sporadic_review(struct client *);

/* mail.c */
void mail_on_trickle(struct client *, struct task *);
void mail_take_reply(struct client *, struct project *, const struct reply *);
void mail_on_output(struct client *, struct task *, const struct early_output *);
void mail_resume(struct client *, struct task *); /* the uploads that an earlier run asked for */
void mail_on_uploaded(struct client *, const struct file *, int status);

/* servers.c */
/* Turns the transfer to a URL whose server is not backed off, or returns the seconds to wait. */
double server_choose(const struct client *, struct transfer *);
/* Turns it to the next such URL of this round. False if there is none. */
bool server_choose_next(const struct client *, struct transfer *);
void server_note(struct client *, const struct transfer *, bool got_further, const struct error *);
void server_forgive(struct transfer *);

/* upkeep.c */
void upkeep_take_reply(struct client *, struct project *, struct reply *);
void upkeep_begin(struct client *, struct project *);

/* contact.c */
double contact_review(struct client *);
void contact_cancel(struct client *, struct project *);
void contact_on_master(struct client *, struct project *, struct strings *, const struct error *);
void contact_on_reply(struct client *, struct project *, struct reply *, const struct error *);

/* intake.c */
struct intake {
    size_t acknowledged;
    size_t tasks;       /* new ones */
    size_t oversized;   /* of those, for the host's memory */
    unsigned resources; /* that they are for */
};
void intake_app(struct client *, struct project *, struct app **offered); /* may take it */
struct intake intake_reply(struct client *, struct project *, struct reply *);
