/* The commands that a user gives, for projects, tasks and the client as a whole. */
#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

static struct project *add_project(struct client *client, const char *url, const char *name)
{
    struct project *project = project_new();
    text_set(&project->url, url);
    text_set(&project->account.project_name, name);
    project->pending = PURPOSE_FIRST_CONTACT;
    project->sched.master_pending = true;
    project_add(client, project);
    say(client, project, LOG_INFO, _("Attached to %s"), url);
    return project;
}

static bool may_attach(const struct client *client, const char *url, const char *key,
                       struct error *error)
{
    /* Managers recognise these two errors by their English text. */
    if (!*key)
        return error_set(error, ERR_AUTHENTICATOR, N_("Missing authenticator"));
    char *escaped = url_escaped(url);
    bool taken = client_find_project(client, url);
    EACH_PROJECT (project, client)
        taken |= text_equal(project->escaped, escaped);
    free(escaped);
    return !taken || error_set(error, ERR_ALREADY_ATTACHED, N_("Already attached to project"));
}

struct project *command_attach(struct client *client, const char *url, const char *authenticator,
                               const char *name, struct error *error)
{
    struct project *project = NULL;
    char *canonical = url_canonical(url, error);
    struct project *known = canonical ? client_find_project(client, canonical) : NULL;
    if (known && known->key_refused && !text_is_empty(authenticator) &&
        !text_equal(known->authenticator, authenticator)) {
        project = known; /* the user has found the right key */
        command_renew_account(client, project, canonical, authenticator);
    } else if (canonical && may_attach(client, canonical, text_or_empty(authenticator), error)) {
        project = add_project(client, canonical, name);
        text_set(&project->authenticator, authenticator);
        persist_account(client, project);
    }
    free(canonical);
    return project;
}

/* Returns whether the URL or the key is new. */
static bool take_login(struct client *client, struct project *project, const char *url,
                       const char *key)
{
    bool is_new = project->authenticator && !text_equal(project->authenticator, key);
    if (is_new)
        command_update(client, project); /* ends any back-off that a wrong key caused */
    if (url_is_https(url) && !url_is_https(project->url) &&
        text_equal(url + strlen("https"), project->url + strlen("http"))) {
        text_set(&project->url, url);
        project->sched.master_pending = is_new = true;
        record_changed(client, &project->record);
    }
    text_set(&project->authenticator, key);
    return is_new;
}

void command_renew_account(struct client *client, struct project *project, const char *url,
                           const char *key)
{
    if (!take_login(client, project, url, key))
        return;
    say(client, project, LOG_INFO, _("Its account key or its URL has been replaced"));
    persist_account(client, project);
}

struct project *command_take_account(struct client *client, const struct account *account)
{
    struct project *project = client_find_project(client, account->url);
    if (!project)
        project = add_project(client, account->url, account->project_name);
    take_login(client, project, account->url, account->authenticator);
    text_set(&project->prefs_xml, account->prefs_xml);
    text_set(&project->gui_urls, account->gui_urls);
    fields_copy(project_prefs_fields, EVERYWHERE, &project->prefs, &account->prefs);
    project_refresh(client, project);
    return project;
}

void command_detach(struct client *client, struct project *project)
{
    project->leaving = true;
    notices_mark(&client->log->notices, project_title(project), NULL);
    notices_sweep(&client->log->notices);
    project_wind_down(client, project);
}

void command_detach_leaving_files(struct client *client, struct project *project)
{
    project->keeps_files = true;
    command_detach(client, project);
}

void command_reset(struct client *client, struct project *project)
{
    say(client, project, LOG_INFO, _("Resetting project"));
    project_wind_down(client, project);
    command_update(client, project);
}

void command_update(struct client *client, struct project *project)
{
    project->pending = PURPOSE_USER;
    project->sched.contact_after = 0;
    failure_backoff_forgive(client, project);
    runtimes_retry(client, project);
    backoff_clear_resources(&project->sched);
    record_touched(client, &project->record);
}

void command_suspend_project(struct client *client, struct project *project, bool suspended)
{
    project->sched.suspended = suspended;
    runtimes_retry(client, project);
    record_changed(client, &project->record);
    INDEX_EACH (task, &project->tasks, struct task)
        task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
    say(client, project, LOG_INFO,
        suspended ? _("Project suspended by user") : _("Project resumed by user"));
}

void command_no_new_work(struct client *client, struct project *project, bool no_new_work)
{
    project->sched.no_new_work = no_new_work;
    record_changed(client, &project->record);
}

void command_set_share(struct client *client, struct project *project, double share)
{
    project->user_share = share;
    record_changed(client, &project->record);
    machine_changed(client);
}

void command_detach_when_done(struct client *client, struct project *project, bool detach)
{
    project->detach_when_done = detach;
    command_no_new_work(client, project, detach);
}

void command_restore_project(struct project *project, int hostid, const char *code_sign_key,
                             int rpc_seqno)
{
    if (!project->hostid && !text_is_empty(code_sign_key))
        text_set(&project->code_sign_key, code_sign_key);
    project->hostid = project->hostid ? project->hostid : hostid;
    project->rpc_seqno = rpc_seqno > project->rpc_seqno ? rpc_seqno : project->rpc_seqno;
}

void command_restore_host(struct client *client, const char *host_cpid)
{
    if (*host_cpid)
        text_set(&client->machine.info.host_cpid, host_cpid);
    client_note_lost_state(client);
    client_save_all(client);
}

void command_suspend_task(struct client *client, struct task *task, bool suspended)
{
    if (task->suspends_at_checkpoint)
        record_changed(client, &task->record);
    task->suspends_at_checkpoint = false;
    if (suspended == task->suspended || (suspended && task->state >= TASK_COLLECTING))
        return;
    task->project->sched.suspended_jobs -= task->suspended;
    task->project->sched.suspended_jobs += suspended;
    task->suspended = suspended;
    runtimes_retry_task(client, task);
    record_changed(client, &task->record);
    task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
    say(client, task->project, LOG_INFO,
        suspended ? _("Task %s suspended by user") : _("Task %s resumed by user"), task->name);
}

void command_abort_task(struct client *client, struct task *task)
{
    if (task->state == TASK_REPORTABLE)
        return;
    say(client, task->project, LOG_INFO, _("Task %s aborted by user"), task->name);
    task->project->sched.suspended_jobs -= task->suspended;
    task->suspended = task->suspends_at_checkpoint = false;
    task_fail(client, task, RESULT_ABORTED, EXIT_ABORTED_BY_USER, "aborted by user");
}

void command_set_mode(struct client *client, enum activity activity, enum run_mode value,
                      double duration)
{
    struct mode *mode = &client->machine.modes[activity];
    bool temporary = value != MODE_RESTORE && duration > 0;
    mode->until = temporary ? client->now + duration : 0;
    if (value != MODE_RESTORE)
        *(temporary ? &mode->temporary : &mode->permanent) = (int)value;
    record_changed(client, &client->machine.record);
    machine_changed(client);
}

void command_hold_tasks(struct client *client)
{
    client->machine.modes[ACTIVITY_TASKS].is_held = true;
    machine_changed(client);
}

void command_retry_all(struct client *client)
{
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        command_retry_transfer(client, transfer);
    EACH_PROJECT (project, client) {
        if (project->contact_failures || project->master_failures)
            project->sched.contact_after = 0;
        runtimes_retry(client, project);
    }
}

void command_allow_contact(struct client *client)
{
    client->contact_allowed_until = client->now + 300;
}

void command_set_proxy(struct client *client, const struct proxy *proxy)
{
    fields_copy(proxy_fields, EVERYWHERE, &client->machine.proxy, proxy);
    record_changed(client, &client->machine.record);
}

void command_benchmark(struct client *client)
{
    if (client->benchmarking)
        return;
    client->benchmarking = true;
    operation_begin(client, NULL);
    client->ports.host.benchmark(client->ports.host.self);
}

void command_quit(struct client *client)
{
    client->quitting = true;
    account_manager_hang_up(client);
    record_changed(client, &client->machine.record);
    EACH_PROJECT (project, client)
        record_changed(client, &project->record);
    machine_changed(client);
}

void command_hang_up(struct client *client)
{
    EACH_PROJECT (project, client)
        contact_cancel(client, project);
}

void command_count_traffic(struct client *client, struct traffic_day amount)
{
    enum { TRAFFIC_DAYS_KEPT = 366 };
    struct traffic *traffic = &client->traffic;
    size_t place = 0;
    amount.when = amount.when
                      ? amount.when
                      : (int)((client_wall_now(client) + client->machine.info.timezone) / DAY);
    while (place < traffic->count && traffic->days[place].when > amount.when)
        place++;
    if (place < traffic->count && traffic->days[place].when == amount.when) {
        traffic->days[place].up += amount.up;
        traffic->days[place].down += amount.down;
        return;
    }
    (void)ARRAY_ADD(traffic->days, traffic->count);
    memmove(&traffic->days[place + 1], &traffic->days[place],
            (traffic->count - 1 - place) * sizeof amount);
    traffic->days[place] = amount;
    traffic->count -= traffic->count > TRAFFIC_DAYS_KEPT;
}
