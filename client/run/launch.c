/* Decides how a task's app is started: by which runtime, at what priority, and how confined. */
#include "client/proto/proto.h"
#include "client/run/process.h"

/* A container's wrapper does not just wait: all that the job starts gets its priority. */
static enum child_priority priority_for(const struct client *client, const struct task *task)
{
    const struct options *options = &client->settings.options;
    const struct version *version = task->version;
    bool special = version->gpu_type || version->queue.cpus < 1 ||
                   (version->is_wrapper && task_runtime(task) != RUNTIME_CONTAINER);
    int chosen = special ? options->process_priority_special : options->process_priority;
    if (options->no_priority_change)
        return PRIORITY_UNCHANGED;
    return chosen >= 0 ? (enum child_priority)chosen : special ? PRIORITY_LOW : PRIORITY_IDLE;
}

void launch_confine(struct launch *launch, const struct run *run)
{
    char *temporary = slot_temporary_path(launch->directory);
    launch->sandbox = run->sandbox;
    launch->home = text_format("%s/%s/.home", run->directory, launch->project_directory);
    launch->temporary = text_format("%s/%s", run->directory, temporary);
    free(temporary);
}

/* No exemption covers a container task, since nobody signs its job. */
static bool is_confined(const struct run *run, const struct task *task)
{
    enum runtime_kind kind = task_runtime(task);
    return run->sandbox && kind != RUNTIME_VM &&
           (kind == RUNTIME_CONTAINER ||
            !project_is_listed(task->project, &run->client->settings.unconfined));
}

const struct runtime *launch_plan(struct launch *launch, struct run *run, const struct task *task)
{
    const struct settings *settings = &run->client->settings;
    const struct project *project = task->project;
    launch->directory = slot_path(task->slot);
    launch->project_directory = project_path(project);
    launch->library_path = text_format("../../projects/%s:.:../..", project->escaped);
    launch->priority = priority_for(run->client, task);
    launch->shares_files = graphics_app_of(task->version) != NULL;
    launch->uses_gpu = task->version->gpu_type;
    strings_copy(&launch->passed, &settings->own.app_environment);
    if (is_confined(run, task))
        launch_confine(launch, run);
    for (size_t i = 0; project->anonymous && i < task->version->files.count; i++)
        *ARRAY_ADD(launch->own_files.items, launch->own_files.count) =
            file_path(task->version->files.items[i].file);
    for (size_t i = 0; launch->sandbox && i < settings->grant_count; i++)
        if (project_has_url(project, settings->grants[i].url))
            grants_add(&launch->grants, &settings->grants[i]);

    const struct runtime *runtime = runtime_of(task_runtime(task));
    if (task_runtime(task) == RUNTIME_NATIVE && launch->grants.allow_namespaces &&
        enclosed_runtime.launch)
        runtime = &enclosed_runtime;
    if (runtime->prepare)
        runtime->prepare(run, launch);
    if (task_runtime(task) == RUNTIME_CONTAINER)
        stores_note_use(run->stores, project);
    return runtime;
}

void launch_free(struct launch *launch)
{
    strings_free(&launch->words);
    strings_free(&launch->passed);
    strings_free(&launch->variables);
    strings_free(&launch->own_files);
    fields_free(grants_fields, &launch->grants);
    enclosure_free(launch->enclosure);
    free(launch->arguments);
    free(launch->directory);
    free(launch->library_path);
    free(launch->project_directory);
    free(launch->home);
    free(launch->temporary);
}
