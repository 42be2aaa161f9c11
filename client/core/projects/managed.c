/* What an account manager's reply does to the projects. */
#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"

/* A weak account key has the form "USERID_HASH". */
static bool is_weak(const char *key)
{
    return key && strchr(key, '_');
}

static void take_key(struct client *client, struct project *project, const char *key)
{
    if (!key || text_equal(key, project->authenticator))
        return;
    if (is_weak(key) && is_weak(project->authenticator)) {
        text_set(&project->authenticator, key);
        persist_account(client, project);
        say(client, project, LOG_INFO, _("Got a new account key from the account manager"));
    } else {
        say(client, project, LOG_INFO,
            _("The account manager names another account; the one that is attached is kept"));
    }
}

static void abort_unstarted(struct client *client, struct project *project)
{
    INDEX_EACH (task, &project->tasks, struct task)
        if (!task_has_begun(task))
            task_fail(client, task, RESULT_ABORTED, EXIT_ABORTED_BY_PROJECT,
                      "aborted by account manager");
}

static void set_terms(struct client *client, struct project *project, double share,
                      const struct strings *no_rsc)
{
    project->manager_share = share;
    strings_free(&project->manager_no_rsc);
    for (size_t i = 0; i < no_rsc->count; i++)
        strings_add(&project->manager_no_rsc, no_rsc->items[i]);
    record_changed(client, &project->record);
    project_refresh(client, project);
    client->workload.rr_sim.outdated = true;
}

static void apply(struct client *client, struct project *project,
                  const struct managed_account *account)
{
    project->managed = true;
    take_key(client, project, account->authenticator);
    project->detach_when_done = account->detach_when_done;
    command_no_new_work(client, project,
                        account->dont_request_more_work || account->detach_when_done);
    if (account->has_suspend && account->suspend != project->sched.suspended)
        command_suspend_project(client, project, account->suspend);
    if (account->abort_not_started)
        abort_unstarted(client, project);
    if (account->update && !project->pending) {
        project->pending = PURPOSE_MANAGER;
        project->sched.contact_after = 0;
    }
    set_terms(client, project, account->resource_share, &account->no_rsc);
}

static struct project *attach(struct client *client, const struct managed_account *account,
                              const char *key)
{
    struct error error;
    struct hex128 digest = md5_of(account->url, strlen(account->url));
    struct project *project =
        signature_check(key, account->url_signature, &digest, &error)
            ? command_attach(client, account->url, account->authenticator, NULL, &error)
            : NULL;
    if (!project)
        say(client, NULL, LOG_ALERT, _("%s, which the account manager names, is not attached: %s"),
            account->url, error.message);
    return project;
}

static struct project *project_of(const struct client *client,
                                  const struct managed_account *account)
{
    struct error unused;
    char *url = url_canonical(account->url, &unused);
    struct project *project = url ? client_find_project(client, url) : NULL;
    free(url);
    return project;
}

/* A count from outside must leave room to go on counting. */
static int job_count(int given)
{
    enum { JOBS_MOST = 1000000000 };
    return given > 0 && given < JOBS_MOST ? given : 0;
}

/* A host that was attached to the project before goes on from the totals that the manager has. */
static void resume_totals(struct project *project, const struct managed_account *account)
{
    project->cpu_usage = (struct device_usage){ account->cpu_time, account->cpu_ec };
    project->gpu_usage = (struct device_usage){ account->gpu_time, account->gpu_ec };
    project->jobs_succeeded = job_count(account->njobs_success);
    project->jobs_failed = job_count(account->njobs_error);
}

static void manage(struct client *client, const struct managed_account *account,
                   const struct manager_login *login)
{
    struct project *project = project_of(client, account);
    if (!project && account->url && !account->detach && !account->detach_when_done) {
        project = attach(client, account, login->signing_key);
        if (project && login->dynamic)
            resume_totals(project, account);
    }
    if (!project || project->leaving)
        return;
    if (login->dynamic && !account->detach) {
        project->account.user_total_credit = account->user_total_ec;
        project->account.user_expavg_credit = account->user_avg_ec;
    }
    if (!account->detach)
        apply(client, project, account);
    else if (project->managed)
        command_detach(client, project);
}

void managed_prepare_totals(struct client *client)
{
    LIST_EACH (task, &client->slotted, struct task, link)
        accounting_add_use(client, task);
    EACH_PROJECT (project, client) {
        project->totals_sent = !project->tasks.head;
        record_changed(client, &project->record); /* or a crash would make the totals go back */
    }
}

void managed_detach_finished(struct client *client)
{
    EACH_PROJECT (project, client)
        if (project->managed && project->detach_when_done && project->totals_sent &&
            !project->tasks.head && !project->leaving)
            command_detach(client, project);
}

void managed_release_all(struct client *client)
{
    client->manager.gave_prefs = false;
    EACH_PROJECT (project, client) {
        if (project->managed)
            set_terms(client, project, -1, &(struct strings){ 0 });
        project->managed = false;
    }
}

static bool is_detaching(const struct managed_account *account)
{
    return account->detach || account->detach_when_done;
}

/* A manager moves a project by detaching its old URL and attaching the new one, and both may name
 * the same project here. So the accounts that stay are taken first, and a detach of one of them is
 * ignored. */
void managed_take_accounts(struct client *client, const struct manager_reply *reply)
{
    struct strings staying = { 0 };
    for (int detaching = 0; detaching < 2; detaching++)
        for (size_t i = 0; i < reply->account_count; i++) {
            const struct managed_account *account = &reply->accounts[i];
            const struct project *project = project_of(client, account);
            if (is_detaching(account) != detaching ||
                (detaching && project && strings_contain(&staying, project->url)))
                continue;
            if (project && !detaching)
                strings_add(&staying, project->url);
            manage(client, account, &reply->login);
        }
    strings_free(&staying);
}
