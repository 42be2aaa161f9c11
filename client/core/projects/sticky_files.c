/* The files that no task holds: sticky ones, a project's own, and what an adopted state left. */
#include "client/core/projects/projects.h"
#include "client/core/transfers/transfers.h"

static void sweep_files(struct client *client, struct project *project)
{
    INDEX_EACH (file, &project->files, struct file) {
        if (file->sticky && file->sticky_until > 0 && file->sticky_until <= client->now) {
            file->sticky = false;
            record_touched(client, &file->record);
        }
        if (file->of_project && !file->present && !project->sched.resetting)
            transfer_want(client, file, false);
        project_tidy_file(client, file);
    }
}

static void take_project_files(struct client *client, struct project *project,
                               const struct file_refs *refs)
{
    INDEX_EACH (file, &project->files, struct file)
        if (file->of_project) {
            file->of_project = false;
            record_touched(client, &file->record);
        }
    for (size_t i = 0; i < refs->count; i++) {
        const struct file_ref *ref = &refs->items[i];
        struct file *file = INDEX_FIND(&project->files, text_or_empty(ref->file_name), struct file);
        if (!file || !file->download_urls.count)
            continue;
        file->of_project = true;
        text_set(&file->open_name, file_name_is_safe(ref->open_name) ? ref->open_name : NULL);
        record_touched(client, &file->record);
    }
}

void sticky_files_take_reply(struct client *client, struct project *project, struct reply *reply)
{
    if (reply->has_project_files)
        take_project_files(client, project, &reply->project_files);
    sweep_files(client, project);
}

void sticky_files_begin(struct client *client, struct project *project)
{
    size_t untouched = 0;
    INDEX_EACH (task, &project->tasks, struct task)
        untouched += task->state == TASK_READY && !task_can_run(task);
    if (untouched)
        say(client, project, LOG_ALERT, "%s",
            message_plural(
                "%zu task needs VirtualBox or a container, which Gleaner does not run. It is "
                "left untouched: go back to BOINC to finish it, or abort it",
                "%zu tasks need VirtualBox or a container, which Gleaner does not run. They "
                "are left untouched: go back to BOINC to finish them, or abort them",
                untouched, untouched)
                .text);
    sweep_files(client, project);
}
