/* Running inside a batch job or a container: gives back the tasks that cannot finish before the
 * allotment ends, and shuts down in time to send what is finished. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

#define USUAL_GRACE 25.0      /* Slurm's KillWait is 30 seconds */
#define LEAVING_PART 0.25     /* leaving takes at most this fraction of the time that there is */
#define IDLE_PATIENCE 1200.0  /* outlasts the first back-offs of a project that had no work */
#define UNHURRIED_LEAVE 600.0 /* the time for leaving when the reason is a lack of work */
#define APPS_PART 0.6 /* apps get this fraction of the leaving time to save their work and exit */
#define QUIT_SECONDS 3.0     /* are kept at the end for saving the state */
#define LOOK_PART (1.0 / 16) /* the queue is checked each time this much of the rest has passed */
#define LOOK_SHORTEST 5.0

enum { RETRIES = 8 }; /* of failed transfers and requests, spread over the leaving time */

void command_allot(struct client *client, struct allotment_terms terms)
{
    struct allotment *allotment = &client->allotment;
    allotment->terms = terms;
    if (terms.end <= 0)
        return;
    if (terms.grace <= 0)
        allotment->terms.grace = USUAL_GRACE;
    double seconds = terms.end - client->now;
    double last = fmin(allotment->terms.grace, LEAVING_PART * seconds);
    allotment->stop_at = terms.end - last;
    client->workload.batch_end = terms.end - batch_end_margin(seconds, last);
    client->workload.batch_end_is_final = !terms.keep_tasks;
}

void allotment_limit_host(const struct client *client, struct host_info *info)
{
    const struct allotment_terms *terms = &client->allotment.terms;
    if (terms->cpus && terms->cpus < info->p_ncpus)
        info->p_ncpus = terms->cpus;
    if (terms->memory > 0)
        info->m_nbytes = fmin(info->m_nbytes, terms->memory);
}

/* Clears the back-offs and any --finish that an earlier allotment left, which would waste this one.
 * If no task outlives an allotment, the gaps between allotments delay none, so the host counts as
 * always on. */
void allotment_begin(struct client *client)
{
    struct machine *machine = &client->machine;
    if (client->allotment.terms.end <= 0)
        return;
    command_finish(client, FINISH_NONE, false);
    command_retry_all(client);
    EACH_PROJECT (project, client)
        backoff_clear_resources(&project->sched);
    if (!client->workload.batch_end_is_final)
        return;
    machine->time.on_frac = machine->time.active_frac = machine->time.gpu_active_frac = 1;
    for (size_t i = 0; i < ACTIVITIES; i++)
        machine->absences[i] = (struct absence){ 0 };
    machine->link = (struct absence){ 0 };
}

void allotment_follow_clock(struct client *client)
{
    struct allotment_terms terms = client->allotment.terms;
    terms.end -= terms.end > 0 ? client->wall_offset : 0;
    command_allot(client, terms);
}

void allotment_count(struct client *client, const struct task *task)
{
    client->allotment.succeeded += !task->failure;
    client->allotment.failed += task->failure && task->failure != RESULT_ABORTED;
}

/* With this status a server sends the task to another host, and counts no error against it. */
static void give_back(struct client *client, struct task *task)
{
    if (client->log->flags.task)
        say(client, task->project, LOG_INFO, _("Task %s is given back: it cannot end in time"),
            task->name);
    client->allotment.returned++;
    client->workload.rr_sim.outdated = true;
    task->report_immediately = true;
    task_fail(client, task, RESULT_ABORTED, EXIT_ABORTED_BY_USER,
              "given back: the host's allotment of time ends first");
}

/* Corrects the runtime estimates as if the task had finished at its present rate. A task that is
 * given back never finishes, so otherwise the client would go on fetching tasks that are too
 * long. */
static void learn_from_overrun(const struct task *task)
{
    struct job whole = task->job;
    whole.elapsed = whole.fraction_elapsed / whole.fraction;
    estimate_correct(&whole, false);
}

static bool is_unwanted(const struct client *client, const struct task *task)
{
    const struct allotment *allotment = &client->allotment;
    if (task->failure || task->state == TASK_EXITING || task->state == TASK_STAGING ||
        task->state >= TASK_STOPPING || !task_can_run(task))
        return false;
    if (!allotment_is_leaving(allotment))
        return batch_end_rules_out(&client->workload, &task->job, client->now);
    /* An app is asked to quit first, since it may be just about to finish. */
    return !task_has_process(task) &&
           (allotment->returns_begun ||
            (client->workload.batch_end_is_final && !task_has_begun(task)));
}

bool allotment_drop_if_unwanted(struct client *client, struct task *task)
{
    if (!is_unwanted(client, task))
        return false;
    if (task->job.running && task->job.fraction > 0)
        learn_from_overrun(task);
    give_back(client, task);
    return true;
}

static void leave_within(struct client *client, double seconds, bool is_over)
{
    struct allotment *allotment = &client->allotment;
    if (allotment->terms.end > 0)
        seconds = fmax(fmin(seconds, allotment->terms.end - client->now), 0);
    double quit_at = client->now + seconds - fmin(QUIT_SECONDS, LEAVING_PART * seconds);
    if (allotment_is_leaving(allotment) && allotment->quit_at <= quit_at)
        return;
    allotment->quit_at = quit_at;
    allotment->kill_at = client->now + APPS_PART * seconds;
    allotment->look_at = allotment->retry_at = client->now;
    allotment->retry_period = seconds / RETRIES;
    allotment->returns_begun |= (is_over && client->workload.batch_end_is_final) ||
                                client->settings.options.abort_jobs_on_exit;
    client->workload.batch_end = client->now;
    machine_changed(client);
    transfers_cancel(client, false);
}

bool command_leave(struct client *client)
{
    double grace = client->allotment.terms.grace;
    if (grace <= 0)
        return false;
    if (!allotment_is_leaving(&client->allotment))
        say(client, NULL, LOG_INFO,
            _("Stopping the tasks and sending what is finished, within %.0f seconds"), grace);
    leave_within(client, grace, false);
    return true;
}

/* Whether this is the last chance to send results, so that failures are retried until the end. */
static bool is_last_chance(const struct client *client)
{
    return client->workload.batch_end_is_final || client->allotment.returns_begun;
}

static void continue_leaving(struct client *client)
{
    struct allotment *allotment = &client->allotment;
    bool kills = client->now >= allotment->kill_at;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (!allotment_drop_if_unwanted(client, task) && kills && task_has_process(task))
            execute_kill(client, task);
    if (kills)
        allotment->kill_at = INFINITY;
    if (client->now >= allotment->retry_at) {
        command_retry_all(client);
        allotment->retry_at =
            is_last_chance(client) ? client->now + allotment->retry_period : INFINITY;
    }
    /* A server's request_delay limits only requests for work. It accepts reports at any time. */
    EACH_PROJECT (project, client) {
        struct project_sched *sched = &project->sched;
        if (sched->backlog.count && !sched->contact_failing)
            sched->contact_after = 0;
    }
}

void allotment_review_end(struct client *client)
{
    const struct allotment *allotment = &client->allotment;
    if (allotment->terms.end <= 0 || client->quitting || allotment_is_leaving(allotment) ||
        client->now < allotment->stop_at)
        return;
    say(client, NULL, LOG_INFO, _("The allotment is about to end"));
    leave_within(client, INFINITY, true);
}

void allotment_review(struct client *client, bool queue_has_changed)
{
    struct allotment *allotment = &client->allotment;
    if (client->workload.batch_end <= 0 || client->quitting)
        return;

    if (queue_has_changed || client->now >= allotment->look_at) {
        allotment->look_at =
            client->now +
            fmax(LOOK_PART * (client->workload.batch_end - client->now), LOOK_SHORTEST);
        EACH_PROJECT (project, client)
            INDEX_EACH (task, &project->tasks, struct task)
                allotment_drop_if_unwanted(client, task);
    }
    if (allotment_is_leaving(allotment))
        continue_leaving(client);
}

static bool has_busy_slot(const struct client *client)
{
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->state > TASK_READY)
            return true;
    return false;
}

static bool has_unfinished(const struct client *client)
{
    EACH_PROJECT (project, client)
        if (index_count(&project->tasks) > project->sched.uploading + project->reportable.count)
            return true;
    return false;
}

/* Whether nothing runs or is being transferred, although computing is not suspended. */
static bool is_idle(const struct client *client)
{
    EACH_PROJECT (project, client)
        if (project->sched.uploads.active)
            return false;
    return !has_busy_slot(client) && !client->transfers_moving && !client->finding_devices &&
           !client->benchmarking && !runtimes_are_awaited(client) &&
           !client_suspend_reason(client, ACTIVITY_TASKS);
}

/* When there may next be something to do. A waiting task may yet run, and with no project an
 * account manager may yet attach one. */
static double next_work_time(const struct client *client)
{
    return has_unfinished(client) || !client_project_count(client)
               ? client->now
               : batch_end_next_request(&client->workload, client->now);
}

double allotment_review_idleness(struct client *client)
{
    struct allotment *allotment = &client->allotment;
    if (client->workload.batch_end <= 0 || client->quitting)
        return INFINITY;
    if (allotment_is_leaving(allotment))
        return client_has_left(client)
                   ? INFINITY
                   : fmin(allotment->quit_at, fmin(allotment->kill_at, allotment->retry_at));
    double due = fmin(allotment->stop_at, allotment->look_at);
    if (!is_idle(client)) {
        allotment->idle_since = 0;
        return due;
    }
    if (allotment->idle_since <= 0)
        allotment->idle_since = client->now;
    if (next_work_time(client) < allotment->idle_since + IDLE_PATIENCE)
        return fmin(due, allotment->idle_since + IDLE_PATIENCE);
    say(client, NULL, LOG_INFO, _("No more work is to be had that fits the allotment"));
    leave_within(client, UNHURRIED_LEAVE, true);
    return client->now;
}

bool client_has_left(const struct client *client)
{
    if (!allotment_is_leaving(&client->allotment))
        return false;
    if (client->now >= client->allotment.quit_at)
        return true;
    return !has_busy_slot(client) && !contact_is_sending(client, INFINITY, is_last_chance(client));
}

struct allotment_outcome allotment_outcome(const struct client *client)
{
    struct allotment_outcome outcome = { .has_computed = client->allotment.succeeded };
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task) {
            bool is_over = task->failure || task->state >= TASK_COLLECTING;
            ++*(is_over ? &outcome.unsent : &outcome.unfinished);
            outcome.has_computed |= !is_over && task_has_begun(task);
        }
    return outcome;
}

void allotment_describe(const struct client *client, struct buf *out)
{
    const struct allotment *allotment = &client->allotment;
    struct allotment_outcome outcome = allotment_outcome(client);
    buf_puts(out, M_("Tasks: %zu finished, %zu failed, %zu given back, %zu kept; %zu unreported",
                     allotment->succeeded, allotment->failed, allotment->returned,
                     outcome.unfinished, outcome.unsent));
}
