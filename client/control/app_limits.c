/* The limits of app_config.xml that people most often want: how many tasks of a project or an app
 * run at once, and how many share a GPU. The rest of that file is left as it is. */
#include "client/control/changes.h"

/* The app's latest version for a GPU, or NULL. */
static const struct version *gpu_version_of(const struct app *app)
{
    const struct version *found = NULL;
    LIST_EACH (version, &app->project->versions, struct version, link)
        if (version->app == app && version->gpu_type)
            found = version;
    return found;
}

static void write_app(const struct app *app, const struct app_config *config, struct buf *out)
{
    struct app_override own = { 0 };
    for (size_t i = 0; config && i < config->app_count; i++)
        if (text_equal(config->apps[i].name, app->name))
            own = config->apps[i];
    xml_open(out, "app");
    xml_text(out, "name", app->name);
    xml_text(out, "title", app->user_friendly_name ? app->user_friendly_name : app->name);
    xml_int(out, "max_concurrent", own.max_concurrent);
    xml_flag(out, "uses_gpu", gpu_version_of(app));
    xml_real(out, "gpu_usage", own.gpu_usage);
    xml_close(out, "app");
}

bool handle_get_app_limits(struct call *call)
{
    EACH_PROJECT (project, call->client) {
        const struct app_config *config =
            overrides_find(&call->client->settings.overrides, project->url);
        xml_open(call->out, "project");
        xml_text(call->out, "master_url", project->url);
        xml_text(call->out, "name", project_title(project));
        xml_int(call->out, "max_concurrent", config ? config->project_max_concurrent : 0);
        INDEX_EACH (app, &project->apps, struct app)
            write_app(app, config, call->out);
        xml_close(call->out, "project");
    }
    return true;
}

bool handle_set_app_limits(struct call *call)
{
    const struct project *project = call_project(call, "project_url");
    if (!project)
        return false;
    const char *name = xml_child_text(call->request, "app");
    const struct app *app = INDEX_FIND(&project->apps, name, struct app);
    if (*name && !app)
        return error_set(&call->error, ERR_NOT_FOUND,
                         _("the project has sent no app named \"%.60s\""), name);
    char *path = text_format("projects/%s/" APP_CONFIG_FILE, project->escaped);
    const struct version *version = app ? gpu_version_of(app) : NULL;
    bool ok = changes_read_limits(call_changes(call), call->request, path,
                                  version ? version->queue.cpus : -1, &call->error);
    free(path);
    return ok;
}
