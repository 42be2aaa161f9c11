/* Carries out the flags that ask for an action or an exit. */
#include "client/daemon/daemon.h"

#include <math.h>

#define DRAIN_TIMEOUT 30.0

static void act_on(struct client *client, const char *given,
                   void (*act)(struct client *, struct project *))
{
    struct error unused;
    char *url = given ? url_canonical(given, &unused) : NULL;
    struct project *project = url ? client_find_project(client, url) : NULL;
    if (project)
        act(client, project);
    else if (given)
        log_say(client->log, LOG_ALERT, NULL, _("No project is attached at %s"), given);
    free(url);
}

bool flag_actions_allot(struct flag_actions *actions, struct error *error)
{
    struct client *client = actions->client;
    struct allotment_terms terms = actions->flags->allotment;
    double by_limit = client->now + actions->flags->wall_time;
    if (terms.end > 0 && terms.end <= client->now)
        return error_set(error, ERR_INVALID, _("the time of --end_time has passed"));
    if (by_limit > client->now && (terms.end <= 0 || by_limit < terms.end))
        terms.end = by_limit;
    command_allot(client, terms);
    return true;
}

static void announce_end(const struct client *client)
{
    struct buf text = { 0 };
    date_write(&text, "%Y-%m-%d %H:%M:%S", client->allotment.terms.end);
    log_say(client->log, LOG_INFO, NULL,
            client->allotment.terms.keep_tasks
                ? _("The allotment ends at %s; unfinished tasks will be kept")
                : _("The allotment ends at %s; tasks that cannot end by then will be given back"),
            buf_text(&text));
    buf_free(&text);
}

void flag_actions_begin(struct flag_actions *actions)
{
    const struct flags *flags = actions->flags;
    struct client *client = actions->client;
    struct error error;
    if (client->allotment.terms.end > 0)
        announce_end(client);
    /* A service has the same command line at every start, so being attached already is no
     * error. */
    for (size_t i = 0; i < flags->attach_project.count; i += 2)
        if (!command_attach(client, flags->attach_project.items[i],
                            flags->attach_project.items[i + 1], NULL, &error) &&
            error.code != ERR_ALREADY_ATTACHED)
            log_say(client->log, LOG_ALERT, NULL, "--attach_project: %s", error.message);
    act_on(client, flags->update_prefs, command_update);
    act_on(client, flags->reset_project, command_reset);
    act_on(client, flags->detach_project, command_detach);
    for (size_t i = 0; flags->show_projects && i < client_project_count(client); i++) {
        const struct project *project = client_project(client, i);
        log_say(client->log, LOG_INFO, project_title(project), "URL: %s name: %s", project->url,
                text_or_empty(project->account.project_name));
    }
    if (flags->run_cpu_benchmarks)
        command_benchmark(client);
}

/* Whether no task is left, and either some project has answered since the start or none may be
 * asked for work. */
static bool work_has_run_out(const struct client *client)
{
    bool answered = false, askable = false;
    EACH_PROJECT (project, client) {
        if (index_count(&project->tasks) || project->contact.state != CONTACT_IDLE)
            return false;
        answered |= project->last_contact >= client->machine.time.client_start_time;
        askable |= !project->sched.suspended && !project->sched.no_new_work;
    }
    return answered || (client_project_count(client) && !askable);
}

/* For abort_jobs_on_exit: whether all tasks that can be reported have been. It asks for the
 * reports that are still needed. */
static bool has_drained(struct client *client)
{
    bool drained = true;
    EACH_PROJECT (project, client) {
        size_t count = index_count(&project->tasks);
        bool asked = project->pending || project->contact.state != CONTACT_IDLE;
        if (!count || (project->contact_failures && !asked))
            continue;
        drained = false;
        if (count == project->reportable.count && !asked)
            command_update(client, project);
    }
    return drained || client_suspend_reason(client, ACTIVITY_NETWORK);
}

static bool task_says_exit(struct flag_actions *actions, const struct task *task)
{
    const struct options *options = &actions->client->settings.options;
    if (task_is_computing(task) && actions->app_started <= 0)
        actions->app_started = actions->client->now;
    if (task->state == TASK_STAGING)
        return options->exit_before_start;
    return task->state == TASK_COLLECTING &&
           (options->exit_after_finish ||
            (actions->flags->exit_before_upload && task->outputs.count));
}

bool flag_actions_say_exit(struct flag_actions *actions, double *due)
{
    const struct flags *flags = actions->flags;
    struct client *client = actions->client;
    double end = actions->drain_until;
    if (allotment_is_leaving(&client->allotment))
        return client_has_left(client);
    if (end > 0) {
        *due = fmin(*due, end);
        return has_drained(client) || client->now >= end;
    }
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task_says_exit(actions, task))
            return true;
    for (size_t i = 0; flags->exit_before_upload && i < client_project_count(client); i++)
        if (client_project(client, i)->sched.uploading)
            return true;
    if (flags->exit_after_app_start >= 0 && actions->app_started > 0) {
        *due = fmin(*due, actions->app_started + flags->exit_after_app_start);
        if (client->now >= actions->app_started + flags->exit_after_app_start)
            return true;
    }
    if (client->quit_when_finished && client_has_finished(client)) {
        *due = client->now;
        return !command_leave(client);
    }
    return client->settings.options.exit_when_idle && work_has_run_out(client);
}

bool flag_actions_delay_exit(struct flag_actions *actions)
{
    struct client *client = actions->client;
    if (command_leave(client))
        return true;
    if (!client->settings.options.abort_jobs_on_exit || actions->drain_until > 0 ||
        flags_ask_one_action(actions->flags))
        return false;
    actions->drain_until = client->now + DRAIN_TIMEOUT;
    command_hold_tasks(client);
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->state < TASK_COLLECTING)
                command_abort_task(client, task);
    return true;
}

bool flag_actions_conclude(const struct flag_actions *actions, struct error *error)
{
    const struct client *client = actions->client;
    if (client->allotment.terms.end <= 0 || !client->quitting)
        return true;
    struct allotment_outcome outcome = allotment_outcome(client);
    struct buf summary = { 0 };
    allotment_describe(client, &summary);
    log_say(client->log, LOG_INFO, NULL, "%s", summary.data);
    buf_free(&summary);
    if (outcome.unsent)
        return error_set(error, BATCH_UNREPORTED,
                         _("not all tasks could be reported; the next start in this data directory "
                           "will send them"));
    return outcome.has_computed ||
           error_set(error, BATCH_FRUITLESS, _("nothing was computed; the log says why"));
}
