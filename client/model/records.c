#include "client/model/model.h"

struct project *project_new(void)
{
    struct project *project = NEW(struct project);
    project->record.kind = RECORD_PROJECT;
    project->sched.share = 100;
    project->sched.correction = 1;
    project->manager_share = project->user_share = -1;
    return project;
}

struct app *app_new(void)
{
    struct app *app = NEW(struct app);
    app->record.kind = RECORD_APP;
    return app;
}

struct file *file_new(void)
{
    struct file *file = NEW(struct file);
    file->record.kind = RECORD_FILE;
    return file;
}

struct version *version_new(void)
{
    struct version *version = NEW(struct version);
    version->record.kind = RECORD_VERSION;
    return version;
}

struct task *task_new(void)
{
    struct task *task = NEW(struct task);
    task->record.kind = RECORD_TASK;
    task->job.state = JOB_HIDDEN;
    task->slot = NO_SLOT;
    return task;
}

void file_refs_free(struct file_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++)
        fields_free(file_ref_fields, &refs->items[i]);
    free(refs->items);
    *refs = (struct file_refs){ 0 };
}

void workunit_free(struct workunit *workunit)
{
    fields_free(workunit_fields, workunit);
    file_refs_free(&workunit->inputs);
    if (workunit->terms)
        version_free(workunit->terms);
    workunit->terms = NULL;
}

static void waiters_free(struct waiter *waiters)
{
    for (size_t kind = 0; waiters && kind < WAIT_KINDS; kind++) {
        struct wait *wait = waiters[kind].wait;
        if (wait)
            list_remove(&wait->waiters, &waiters[kind].link);
        if (wait && !wait->waiters.count)
            free(wait);
    }
    free(waiters);
}

void task_free(struct task *task)
{
    fields_free(task_fields, task);
    workunit_free(&task->workunit);
    file_refs_free(&task->outputs);
    waiters_free(task->waiters);
    free(task->deferral);
    free(task);
}

void version_free(struct version *version)
{
    fields_free(version_fields, version);
    file_refs_free(&version->files);
    version_tuning_free(&version->tuning);
    free(version);
}

void file_free(struct file *file)
{
    fields_free(file_fields, file);
    free(file->transfer);
    free(file);
}

void app_free(struct app *app)
{
    fields_free(app_fields, app);
    free(app);
}

void project_free(struct project *project)
{
    INDEX_EACH (task, &project->tasks, struct task) {
        index_remove(&project->tasks, &task->entry);
        task_free(task);
    }
    LIST_EACH (version, &project->versions, struct version, link)
        version_free(version);
    INDEX_EACH (file, &project->files, struct file) {
        index_remove(&project->files, &file->entry);
        file_free(file);
    }
    INDEX_EACH (app, &project->apps, struct app) {
        index_remove(&project->apps, &app->entry);
        app_free(app);
    }
    fields_free(project_fields, project);
    fields_free(account_info_fields, &project->account);
    fields_free(project_prefs_fields, &project->prefs);
    for (size_t i = 0; i < project->server_count; i++)
        free(project->servers[i].origin);
    free(project->servers);
    free(project->escaped);
    free(project);
}

const char *project_title(const struct project *project)
{
    return project->account.project_name ? project->account.project_name : project->url;
}

bool project_has_url(const struct project *project, const char *url)
{
    return url_same_project(url, project->url) ||
           (project->moved_to && url_same_project(url, project->moved_to));
}

bool project_is_listed(const struct project *project, const struct strings *urls)
{
    for (size_t i = 0; i < urls->count; i++)
        if (project_has_url(project, urls->items[i]))
            return true;
    return false;
}

struct version *project_version(const struct project *project, const char *app_name,
                                const char *platform, int version_num, const char *plan_class)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (version->origin != ORIGIN_WORKUNIT && version->version_num == version_num &&
            text_equal(version->app_name, app_name) && text_equal(version->platform, platform) &&
            text_equal(version->plan_class, plan_class))
            return version;
    return NULL;
}

bool version_api_from(const struct version *version, int major, int minor)
{
    char *rest = NULL;
    long own_major = strtol(text_or_empty(version->api_version), &rest, 10);
    long own_minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return own_major > major || (own_major == major && own_minor >= minor);
}

struct proof file_proof(const struct file *file)
{
    struct proof proof = { 0 };
    text_set(&proof.md5, file->md5);
    if (file->must_be_signed || !file->md5) {
        text_set(&proof.signature, file->signature);
        text_set(&proof.key, file->signing_key ? file->signing_key : file->project->code_sign_key);
    }
    return proof;
}

bool version_moves_files(const struct version *version)
{
    return !version->files.count && text_equal(version->app_name, FILE_JOB_APP);
}

bool transfer_is_upload(const struct transfer *transfer)
{
    return transfer->class == TRANSFER_UP;
}

const struct strings *transfer_urls(const struct transfer *transfer)
{
    const struct file *file = transfer->file;
    return transfer_is_upload(transfer) ? &file->upload_urls : &file->download_urls;
}

const char *transfer_url(const struct transfer *transfer)
{
    const struct strings *urls = transfer_urls(transfer);
    return urls->count ? urls->items[transfer->url % urls->count] : "";
}

enum runtime_kind plan_class_runtime(const char *plan_class)
{
    static const struct {
        const char *word; /* that a plan class holds */
        enum runtime_kind kind;
    } marks[] = { { "vbox", RUNTIME_VM },
                  { "docker", RUNTIME_CONTAINER },
                  { "podman", RUNTIME_CONTAINER } };
    for (size_t i = 0; plan_class && i < COUNT(marks); i++)
        if (strstr(plan_class, marks[i].word))
            return marks[i].kind;
    return RUNTIME_NATIVE;
}

enum runtime_kind task_runtime(const struct task *task)
{
    enum runtime_kind kind = plan_class_runtime(task->version->plan_class);
    return kind == RUNTIME_NATIVE ? plan_class_runtime(task->workunit.plan_class) : kind;
}

bool task_has_checkpoint(const struct task *task)
{
    return task->checkpoint.elapsed > 0 && task_runtime(task) != RUNTIME_CONTAINER;
}

bool task_can_run(const struct task *task)
{
    return !task->lacks_runtime;
}

static bool refers_to(const struct file_refs *refs, const struct file *file)
{
    for (size_t i = 0; i < refs->count; i++)
        if (refs->items[i].file == file)
            return true;
    return false;
}

bool task_uses(const struct task *task, const struct file *file)
{
    return refers_to(&task->version->files, file) || refers_to(&task->workunit.inputs, file);
}

void file_forget_output(struct file *file)
{
    file->present = file->uploaded = false;
    file->resend = true;
}

void task_unfinish(struct task *task)
{
    task->completed = task->cpu_time = task->job.elapsed = task->job.fraction = task->accounted = 0;
    task->checkpoint = (struct checkpoint){ 0 };
    text_set(&task->stderr_text, NULL);
    for (size_t i = 0; i < task->outputs.count; i++)
        file_forget_output(task->outputs.items[i].file);
}

struct transfer *task_awaited(const struct task *task, size_t *place)
{
    size_t first = 0;
    for (size_t kind = 0; task->waiters && kind < WAIT_KINDS; kind++) {
        const struct wait *wait = task->waiters[kind].wait;
        size_t end = first + (wait ? wait->count : 0);
        while (wait && *place < end) {
            struct transfer *transfer = wait->needs[(*place)++ - first].transfer;
            if (transfer)
                return transfer;
        }
        first = end;
    }
    return NULL;
}

bool task_has_process(const struct task *task)
{
    return task->state >= TASK_RUNNING && task->state <= TASK_STOPPING;
}

bool task_is_computing(const struct task *task)
{
    return task->state == TASK_RUNNING || task->state == TASK_RESTING;
}

bool task_has_begun(const struct task *task)
{
    return task->state > TASK_READY || task->checkpoint.elapsed > 0 || task->has_run;
}

const char *task_prefix(const struct task *task, const struct file_refs *refs)
{
    return refs == &task->version->files ? NULL : task->version->file_prefix;
}

bool task_copies(const struct task *task, const struct file_refs *refs, size_t index)
{
    return refs->items[index].copy_file || task_prefix(task, refs);
}

bool task_copies_any(const struct task *task, const struct file_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++)
        if (task_copies(task, refs, i))
            return true;
    return false;
}

enum result_state task_result_state(const struct task *task)
{
    if (task->failure)
        return (enum result_state)task->failure;
    switch (task->state) {
    case TASK_NEW:
    case TASK_DOWNLOADING:
        return RESULT_DOWNLOADING;
    case TASK_COLLECTING:
    case TASK_UPLOADING:
        return RESULT_UPLOADING;
    case TASK_REPORTABLE:
        return RESULT_UPLOADED;
    default:
        return RESULT_DOWNLOADED;
    }
}

char *project_path(const struct project *project)
{
    return text_format("projects/%s", project->escaped);
}

char *file_path(const struct file *file)
{
    return text_format("projects/%s/%s", file->project->escaped, file->name);
}

char *file_partial_path(const struct file *file)
{
    return text_format("projects/%s/%s%%", file->project->escaped, file->name);
}

char *file_boinc_partial_path(const struct file *file)
{
    return text_format("projects/%s/%s%s", file->project->escaped, file->name,
                       file->download_gzipped ? ".gzt" : "");
}

char *slot_path(int slot)
{
    return text_format("slots/%d", slot);
}

char *task_slot_label(const struct task *task)
{
    return text_format("%s/%s", task->project->escaped, task->name);
}

struct version version_in_force(const struct version *version)
{
    struct version view = *version;
    view.avg_ncpus = version->tuning.cpus;
    view.gpu_count = version->tuning.gpus;
    if (version->user_cmdline)
        view.cmdline = version->user_cmdline;
    return view;
}
