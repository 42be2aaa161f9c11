/* The files that no task uses: sticky files, project files such as icons, and unused ones that came
 * with BOINC's state. */
#include "client/core/projects/projects.h"
#include "client/core/transfers/transfers.h"

void sticky_files_sweep(struct client *client, struct project *project)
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

void sticky_files_set_project_files(struct client *client, struct project *project,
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
