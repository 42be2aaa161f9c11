/* The files that no task uses: sticky files, project files such as icons, those that the
 * project's preferences name, and unused ones that came with BOINC's state. */
#include "client/core/projects/projects.h"
#include "client/core/transfers/transfers.h"

void sticky_files_set_app_files(struct client *client, struct project *project)
{
    const struct project_prefs *prefs = &project->prefs;
    for (size_t i = 0; i < prefs->app_file_names.count; i++) {
        if (index_find(&project->files, prefs->app_file_names.items[i]))
            continue;
        struct file *file = file_new();
        file->project = project;
        text_set(&file->name, prefs->app_file_names.items[i]);
        strings_add(&file->download_urls, prefs->app_file_urls.items[i]);
        project_add_file(client, file);
    }
    INDEX_EACH (file, &project->files, struct file)
        if (file->of_prefs != strings_contain(&prefs->app_file_names, file->name)) {
            file->of_prefs = !file->of_prefs;
            record_touched(client, &file->record);
        }
}

void sticky_files_release(struct client *client, struct project *project,
                          const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++) {
        struct file *file = INDEX_FIND(&project->files, names->items[i], struct file);
        if (file) {
            file->sticky = false;
            record_touched(client, &file->record);
        }
    }
}

void sticky_files_sweep(struct client *client, struct project *project)
{
    INDEX_EACH (file, &project->files, struct file) {
        if (file->sticky && file->sticky_until > 0 && file->sticky_until <= client->now) {
            file->sticky = false;
            record_touched(client, &file->record);
        }
        struct transfer *transfer = file->transfer;
        bool is_wanted = (file->of_project || file->of_prefs || (file->sticky && !file->users)) &&
                         file->download_urls.count && !project->sched.resetting;
        if (transfer && transfer_is_upload(transfer))
            continue;
        if (is_wanted && !file->present)
            transfer_want(client, file, false);
        else if (transfer && transfer->standalone)
            transfer_unwant(client, transfer); /* which tidies the file away */
        else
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
