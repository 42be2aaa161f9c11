/* What the user has set for single projects and apps: app_config.xml and <exclude_gpu>. These never
 * overwrite a server's values in the records, so removing a setting restores the server's. */
#pragma once

#include "lib/util/util.h"

struct app_override {
    char *name;
    int max_concurrent;
    bool fraction_done_exact, report_results_immediately;
    double gpu_usage, cpu_usage;
};

struct version_override {
    char *app_name, *plan_class, *cmdline;
    double avg_ncpus, ngpus;
};

struct app_config {
    char *url; /* of its project */
    int project_max_concurrent;
    bool report_results_immediately;
    struct app_override *apps;
    struct version_override *versions;
    size_t app_count, version_count;
};

struct gpu_exclusion {
    char *url, *type, *app; /* a NULL type or app is any */
    int device_num;         /* -1 for all */
};

struct overrides {
    struct app_config *configs;
    struct gpu_exclusion *exclusions;
    size_t config_count, exclusion_count;
};

extern const struct field app_config_fields[], app_override_fields[], gpu_versions_fields[];
extern const struct field version_override_fields[], gpu_exclusion_fields[];

void overrides_free(struct overrides *);
/* A project's app_config, or NULL. */
struct app_config *overrides_find(const struct overrides *, const char *url);
