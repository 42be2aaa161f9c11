/* Gathers all the settings, and itself reads cc_config.xml and gleaner.xml. */
#include <limits.h>
#include <math.h>

#include "client/config/private.h"

/* Older managers write these into every file, and BOINC no longer has them. */
static const char *const obsolete_options[] = { "client_download_url",
                                                "client_new_version_text",
                                                "client_version_check_url",
                                                "network_test_url",
                                                "data_dir",
                                                "zero_debts",
                                                NULL };
static const char *const obsolete_flags[] = { "android_debug", "debt_debug", "std_debug", NULL };
static const struct section options_section = { options_fields, options_guide, obsolete_options };
static const struct section log_flags_section = { log_flags_fields, log_flags_guide,
                                                  obsolete_flags };

struct coproc {
    char *type, *device_nums;
    int count;
    double peak_flops;
    bool non_gpu;
};

/* Adds the devices of a <coproc>. Those beyond the end of <device_nums> are numbered by their
 * place. If that list is bad or too long, adds none and returns false. */
static bool declare(const struct coproc *coproc, struct devices *declared)
{
    const char *rest = text_or_empty(coproc->device_nums);
    size_t before = declared->count;
    for (int i = 0; i < coproc->count; i++) {
        char *end = NULL;
        long number = strtol(rest, &end, 10);
        if (number < 0 || number > INT_MAX)
            break;
        *ARRAY_ADD(declared->items, declared->count) =
            (struct device){ .type = xstrdup(coproc->type),
                             .name = xstrdup(coproc->type),
                             .number = end > rest ? (int)number : i,
                             .opencl_index = -1,
                             .peak_flops = coproc->peak_flops,
                             .non_gpu = coproc->non_gpu,
                             .usable = true };
        rest = end + strspn(end, ", \t\r\n");
    }
    while (*rest && declared->count > before)
        device_free(&declared->items[--declared->count]);
    return !*rest;
}

static void read_coproc(struct config_file *file, const struct xml_node *node,
                        struct devices *declared)
{
    static const struct field fields[] = {
        FIELD(struct coproc, type, IN_FILE),        FIELD(struct coproc, count, IN_FILE),
        FIELD(struct coproc, device_nums, IN_FILE), FIELD(struct coproc, peak_flops, IN_FILE),
        FIELD(struct coproc, non_gpu, IN_FILE),     { 0 },
    };
    static const struct guide ranges[] = { { .name = "count", .most = DEVICES_MAX },
                                           { .name = "peak_flops", .most = INFINITY },
                                           { 0 } };
    struct coproc coproc = { .count = 1 };
    config_file_read(file, node, &(struct section){ fields, ranges, NULL }, &coproc);
    gpu_type_modernise(&coproc.type);
    if (!coproc.type || text_equal(coproc.type, "CPU") ||
        devices_instance(declared, coproc.type, 0))
        config_file_fault(file, node, _("<coproc> needs a <type> of its own"));
    else if (!declare(&coproc, declared))
        config_file_fault(
            file, node, _("<coproc> needs a device number for each of its <count>, not \"%.60s\""),
            coproc.device_nums);
    fields_free(fields, &coproc);
}

static void read_exclusion(struct config_file *file, const struct xml_node *node,
                           struct overrides *overrides)
{
    struct gpu_exclusion rule = { .device_num = -1 };
    struct error error;
    config_file_read(file, node, &(struct section){ .fields = gpu_exclusion_fields }, &rule);
    if (!gpu_exclusion_spell(&rule, &error)) {
        config_file_fault(file, node, _("<exclude_gpu> needs a project's <url>: %s"),
                          error.message);
        fields_free(gpu_exclusion_fields, &rule);
        return;
    }
    *ARRAY_ADD(overrides->exclusions, overrides->exclusion_count) = rule;
}

void proxy_imply_uses(struct proxy *proxy, const struct xml_node *node)
{
    proxy->use_http_proxy |= proxy->http_server_name && !xml_child(node, "use_http_proxy");
    proxy->use_socks_proxy |= proxy->socks_server_name && !xml_child(node, "use_socks_proxy");
    proxy->use_http_auth |= proxy->http_user_name && !xml_child(node, "use_http_auth");
}

static void read_proxy(struct config_file *file, const struct xml_node *node, struct proxy *proxy)
{
    static const char *const detected[] = { "autodetect_protocol", "autodetect_server_name",
                                            "autodetect_port", NULL };
    static const struct section proxy_section = { proxy_fields, NULL, detected };
    config_file_read(file, node, &proxy_section, proxy);
    proxy_imply_uses(proxy, node);
}

static void read_option_groups(struct config_file *file, const struct xml_node *parent,
                               struct settings *settings)
{
    XML_EACH (node, parent)
        if (xml_is(node, "exclude_gpu"))
            read_exclusion(file, node, &settings->overrides);
        else if (xml_is(node, "proxy_info"))
            read_proxy(file, node, &settings->options.proxy);
        else if (xml_is(node, "coproc"))
            read_coproc(file, node, &settings->declared);
}

static void read_options(struct config *config, struct settings *settings)
{
    static const char *const texts[] = { "http_user_passwd", "socks5_user_passwd", NULL };
    static const char *const parts[] = { "options", "log_flags", NULL };
    static const struct xml_dialect dialect = { "cc_config", texts, NULL, XML_FOLD_CASE };
    struct config_file file = config_file_open(config, OPTIONS_FILE, &dialect);
    config_file_expect(&file, parts);
    XML_EACH (node, file.root)
        if (xml_is(node, "options")) {
            config_file_read(&file, node, &options_section, &settings->options);
            read_option_groups(&file, node, settings);
        } else if (xml_is(node, "log_flags")) {
            config_file_read(&file, node, &log_flags_section, &settings->log_flags);
        }
    config_file_close(&file);
}

struct own_project {
    char *url;
    bool allow_plain_http, unconfined, no_watchdog, no_tuning;
    struct grants grants;
};

/* A relative path would mean another place to each app. */
static void keep_absolute(struct config_file *file, const struct xml_node *node,
                          struct strings *paths)
{
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++)
        if (*paths->items[i] == '/') {
            paths->items[kept++] = paths->items[i];
        } else {
            config_file_fault(file, node,
                              _("a granted path must begin with /, and \"%.200s\" does not"),
                              paths->items[i]);
            free(paths->items[i]);
        }
    paths->count = kept;
}

static void take_grants(struct config_file *file, const struct xml_node *node, const char *url,
                        struct grants *given, struct settings *settings)
{
    keep_absolute(file, node, &given->allow_read);
    keep_absolute(file, node, &given->allow_write);
    keep_absolute(file, node, &given->allow_device);
    struct grants *grants = ARRAY_ADD(settings->grants, settings->grant_count);
    grants->url = xstrdup(url);
    grants_add(grants, given);
}

#define GRANT(name) FIELD_AS(#name, struct own_project, grants.name, IN_FILE)

static void read_own_project(struct config_file *file, const struct xml_node *node,
                             struct settings *settings)
{
    static const struct field fields[] = {
        FIELD(struct own_project, url, IN_FILE),
        FIELD(struct own_project, allow_plain_http, IN_FILE),
        FIELD(struct own_project, unconfined, IN_FILE),
        FIELD(struct own_project, no_watchdog, IN_FILE),
        FIELD(struct own_project, no_tuning, IN_FILE),
        GRANT(allow_read),
        GRANT(allow_write),
        GRANT(allow_device),
        GRANT(allow_namespaces),
        { 0 },
    };
    struct own_project project = { 0 };
    struct error error;
    config_file_read(file, node, &(struct section){ .fields = fields }, &project);
    char *url = url_canonical(project.url, &error);
    if (!url)
        config_file_fault(file, node, "%s", error.message);
    if (url && project.allow_plain_http)
        strings_add(&settings->plain_http, url);
    if (url && project.unconfined)
        strings_add(&settings->unconfined, url);
    if (url && project.no_watchdog)
        strings_add(&settings->unwatched, url);
    if (url && project.no_tuning)
        strings_add(&settings->untuned, url);
    if (url)
        take_grants(file, node, url, &project.grants, settings);
    free(url);
    fields_free(fields, &project);
}

static void read_own(struct config *config, struct settings *settings)
{
    static const char *const groups[] = { "project", NULL };
    static const struct xml_dialect dialect = { .root = "gleaner", .options = XML_FOLD_CASE };
    struct config_file file = config_file_open(config, OWN_FILE, &dialect);
    config_file_read(&file, file.root, &(struct section){ own_fields, own_guide, groups },
                     &settings->own);
    XML_EACH (node, file.root)
        if (xml_is(node, "project"))
            read_own_project(&file, node, settings);
    config_file_close(&file);
}

struct settings config_read(struct config *config, const struct client *client)
{
    struct settings settings = settings_default();
    read_options(config, &settings);
    read_own(config, &settings);
    config_read_prices(config, &settings);
    config_read_prefs(config, client, &settings);
    EACH_PROJECT (project, client)
        config_read_app_config(config, project, &settings.overrides);
    return settings;
}
