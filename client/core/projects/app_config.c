/* Applies the user's app_config.xml and <exclude_gpu> to a project and its app versions. */
#include "client/core/projects/projects.h"

/* The instances of a resource that are barred to an app, or with NULL to the whole project. */
static enum app_conditions conditions_of(const struct project *project,
                                         const struct settings *settings)
{
    if (project_is_listed(project, &settings->unconfined))
        return APPS_UNCONFINED;
    for (size_t i = 0; i < settings->grant_count; i++)
        if (settings->grants[i].allow_device.count &&
            project_has_url(project, settings->grants[i].url))
            return APPS_GRANTED_DEVICES;
    return APPS_CONFINED;
}

static uint64_t excluded_devices(const struct client *client, const struct project *project, int r,
                                 const char *app)
{
    const struct overrides *overrides = &client->settings.overrides;
    const struct resource *resource = &client->workload.resources[r];
    uint64_t excluded = 0;
    for (int instance = 0; r != CPU && instance < resource->count; instance++) {
        const struct device *card =
            devices_instance(&client->machine.devices, resource->name, instance);
        if (resource->cards[instance].suspended ||
            (card && card->needs && card->needs > conditions_of(project, &client->settings)))
            excluded |= device_bit(instance);
    }
    for (size_t i = 0; r != CPU && i < overrides->exclusion_count; i++) {
        const struct gpu_exclusion *rule = &overrides->exclusions[i];
        if (client_find_project(client, rule->url) != project ||
            (rule->type && text_compare_folded(rule->type, resource->name) != 0) ||
            (rule->app && !text_equal(rule->app, app)))
            continue;
        for (int instance = 0; instance < resource->count; instance++)
            if (rule->device_num < 0 ||
                rule->device_num ==
                    devices_instance(&client->machine.devices, resource->name, instance)->number)
                excluded |= device_bit(instance);
    }
    return excluded;
}

void overrides_apply_to_project(const struct client *client, struct project *project)
{
    const struct app_config *config = overrides_find(&client->settings.overrides, project->url);
    project->sched.quota.most = config ? config->project_max_concurrent : 0;
    for (int r = 0; r < client->workload.resource_count; r++)
        project->sched.rsc[r].excluded = excluded_devices(client, project, r, NULL);
}

static void apply_app(const struct app_override *app, struct version *version,
                      struct version_queue *queue)
{
    if (app->max_concurrent > 0)
        queue->quota->most = app->max_concurrent;
    queue->fraction_exact |= app->fraction_done_exact;
    queue->report_immediately |= app->report_results_immediately;
    if (queue->resource != CPU && app->gpu_usage > 0 && app->cpu_usage > 0) {
        queue->gpus = app->gpu_usage;
        queue->cpus = app->cpu_usage;
        version->tuning.by_user = true;
    }
}

void overrides_apply_to_version(const struct client *client, struct version *version,
                                struct version_queue *queue)
{
    const struct app_config *config =
        overrides_find(&client->settings.overrides, version->project->url);
    queue->devices &=
        ~excluded_devices(client, version->project, queue->resource, version->app_name);
    queue->quota = &version->app->quota;
    queue->quota->most = 0;
    queue->report_immediately = config && config->report_results_immediately;
    version->user_cmdline = NULL;
    version->tuning.by_user = false;
    for (size_t i = 0; config && i < config->app_count; i++)
        if (text_equal(config->apps[i].name, version->app_name))
            apply_app(&config->apps[i], version, queue);
    for (size_t i = 0; config && i < config->version_count; i++) {
        const struct version_override *user = &config->versions[i];
        if (!text_equal(user->app_name, version->app_name) ||
            !text_equal(user->plan_class, version->plan_class))
            continue;
        version->tuning.by_user |= user->avg_ncpus > 0 || user->ngpus > 0;
        if (user->avg_ncpus > 0)
            queue->cpus = user->avg_ncpus;
        if (user->ngpus > 0 && queue->resource != CPU)
            queue->gpus = user->ngpus;
        if (user->cmdline)
            version->user_cmdline = user->cmdline;
    }
}
