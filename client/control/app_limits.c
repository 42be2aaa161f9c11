/* The limits of app_config.xml that people most often want: how many tasks of a project or an app
 * run at once, and how many share a GPU. The rest of that file is left as it is. */
#include "client/control/changes.h"

#define ROOT "app_config"

enum { GPU_TASKS_MOST = 64 };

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

/* An empty element is 0, which takes the limit away. */
static bool read_count(struct call *call, const char *element, int most, int *count)
{
    const char *text = xml_child_text(call->request, element);
    *count = 0;
    return !*text || (!text[strspn(text, DIGITS)] && text_to_int(text, count) && *count <= most) ||
           error_set(&call->error, ERR_INVALID,
                     _("the number of tasks must be a whole one from 0 to %d, not \"%.60s\""), most,
                     text);
}

static bool change_concurrency(struct call *call, const char *path, const struct app *app)
{
    int count = 0;
    if (!read_count(call, "max_concurrent", UINT16_MAX, &count))
        return false;
    struct config_place place = { .root = ROOT, .name = "project_max_concurrent" };
    if (app)
        place = (struct config_place){ ROOT, "app", app->name, "max_concurrent", false };
    struct strings *values = &call_change(call, path, place)->values;
    if (count)
        *ARRAY_ADD(values->items, values->count) = text_format("%d", count);
    return true;
}

/* BOINC heeds gpu_usage only beside a cpu_usage, so the one in force is written with it. */
static bool change_gpu_tasks(struct call *call, const char *path, const struct app *app)
{
    const struct version *version = app ? gpu_version_of(app) : NULL;
    int count = 0;
    if (!version)
        return error_set(&call->error, ERR_INVALID, _("no app for a GPU is named"));
    if (!read_count(call, "gpu_tasks", GPU_TASKS_MOST, &count))
        return false;
    struct config_place place = { ROOT, "app", app->name, "gpu_versions", true };
    struct strings *values = &call_change(call, path, place)->values;
    if (count)
        *ARRAY_ADD(values->items, values->count) =
            text_format("<gpu_usage>%g</gpu_usage>\n<cpu_usage>%g</cpu_usage>\n",
                        (1000000 / count) / 1e6, greater(version->queue.cpus, 0.001));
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
    bool ok =
        (!xml_child(call->request, "max_concurrent") || change_concurrency(call, path, app)) &&
        (!xml_child(call->request, "gpu_tasks") || change_gpu_tasks(call, path, app));
    free(path);
    return ok;
}
