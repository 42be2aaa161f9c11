/* What a project owns: adding records to it, and dropping those that nothing needs. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"
#include "client/core/tuned/tuned.h"

#define UNUSED_VERSION_LIFE (60 * DAY)
#define WIDTH_MOST 1e4 /* more processors than any host has; sums of these stay exact */

static void insert_alphabetically(struct client *client, struct project *project)
{
    size_t place = 0;
    while (place < client_project_count(client) &&
           text_compare_folded(project_title(client_project(client, place)),
                               project_title(project)) <= 0)
        place++;
    workload_add(&client->workload, &project->sched, place);
}

void project_add(struct client *client, struct project *project)
{
    project->escaped = url_escaped(project->url);
    project->prefs.resource_share = project->sched.share;
    record_adopt(client, &project->record);
    insert_alphabetically(client, project);
}

void project_sort(struct client *client, struct project *project)
{
    workload_remove(&client->workload, &project->sched);
    insert_alphabetically(client, project);
}

static uint64_t suitable_devices(const struct client *client, const struct version *version)
{
    const char *plan_class = text_or_empty(version->plan_class);
    bool needs_opencl = strstr(plan_class, "opencl");
    bool needs_cuda = !needs_opencl && strstr(plan_class, "cuda");
    uint64_t suitable = 0;
    for (int i = 0; i < client->workload.resources[version->queue.resource].count; i++) {
        const struct device *device =
            devices_instance(&client->machine.devices, version->gpu_type, i);
        if (device && (device->has_opencl || !needs_opencl) && (device->has_cuda || !needs_cuda) &&
            (i == 0 || device->memory <= 0 || device->memory >= version->gpu_ram))
            suitable |= device_bit(i);
    }
    return suitable;
}

static void version_refresh(struct client *client, struct version *version)
{
    const struct resource *resources = client->workload.resources;
    struct version_queue *queue = &version->queue, fresh = *queue;
    bool on_gpu = queue->resource != CPU;
    fresh.cpus = version->avg_ncpus > 0 ? version->avg_ncpus : !on_gpu;
    fresh.gpus = !on_gpu ? 0 : version->gpu_count > 0.001 ? version->gpu_count : 1;
    fresh.flops =
        version->flops > 0 ? version->flops : resources[CPU].flops * (fresh.cpus + 10 * fresh.gpus);
    fresh.devices = on_gpu ? suitable_devices(client, version) : 0;
    fresh.background = version->app->non_cpu_intensive || version->app->sporadic ||
                       version->project->sched.background;
    fresh.fraction_exact = version->app->fraction_done_exact;
    overrides_apply_to_version(client, version, &fresh);
    fresh.cpus = fmin(fresh.cpus, WIDTH_MOST);
    fresh.gpus = fmin(fresh.gpus, WIDTH_MOST);
    tuned_apply(client, version, &fresh);

    /* A running job is taken out of its project's running totals at the old resource use, and put
     * back at the new. */
    struct version_queue old = *queue;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->version == version && task->job.running) {
            *queue = old;
            job_set_running(&task->job, false, client->now);
            *queue = fresh;
            job_set_running(&task->job, true, client->now);
        }
    *queue = fresh;
}

void project_refresh(struct client *client, struct project *project)
{
    struct project_sched *sched = &project->sched;
    sched->share = project->user_share >= 0      ? project->user_share
                   : project->manager_share >= 0 ? project->manager_share
                                                 : fmax(project->prefs.resource_share, 0);
    if (project->account.dont_use_dcf)
        sched->correction = 1;
    for (int r = 0; r < client->workload.resource_count; r++) {
        const char *name = client->workload.resources[r].name;
        sched->rsc[r].barred_by_preferences = strings_contain(&project->prefs.no_rsc, name) ||
                                              strings_contain(&project->manager_no_rsc, name);
        sched->rsc[r].no_apps = project->anonymous ? anonymous_lacks_resource(project, r)
                                                   : strings_contain(&project->no_apps, name);
    }
    overrides_apply_to_project(client, project);
    LIST_EACH (version, &project->versions, struct version, link)
        version_refresh(client, version);
}

void project_add_app(struct client *client, struct app *app)
{
    record_adopt(client, &app->record);
    index_add(&app->project->apps, &app->entry, app->name);
}

void project_add_file(struct client *client, struct file *file)
{
    record_adopt(client, &file->record);
    index_add(&file->project->files, &file->entry, file->name);
}

static void hold_files(const struct file_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++)
        refs->items[i].file->users++;
}

static void release_files(struct client *client, const struct file_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++) {
        refs->items[i].file->users--;
        project_tidy_file(client, refs->items[i].file);
    }
}

void project_tidy_file(struct client *client, struct file *file)
{
    if (file->users || file->transfer || (file->sticky && file->present) || file->of_project ||
        file->of_prefs)
        return;
    if (file->present && file->download_urls.count)
        disk_note(client, file->project, -file->nbytes);
    record_forget(client, &file->record);
    index_remove(&file->project->files, &file->entry);
    file_free(file);
}

void project_add_version(struct client *client, struct version *version)
{
    struct project *project = version->project;
    int resource =
        version->gpu_type ? workload_resource(&client->workload, version->gpu_type) : CPU;
    version->queue.sched = &project->sched;
    /* With no room for its type, any GPU resource will do: no device of that one suits it. */
    version->queue.resource = resource < 0 ? RESOURCES_MAX - 1 : resource;
    record_adopt(client, &version->record);
    list_append(&project->versions, &version->link);
    list_append(&project->sched.queues, &version->queue.link);
    hold_files(&version->files);
    version_refresh(client, version);
}

void project_replace_files(struct client *client, struct version *version, struct file_refs *files)
{
    struct file_refs old = version->files;
    version->files = *files;
    *files = old;
    hold_files(&version->files);
    release_files(client, &old);
    record_touched(client, &version->record);
}

static void remove_version(struct client *client, struct version *version)
{
    record_forget(client, &version->record);
    list_remove(&version->project->versions, &version->link);
    list_remove(&version->project->sched.queues, &version->queue.link);
    release_files(client, &version->files);
    version_free(version);
}

static bool is_superseded(const struct version *version)
{
    if (version_moves_files(version)) /* each of its jobs brings it along */
        return true;
    if (version->origin != ORIGIN_PROJECT || version->project->anonymous)
        return !version_is_offered(version);
    LIST_EACH (other, &version->project->versions, struct version, link)
        if (other->version_num > version->version_num && other->app == version->app &&
            text_equal(other->platform, version->platform) &&
            text_equal(other->plan_class, version->plan_class))
            return true;
    return false;
}

/* A version that has long been unused is dropped, unless a file of its could not be fetched
 * again. */
static bool has_expired(const struct client *client, const struct version *version)
{
    for (size_t i = 0; i < version->files.count; i++)
        if (!version->files.items[i].file->download_urls.count)
            return false;
    return version->last_used > 0 && client->now > version->last_used + UNUSED_VERSION_LIFE;
}

void project_tidy_versions(struct client *client, struct project *project)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (!version->tasks && (is_superseded(version) || has_expired(client, version)))
            remove_version(client, version);
}

static bool has_terms(const struct version *version, const struct version *terms)
{
    return version->origin == ORIGIN_WORKUNIT && version->app == terms->app &&
           version->version_num == terms->version_num && version->avg_ncpus == terms->avg_ncpus &&
           version->gpu_count == terms->gpu_count && text_equal(version->cmdline, terms->cmdline) &&
           text_equal(version->gpu_type, terms->gpu_type) &&
           text_equal(version->platform, terms->platform) &&
           text_equal(version->plan_class, terms->plan_class);
}

/* A workunit that states its own resources runs on a copy of its version that has them. */
static void take_terms(struct client *client, struct task *task)
{
    const struct version *base = task->version;
    struct version *terms = task->workunit.terms, *copy = version_new();
    fields_copy(version_fields, FROM_SERVER, copy, base);
    copy->project = base->project;
    copy->app = base->app;
    copy->origin = ORIGIN_WORKUNIT;
    copy->avg_ncpus = terms->avg_ncpus;
    copy->flops = terms->flops > 0 ? terms->flops : base->flops;
    copy->gpu_count = terms->gpu_count;
    text_set(&copy->gpu_type, terms->gpu_type);
    text_set(&copy->cmdline, terms->cmdline ? terms->cmdline : base->cmdline);
    version_free(terms);
    task->workunit.terms = NULL;
    LIST_EACH (known, &task->project->versions, struct version, link)
        if (has_terms(known, copy)) {
            task->version = known;
            version_free(copy);
            return;
        }
    for (size_t i = 0; i < base->files.count; i++) {
        struct file_ref *ref = ARRAY_ADD(copy->files.items, copy->files.count);
        fields_copy(file_ref_fields, EVERYWHERE, ref, &base->files.items[i]);
        ref->file = base->files.items[i].file;
    }
    project_add_version(client, task->version = copy);
}

void project_add_task(struct client *client, struct task *task)
{
    if (task->workunit.terms)
        take_terms(client, task);
    record_adopt(client, &task->record);
    index_add(&task->project->tasks, &task->entry, task->name);
    text_set(&task->workunit.app_name, task->version->app_name);
    task->version->tasks++;
    task->project->sched.suspended_jobs += task->suspended;
    task->job.queue = &task->version->queue;
    task->job.order = task->record.id;
    task->job.fpops = task->workunit.rsc_fpops_est;
    hold_files(&task->workunit.inputs);
    hold_files(&task->outputs);
    if (task->slot != NO_SLOT) {
        slot_take(client, task->slot);
        list_append(&client->slotted, &task->link);
    }
}

void project_remove_task(struct client *client, struct task *task)
{
    struct project *project = task->project;
    record_forget(client, &task->record);
    if (version_moves_files(task->version))
        file_job_end(client, task);
    list_remove(&project->reportable, &task->link);
    index_remove(&project->tasks, &task->entry);
    task->version->tasks--;
    project->sched.suspended_jobs -= task->suspended;
    project->sched.backlog.count--;
    release_files(client, &task->workunit.inputs);
    release_files(client, &task->outputs);
    task_free(task);
}

void project_count_in_backlog(const struct task *task)
{
    struct backlog *backlog = &task->project->sched.backlog;
    if (!backlog->count++)
        *backlog = (struct backlog){ 1, INFINITY, INFINITY, false };
    backlog->oldest = fmin(backlog->oldest, task->completed);
    backlog->deadline = fmin(backlog->deadline, task->job.deadline);
    backlog->urgent |= task->report_immediately || task->job.queue->report_immediately;
}

void project_recount_backlog(struct project *project)
{
    project->sched.backlog.count = 0;
    LIST_EACH (task, &project->reportable, struct task, link)
        project_count_in_backlog(task);
}

static void drop_standalone_transfers(struct client *client, const struct project *project)
{
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        if (transfer->standalone && transfer->file->project == project)
            transfer_unwant(client, transfer);
}

void project_wind_down(struct client *client, struct project *project)
{
    project->sched.resetting = true;
    record_changed(client, &project->record);
    contact_cancel(client, project);
    drop_standalone_transfers(client, project);
    INDEX_EACH (task, &project->tasks, struct task)
        task_discard(client, task);
}

static void empty(struct client *client, struct project *project)
{
    drop_standalone_transfers(client, project); /* none is moving, so they end at once */
    LIST_EACH (version, &project->versions, struct version, link)
        remove_version(client, version);
    INDEX_EACH (file, &project->files, struct file) {
        file->sticky = file->of_project = file->of_prefs = false;
        project_tidy_file(client, file);
    }
    INDEX_EACH (app, &project->apps, struct app) {
        record_forget(client, &app->record);
        index_remove(&project->apps, &app->entry);
        app_free(app);
    }
}

void project_review(struct client *client, struct project *project)
{
    /* A managed project stays until its manager has heard of its last work. */
    bool is_done = project->detach_when_done && !project->managed;
    if (project->busy || project->tasks.head || !(project->sched.resetting || is_done))
        return;
    empty(client, project);
    if (project->leaving || is_done) {
        say(client, project, LOG_INFO, _("Detached"));
        record_forget(client, &project->record);
        workload_remove(&client->workload, &project->sched);
        project_free(project);
        return;
    }
    project->sched.resetting = false;
    project->failures_in_a_row = 0;
    project->sched.failing_until = 0;
    project->sched.correction = 1;
    record_changed(client, &project->record);
}
