#include "client/model/model.h"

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
