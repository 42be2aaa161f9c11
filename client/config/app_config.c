/* Reads a project's app_config.xml. */
#include <math.h>

#include "client/config/private.h"

#define USAGE_LEAST 0.001

/* Complains of an unknown app. Its entry is kept, since the project may send that app later. */
static void check_app(struct config_file *file, const struct xml_node *node,
                      const struct project *project, const char *tag, const char *name)
{
    if (!name) {
        config_file_fault(file, node, _("<%s> needs a <%s>"), node->name, tag);
    } else if (project->apps.head && !index_find(&project->apps, name)) {
        struct buf known = { 0 };
        INDEX_EACH (app, &project->apps, struct app)
            buf_printf(&known, "%s%s", known.size ? ", " : "", app->name);
        config_file_fault(file, node, _("the project has sent no app named \"%.60s\", only %.200s"),
                          name, known.data);
        buf_free(&known);
    }
}

static bool is_zero(const struct xml_node *node)
{
    double value = 0;
    return node && text_to_real(node->text, &value) && value == 0;
}

static void read_app(struct config_file *file, const struct xml_node *node,
                     const struct project *project, struct app_override *app)
{
    static const char *const groups[] = { "gpu_versions", NULL };
    static const struct guide limits[] = { { .name = "max_concurrent", .most = INFINITY }, { 0 } };
    static const struct guide usages[] = {
        { .name = "gpu_usage", .least = USAGE_LEAST, .most = DEVICES_MAX },
        { .name = "cpu_usage", .most = INFINITY },
        { 0 }
    };
    const struct xml_node *gpu = xml_child(node, "gpu_versions");
    if (is_zero(xml_child(gpu, "gpu_usage")) && is_zero(xml_child(gpu, "cpu_usage")))
        gpu = NULL; /* so BOINC writes an app for which none is set */
    config_file_read(file, node, &(struct section){ app_override_fields, limits, groups }, app);
    config_file_read(file, gpu, &(struct section){ gpu_versions_fields, usages, NULL }, app);
    if (gpu && (app->gpu_usage <= 0 || app->cpu_usage <= 0))
        config_file_fault(
            file, gpu,
            _("<gpu_versions> applies only if gpu_usage and cpu_usage are both above 0"));
    check_app(file, node, project, "name", app->name);
}

static void read_version(struct config_file *file, const struct xml_node *node,
                         const struct project *project, struct version_override *version)
{
    static const struct guide usages[] = { { .name = "avg_ncpus", .most = INFINITY },
                                           { .name = "ngpus", .most = DEVICES_MAX },
                                           { 0 } };
    config_file_read(file, node, &(struct section){ version_override_fields, usages, NULL },
                     version);
    if (version->ngpus > 0)
        version->ngpus = fmax(version->ngpus, USAGE_LEAST);
    check_app(file, node, project, "app_name", version->app_name);
}

void config_read_app_config(struct config *config, const struct project *project,
                            struct overrides *overrides)
{
    static const char *const texts[] = { "cmdline", NULL };
    static const char *const groups[] = { "app", "app_version", NULL };
    static const struct xml_dialect dialect = { "app_config", texts, NULL, XML_FOLD_CASE };
    static const struct guide limits[] = { { .name = "project_max_concurrent", .most = INFINITY },
                                           { 0 } };
    char *path = text_format("projects/%s/" APP_CONFIG_FILE, project->escaped);
    struct config_file file = config_file_open(config, path, &dialect);
    if (file.root) {
        struct app_config *own = ARRAY_ADD(overrides->configs, overrides->config_count);
        own->url = xstrdup(project->url);
        config_file_read(&file, file.root, &(struct section){ app_config_fields, limits, groups },
                         own);
        XML_EACH (node, file.root)
            if (xml_is(node, "app"))
                read_app(&file, node, project, ARRAY_ADD(own->apps, own->app_count));
            else if (xml_is(node, "app_version"))
                read_version(&file, node, project, ARRAY_ADD(own->versions, own->version_count));
    }
    config_file_close(&file);
    free(path);
}
