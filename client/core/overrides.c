#include "client/core/overrides.h"

#include "client/core/internal.h"
#include "lib/url.h"

const struct field app_config_fields[] = {
    FIELD(struct app_config, url, 0),
    FIELD(struct app_config, project_max_concurrent, IN_FILE),
    FIELD(struct app_config, report_results_immediately, IN_FILE),
    { 0 },
};

const struct field app_override_fields[] = {
    FIELD(struct app_override, name, IN_FILE),
    FIELD(struct app_override, max_concurrent, IN_FILE),
    FIELD(struct app_override, fraction_done_exact, IN_FILE),
    FIELD(struct app_override, report_results_immediately, IN_FILE),
    { 0 },
};

const struct field gpu_versions_fields[] = {
    FIELD(struct app_override, gpu_usage, IN_FILE),
    FIELD(struct app_override, cpu_usage, IN_FILE),
    { 0 },
};

const struct field version_override_fields[] = {
    FIELD(struct version_override, app_name, IN_FILE),
    FIELD(struct version_override, plan_class, IN_FILE),
    FIELD(struct version_override, cmdline, IN_FILE),
    FIELD(struct version_override, avg_ncpus, IN_FILE),
    FIELD(struct version_override, ngpus, IN_FILE),
    { 0 },
};

const struct field gpu_exclusion_fields[] = {
    FIELD(struct gpu_exclusion, url, IN_FILE),
    FIELD(struct gpu_exclusion, type, IN_FILE),
    FIELD(struct gpu_exclusion, app, IN_FILE),
    FIELD(struct gpu_exclusion, device_num, IN_FILE),
    { 0 },
};

void overrides_free(struct overrides *overrides)
{
    for (size_t i = 0; i < overrides->config_count; i++) {
        struct app_config *config = &overrides->configs[i];
        for (size_t j = 0; j < config->app_count; j++)
            fields_free(app_override_fields, &config->apps[j]);
        for (size_t j = 0; j < config->version_count; j++)
            fields_free(version_override_fields, &config->versions[j]);
        fields_free(app_config_fields, config);
        free(config->apps);
        free(config->versions);
    }
    for (size_t i = 0; i < overrides->exclusion_count; i++)
        fields_free(gpu_exclusion_fields, &overrides->exclusions[i]);
    free(overrides->configs);
    free(overrides->exclusions);
    *overrides = (struct overrides){ 0 };
}

struct app_config *overrides_find(const struct overrides *overrides, const char *url)
{
    for (size_t i = 0; i < overrides->config_count; i++)
        if (url_same_project(overrides->configs[i].url, url))
            return &overrides->configs[i];
    return NULL;
}

/* The instances of a resource that are barred to an app, or with NULL to the whole project. */
static uint64_t excluded_devices(const struct client *client, const struct project *project, int r,
                                 const char *app)
{
    const struct overrides *overrides = &client->settings.overrides;
    const struct resource *resource = &client->workload.resources[r];
    uint64_t excluded = 0;
    for (int instance = 0; r != CPU && instance < resource->count; instance++)
        excluded |= resource->cards[instance].suspended ? device_bit(instance) : 0;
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
    project->supplier.quota.most = config ? config->project_max_concurrent : 0;
    for (int r = 0; r < client->workload.resource_count; r++)
        project->supplier.supplies[r].excluded = excluded_devices(client, project, r, NULL);
}

static void apply_app(const struct app_override *app, struct lane *lane)
{
    if (app->max_concurrent > 0)
        lane->quota->most = app->max_concurrent;
    lane->fraction_exact |= app->fraction_done_exact;
    lane->report_immediately |= app->report_results_immediately;
    if (lane->resource != CPU && app->gpu_usage > 0 && app->cpu_usage > 0) {
        lane->gpus = app->gpu_usage;
        lane->cpus = app->cpu_usage;
    }
}

void overrides_apply_to_version(const struct client *client, struct version *version,
                                struct lane *lane)
{
    const struct app_config *config =
        overrides_find(&client->settings.overrides, version->project->url);
    lane->devices &= ~excluded_devices(client, version->project, lane->resource, version->app_name);
    lane->quota = &version->app->quota;
    lane->quota->most = 0;
    lane->report_immediately = config && config->report_results_immediately;
    version->user_cmdline = NULL;
    for (size_t i = 0; config && i < config->app_count; i++)
        if (text_equal(config->apps[i].name, version->app_name))
            apply_app(&config->apps[i], lane);
    for (size_t i = 0; config && i < config->version_count; i++) {
        const struct version_override *user = &config->versions[i];
        if (!text_equal(user->app_name, version->app_name) ||
            !text_equal(user->plan_class, version->plan_class))
            continue;
        if (user->avg_ncpus > 0)
            lane->cpus = user->avg_ncpus;
        if (user->ngpus > 0 && lane->resource != CPU)
            lane->gpus = user->ngpus;
        if (user->cmdline)
            version->user_cmdline = user->cmdline;
    }
}

struct version version_in_force(const struct version *version)
{
    struct version view = *version;
    view.avg_ncpus = version->lane.cpus;
    view.gpu_count = version->lane.gpus;
    if (version->user_cmdline)
        view.cmdline = version->user_cmdline;
    return view;
}
