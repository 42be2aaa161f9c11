/* The anonymous platform: a project whose programs the user supplies in app_info.xml. */
#include "client/core/projects/projects.h"

static void declare_file(struct client *client, struct project *project, struct file **offered)
{
    struct file *file = INDEX_FIND(&project->files, (*offered)->name, struct file);
    if (!file) {
        file = *offered;
        *offered = NULL;
        file->project = project;
        project_add_file(client, file);
    } else if (file->is_users && file->present) {
        return;
    }
    file->is_users = file->present = true;
    file->must_be_signed = false;
    file->nbytes = 0;
    text_set(&file->md5, NULL);
    text_set(&file->signature, NULL);
    strings_free(&file->download_urls);
    record_changed(client, &file->record);
}

static void declare_version(struct client *client, struct project *project,
                            struct version **offered)
{
    struct version *version = *offered;
    struct error error;
    text_set(&version->platform, platform_or_native(client, version->platform));
    if (!version_link(project, version, &error)) {
        say(client, project, LOG_FAULT, "app_info.xml: %s", error.message);
        return;
    }
    struct version *known = project_version(project, version->app_name, version->platform,
                                            version->version_num, version->plan_class);
    if (known && !text_equal(known->gpu_type, version->gpu_type)) {
        known->origin = ORIGIN_WORKUNIT; /* its tasks were sent for the other device */
        record_changed(client, &known->record);
        known = NULL;
    }
    if (!known) {
        *offered = NULL;
        version->project = project;
        version->origin = ORIGIN_USER;
        project_add_version(client, version);
        return;
    }
    if (version->flops <= 0)
        version->flops = known->flops; /* the server's estimate */
    fields_copy(version_fields, FROM_SERVER, known, version);
    known->gpu_count = version->gpu_count;
    known->origin = ORIGIN_USER;
    project_replace_files(client, known, &version->files);
}

void anonymous_declare(struct client *client, struct project *project, struct reply *offers)
{
    if (!offers && !project->anonymous)
        return;
    if (project->anonymous != (offers != NULL)) {
        project->anonymous = offers;
        record_changed(client, &project->record);
        say(client, project, LOG_INFO,
            offers ? _("Found app_info.xml: using your own programs")
                   : _("app_info.xml is gone: using the project's programs"));
    }
    LIST_EACH (version, &project->versions, struct version, link)
        if (version->origin == ORIGIN_USER) {
            version->origin = ORIGIN_WITHDRAWN;
            record_touched(client, &version->record);
        }
    for (size_t i = 0; offers && i < offers->app_count; i++)
        intake_app(client, project, &offers->apps[i]);
    for (size_t i = 0; offers && i < offers->file_count; i++)
        declare_file(client, project, &offers->files[i]);
    for (size_t i = 0; offers && i < offers->version_count; i++)
        declare_version(client, project, &offers->versions[i]);
    project_refresh(client, project);
}

bool anonymous_lacks_resource(const struct project *project, int resource)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (version->origin == ORIGIN_USER && version->queue.resource == resource)
            return false;
    return true;
}
