/* Applies a scheduler's reply to its project: the account, apps, files, versions and tasks. A
 * version or a task that is not valid is refused, and the rest is still taken. */
#include <limits.h>
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"

enum { REFUSALS_TOLD = 100 };

static void swap_text(char **a, char **b)
{
    char *kept = *a;
    *a = *b;
    *b = kept;
}

/* Follows a project to a new master URL, but never from HTTPS to plain HTTP. The project keeps its
 * directory, to which its slots are linked, and so keeps all its tasks. */
static void take_url(struct client *client, struct project *project, struct reply *reply)
{
    struct error unused;
    char *url = reply->master_url ? url_canonical(reply->master_url, &unused) : NULL;
    const char *current = project->moved_to ? project->moved_to : project->url;
    const struct project *owner = url ? client_find_project(client, url) : NULL;
    if (owner && owner != project) {
        char *text = text_format(
            _("The project is attached twice, as it has moved to %s. Detach the old address when "
              "its tasks are done: boinccmd --project %s detach_when_done"),
            url, project->url);
        strings_add(&reply->notices, text);
        free(text);
    } else if (url && !text_equal(url, current) && (url_is_https(url) || !url_is_https(current))) {
        char *escaped = url_escaped(url);
        bool same_name = text_equal(escaped, project->escaped);
        say(client, project, LOG_INFO, _("The project has moved to %s"), url);
        text_set(&project->moved_to, NULL);
        text_set(same_name ? &project->url : &project->moved_to, url);
        project->sched.master_pending = true;
        persist_account(client, project);
        free(escaped);
    }
    free(url);
}

/* A server gives a host a new hostid when two clients claim the old one, as after a data directory
 * is copied. This copy then needs a cross-project id of its own too. */
static void renew_host_id(struct client *client)
{
    const uint64_t bits[] = { rng_next(&client->rng), rng_next(&client->rng) };
    text_set(&client->machine.info.host_cpid, md5_of(bits, sizeof bits).text);
    record_changed(client, &client->machine.record);
}

/* A server asks for a log's lines after some time. If a later reply does not ask again, the lines
 * from now on are still wanted. */
static void take_log_request(const struct client *client, int *after, int asked)
{
    if (asked || *after)
        *after = asked ? asked : (int)fmin(ceil(client->now), INT_MAX);
}

/* A server names the resources for which it has no app of its own, which says nothing of the user's
 * programs. If it names them all, the host would never ask again and so never learn of a change. */
static void take_no_apps(const struct client *client, struct project *project, struct reply *reply)
{
    bool leaves_one = false;
    for (int r = 0; r < client->workload.resource_count; r++) {
        const struct resource *resource = &client->workload.resources[r];
        leaves_one |= resource->count && !strings_contain(&reply->no_apps, resource->name);
    }
    if (project->anonymous || !leaves_one)
        strings_free(&reply->no_apps);
    strings_move(&project->no_apps, &reply->no_apps);
}

void intake_outage(struct client *client, struct project *project, struct reply *reply)
{
    project->ended = reply->ended;
    if (!text_equal(project->account.project_name, reply->account.project_name)) {
        swap_text(&project->account.project_name, &reply->account.project_name);
        project_sort(client, project);
        persist_account(client, project);
    }
    take_url(client, project, reply);
}

static void take_account(struct client *client, struct project *project, struct reply *reply)
{
    /* A dynamic manager's volunteers share one account, whose credit is not this user's. */
    if (project->managed && client->manager.login.dynamic) {
        reply->account.user_total_credit = project->account.user_total_credit;
        reply->account.user_expavg_credit = project->account.user_expavg_credit;
    }
    if (account_manager_sets_prefs(client))
        text_set(&reply->global_prefs, NULL);
    bool renamed = !text_equal(project->account.project_name, reply->account.project_name);
    bool moved = !text_equal(project->account.host_venue, reply->account.host_venue);
    bool new_prefs = reply->project_prefs && !text_equal(reply->project_prefs, project->prefs_xml);
    bool new_urls = reply->gui_urls && !text_equal(reply->gui_urls, project->gui_urls);
    fields_copy(account_info_fields, EVERYWHERE, &project->account, &reply->account);
    if (new_prefs)
        swap_text(&project->prefs_xml, &reply->project_prefs);
    if (new_urls)
        swap_text(&project->gui_urls, &reply->gui_urls);
    if (new_prefs || moved)
        fields_copy(project_prefs_fields, EVERYWHERE, &project->prefs, &reply->prefs);
    if (renamed)
        project_sort(client, project);
    if (renamed || new_prefs || new_urls)
        persist_account(client, project);
    if (moved || reply->global_prefs)
        client->ports.host.offer_prefs(client->ports.host.self, project, reply->global_prefs);
    if (reply->hostid > 0) {
        if (project->hostid && project->hostid != reply->hostid)
            renew_host_id(client);
        project->hostid = reply->hostid;
        project->rpc_seqno = 0;
        persist_account(client, project);
    }
    take_url(client, project, reply);
    if (reply->feeds)
        swap_text(&project->feeds, &reply->feeds);
    project->send_full_workload = reply->send_full_workload;
    take_log_request(client, &project->send_job_log, reply->send_job_log);
    take_log_request(client, &project->send_time_stats_log, reply->send_time_stats_log);
    project->ended = reply->ended;
    project->strict_memory_bound = reply->strict_memory_bound;
    project->verify_files = reply->verify_files;
    project->sched.background = reply->non_cpu_intensive;
    strings_move(&project->trickle_urls, &reply->trickle_urls);
    take_no_apps(client, project, reply);
}

/* The first key is trusted as it arrives. A later one must be signed with the one before,
 * which stays in force for the signatures that have already arrived. */
static void take_key(struct client *client, struct project *project, struct reply *reply)
{
    const char *key = reply->code_sign_key;
    if (!key || text_equal(key, project->code_sign_key))
        return;
    struct error error;
    struct hex128 digest = md5_of(key, strlen(key));
    if (project->code_sign_key &&
        !signature_check(project->code_sign_key, reply->code_sign_key_signature, &digest, &error)) {
        say(client, project, LOG_ALERT, _("The project's new signing key is refused: %s"),
            error.message);
        return;
    }
    INDEX_EACH (file, &project->files, struct file)
        if (file->signature && !file->signing_key) {
            text_set(&file->signing_key, project->code_sign_key);
            record_changed(client, &file->record);
        }
    swap_text(&project->code_sign_key, &reply->code_sign_key);
    persist_account(client, project);
}

static size_t take_acks(struct client *client, struct project *project, const struct reply *reply)
{
    size_t count = 0;
    for (size_t i = 0; i < reply->acks.count; i++) {
        struct task *task = INDEX_FIND(&project->tasks, reply->acks.items[i], struct task);
        if (task && task->state == TASK_REPORTABLE) {
            project_remove_task(client, task);
            count++;
        }
    }
    project_recount_backlog(project);
    return count;
}

static void take_aborts(struct client *client, struct project *project, const struct strings *names,
                        bool if_unstarted)
{
    for (size_t i = 0; i < names->count; i++) {
        struct task *task = INDEX_FIND(&project->tasks, names->items[i], struct task);
        if (!task || task->state >= TASK_COLLECTING || (if_unstarted && task_has_begun(task)))
            continue;
        say(client, project, LOG_INFO, _("Task %s is no longer wanted by the project"), task->name);
        task_fail(client, task, RESULT_ABORTED, EXIT_ABORTED_BY_PROJECT, "aborted by project");
    }
}

void intake_app(struct client *client, struct project *project, struct app **offered)
{
    struct app *app = *offered, *known = INDEX_FIND(&project->apps, app->name, struct app);
    if (known) {
        swap_text(&known->user_friendly_name, &app->user_friendly_name);
        known->non_cpu_intensive = app->non_cpu_intensive;
        known->sporadic = app->sporadic;
        known->fraction_done_exact = app->fraction_done_exact;
        record_touched(client, &known->record);
    } else if (app->name) {
        app->project = project;
        project_add_app(client, app);
        *offered = NULL;
    }
}

/* A file that is already present was not checked against its signature, so it is marked absent, to
 * be checked as a download. */
static void require_signature(struct client *client, struct file *file)
{
    if (file->must_be_signed)
        return;
    if (client->settings.options.unsigned_apps_ok && !file->signature) {
        file->executable = true;
        record_changed(client, &file->record);
        return;
    }
    file->must_be_signed = true;
    file->present = false;
    record_changed(client, &file->record);
}

static bool has_other_content(const struct file *known, const struct file *file)
{
    return file->download_urls.count && known->download_urls.count &&
           ((file->md5 && known->md5 && text_compare_folded(file->md5, known->md5) != 0) ||
            (file->nbytes > 0 && known->nbytes > 0 && file->nbytes != known->nbytes));
}

/* A server must never give one name to two contents, but some do. While tasks need the first, the
 * second is kept beside it, under a name of its own. Signed programs can only be replaced. */
static bool must_stay_apart(const struct file *known, const struct file *file)
{
    return (known->users || known->transfer) && !known->must_be_signed &&
           !(file->executable && file->signature) && has_other_content(known, file);
}

static void rename_by_content(struct file *file)
{
    char *content = text_format("%s %s %.0f", file->name, text_or_empty(file->md5), file->nbytes);
    free(file->name);
    file->name = text_format("gleaner_%s", md5_of(content, strlen(content)).text);
    file->sticky = false;
    file->sticky_until = 0;
    free(content);
}

static void update_file(struct client *client, struct file *known, struct file *file)
{
    bool changed = has_other_content(known, file);
    bool is_asked_back = file->upload_urls.count && !file->download_urls.count &&
                         (known->download_urls.count || known->sticky);
    /* A get_file job that names a task's output must not lower the limit that the task was given.
     */
    if (known->users && !is_asked_back && file->max_nbytes > 0 &&
        file->max_nbytes < known->max_nbytes)
        return;
    if (file->download_urls.count) {
        strings_move(&known->download_urls, &file->download_urls);
        known->download_gzipped = file->download_gzipped;
        known->gzipped_nbytes = file->gzipped_nbytes;
    }
    if (file->upload_urls.count)
        strings_move(&known->upload_urls, &file->upload_urls);
    if (file->signature && !text_equal(file->signature, known->signature)) {
        swap_text(&known->signature, &file->signature);
        text_set(&known->signing_key, NULL);
        known->checked = 0; /* a new key may have signed it, or it may be another file */
    }
    if (file->upload_certificate)
        swap_text(&known->upload_certificate, &file->upload_certificate);
    if (file->max_nbytes > 0)
        known->max_nbytes = file->max_nbytes;
    record_touched(client, &known->record);
    if (is_asked_back) /* the server wants a copy, and the file stays what it is */
        return;
    if (changed && !known->transfer) {
        known->present = false;
        record_changed(client, &known->record);
    }
    if (!known->present && !known->transfer && !known->uploaded) {
        swap_text(&known->md5, &file->md5);
        known->nbytes = file->nbytes;
    }
    known->sticky = file->sticky;
    known->sticky_until = file->sticky_until;
    known->executable |= file->executable;
}

static void take_file(struct client *client, struct project *project, struct file **offered)
{
    struct file *file = *offered, *known = INDEX_FIND(&project->files, file->name, struct file);
    if (known && known->is_users && project->anonymous)
        return;
    struct file *older = known && must_stay_apart(known, file) ? known : NULL;
    if (older) {
        rename_by_content(file);
        known = INDEX_FIND(&project->files, file->name, struct file);
    }
    if (file->sticky_until > 0) {
        file->sticky = true;
        file->sticky_until += client->now;
    }
    if (known) {
        update_file(client, known, file);
    } else if (file_name_is_safe(file->name)) {
        file->project = project;
        project_add_file(client, file);
        known = file;
        *offered = NULL;
    }
    if (older)
        older->newer = known;
    /* An input may be executable with only a checksum: the signed app decides what it runs. */
    if (known && known->executable && known->signature && !known->upload_urls.count)
        require_signature(client, known);
}

const char *platform_or_native(const struct client *client, const char *platform)
{
    const struct strings *platforms = &client->machine.info.platforms;
    return platform || !platforms->count ? platform : platforms->items[0];
}

static void take_version(struct client *client, struct project *project, struct version **offered)
{
    struct version *version = *offered;
    text_set(&version->platform, platform_or_native(client, version->platform));
    struct version *known = project_version(project, version->app_name, version->platform,
                                            version->version_num, version->plan_class);
    struct error error;
    if (project->anonymous && !version_moves_files(version)) {
        /* Of the user's programs, a server only estimates the speed. */
        if (known && version->flops > 0) {
            known->flops = version->flops;
            record_touched(client, &known->record);
        }
    } else if (known && known->origin != ORIGIN_PROJECT && version_link(project, version, &error)) {
        /* The project's own program takes the place of the user's of the same number. */
        for (size_t i = 0; i < version->files.count; i++)
            require_signature(client, version->files.items[i].file);
        fields_copy(version_fields, FROM_SERVER, known, version);
        known->origin = ORIGIN_PROJECT;
        project_replace_files(client, known, &version->files);
    } else if (known) {
        known->avg_ncpus = version->avg_ncpus;
        known->flops = version->flops;
        known->gpu_count = version->gpu_count;
        known->gpu_ram = version->gpu_ram;
        swap_text(&known->cmdline, &version->cmdline);
        record_touched(client, &known->record);
    } else if (version_link(project, version, &error)) {
        version->project = project;
        for (size_t i = 0; i < version->files.count; i++)
            require_signature(client, version->files.items[i].file);
        project_add_version(client, version);
        *offered = NULL;
    } else {
        say(client, project, LOG_ALERT, _("Version %d of app %s is refused: %s"),
            version->version_num, text_or_empty(version->app_name), error.message);
    }
}

static double own_input_bytes(const struct task *task)
{
    double bytes = 0;
    for (size_t i = 0; i < task->workunit.inputs.count; i++) {
        const struct file *file = task->workunit.inputs.items[i].file;
        bytes += file->users == 1 && !file->sticky ? fmax(file->nbytes, 0) : 0;
    }
    return bytes;
}

static void take_task(struct client *client, struct project *project, const struct reply *reply,
                      struct offered_task *offered, struct intake *intake, size_t *refused)
{
    struct task *task = offered->task,
                *known = INDEX_FIND(&project->tasks, task->name, struct task);
    struct error error;
    task->job.deadline -= client->wall_offset;
    if (known) {
        known->job.deadline = task->job.deadline;
        record_changed(client, &known->record);
        return;
    }
    if (!task->name)
        return;
    if (!task_link(project, reply, offered, platform_or_native(client, offered->platform),
                   &error)) {
        if (++*refused <= REFUSALS_TOLD)
            say(client, project, LOG_ALERT, _("Task %s is refused: %s"), task->name, error.message);
        return;
    }
    offered->task = NULL;
    task->received = client_wall_now(client);
    project_add_task(client, task);
    if (version_moves_files(task->version)) {
        file_job_begin(client, task);
        return;
    }
    project->sched.job_bytes = own_input_bytes(task);
    task_begin(client, task);
    slot_reclaim(client, task);
    if (task->slot != NO_SLOT)
        task_requeue(client, task);
    const struct version_queue *queue = task->job.queue;
    if (queue->resource != CPU && !client->workload.resources[queue->resource].count) {
        say(client, project, LOG_ALERT, _("Task %s is refused: the host has no %s GPU for it"),
            task->name, task->version->gpu_type);
        task_fail(client, task, RESULT_ABORTED, EXIT_GPU_MISSING, "missing coprocessor");
        return;
    }
    intake->tasks++;
    bool oversized = task->job.memory > client_memory_limit(client);
    if (oversized && !intake->oversized++)
        say(client, project, LOG_ALERT,
            _("Task %s waits: it needs %.0f MB of memory, and the preferences allow %.0f MB"),
            task->name, task->job.memory / 1048576, client_memory_limit(client) / 1048576);
    /* A job that cannot run does not count as supplied. The resource is then backed off, and no
     * stream of such jobs follows. */
    if (!oversized && queue_is_usable(&client->workload, queue) &&
        !batch_end_rules_out(&client->workload, &task->job, client->now))
        intake->resources |= 1U << queue->resource;
}

static void tidy_newer_files(struct client *client, struct project *project,
                             const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++) {
        struct file *file = INDEX_FIND(&project->files, names->items[i], struct file);
        if (file && file->newer) {
            project_tidy_file(client, file->newer);
            file->newer = NULL;
        }
    }
}

struct intake intake_reply(struct client *client, struct project *project, struct reply *reply)
{
    struct intake intake = { 0 };
    size_t refused = 0;
    struct strings file_names = { 0 };
    take_account(client, project, reply);
    take_key(client, project, reply);
    for (size_t i = 0; i < reply->app_count; i++)
        if (!project->anonymous || text_equal(reply->apps[i]->name, FILE_JOB_APP))
            intake_app(client, project, &reply->apps[i]);
    for (size_t i = 0; i < reply->file_count; i++) {
        strings_add(&file_names, text_or_empty(reply->files[i]->name));
        take_file(client, project, &reply->files[i]);
    }
    for (size_t i = 0; i < reply->version_count; i++)
        take_version(client, project, &reply->versions[i]);
    project_refresh(client, project);
    for (size_t i = 0; i < reply->task_count; i++)
        take_task(client, project, reply, &reply->tasks[i], &intake, &refused);
    if (refused > REFUSALS_TOLD)
        say(client, project, LOG_ALERT, "%s",
            message_plural("%zu more task is refused", "%zu more tasks are refused",
                           refused - REFUSALS_TOLD, refused - REFUSALS_TOLD)
                .text);

    tidy_newer_files(client, project, &file_names);
    /* Only now, so that the files which the new tasks share with the old are kept. */
    intake.acknowledged = take_acks(client, project, reply);
    take_aborts(client, project, &reply->aborts, false);
    take_aborts(client, project, &reply->aborts_if_unstarted, true);
    trickle_take_reply(client, project, reply);
    if (reply->has_project_files)
        sticky_files_set_project_files(client, project, &reply->project_files);
    sticky_files_set_app_files(client, project);
    sticky_files_release(client, project, &reply->unsticky);
    project_tidy_versions(client, project);
    sticky_files_sweep(client, project);
    strings_free(&file_names);
    return intake;
}
