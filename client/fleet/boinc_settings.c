/* The page's operations on settings, made of those by which BOINC's daemon gives and takes its
 * files whole. A file is fetched, changed as Gleaner would change its own, sent back and read
 * again.
 */
#include "client/config/config.h"
#include "client/fleet/private.h"

#define NOT_IN_USE "niu_"

enum { DOCUMENT_LIMIT = 60000 }; /* BOINC's daemon has a buffer of 64 KB for one */

/* A file that BOINC's daemon has get_, set_ and read_ operations for. */
struct document {
    const char *file, *root, *operation, *reading;
};

static const struct document override = { OVERRIDE_FILE, "global_preferences",
                                          "global_prefs_override", "read_global_prefs_override" };
static const struct document options = { OPTIONS_FILE, "cc_config", "cc_config", "read_cc_config" };
static const struct document app_config = { APP_CONFIG_FILE, "app_config", "app_config",
                                            "read_cc_config" };

/* Gives a file's text, with its comments, or an empty one if the host has no such file. `url` names
 * the project of an app_config.xml. */
static bool fetch_text(struct rpc *rpc, const struct document *document, const char *url,
                       struct buf *text, struct error *error)
{
    char *operation = text_format("get_%s", document->operation);
    struct buf reply = { 0 };
    if (url)
        xml_text(&rpc->arguments, "url", url);
    rpc->transcript = &reply;
    const struct xml_node *root = rpc_call(rpc, operation, NULL, error);
    rpc->transcript = NULL;
    bool is_absent = !root && error->code == ERR_REFUSED &&
                     (strstr(error->text, "no prefs") || strstr(error->text, "not found"));
    const char *start = strchr(buf_text(&reply), '\n'),
               *end = strstr(buf_text(&reply), "</boinc_gui");
    if (root && start && end > start) {
        char *content = xstrndup(start, (size_t)(end - start));
        if (*text_trim(content))
            buf_printf(text, "%s\n", text_trim(content));
        free(content);
    }
    buf_free(&reply);
    free(operation);
    return root || is_absent;
}

/* NULL, with no code in the error, if there is no such file. */
static const struct xml_node *fetch_tree(struct rpc *rpc, const struct document *document,
                                         const char *url, struct error *error)
{
    struct buf text = { 0 };
    const struct xml_node *root = NULL;
    if (fetch_text(rpc, document, url, &text, error))
        error->code = 0;
    if (text.size)
        root = xml_reader_finish(rpc_reader(rpc), text.data, text.size, error);
    buf_free(&text);
    return root;
}

static bool send_text(struct rpc *rpc, const struct document *document, const char *url,
                      const struct buf *text, struct error *error)
{
    const char *start = config_root_in(buf_text(text), document->root);
    if (text->size > DOCUMENT_LIMIT || !start)
        return error_set(error, ERR_TOO_BIG, _("BOINC cannot take this %s; edit it on that host"),
                         document->file);
    if (url)
        xml_text(&rpc->arguments, "url", url);
    buf_puts(&rpc->arguments, url ? start : text->data);
    char *operation = text_format("set_%s", document->operation);
    const struct xml_node *root = rpc_call(rpc, operation, NULL, error);
    free(operation);
    return root && boinc_host_has_done(root, error) &&
           rpc_call(rpc, document->reading, NULL, error);
}

static bool change_file(struct rpc *rpc, const struct document *document, const char *url,
                        const struct changes *changes, struct error *error)
{
    bool is_named = false;
    for (size_t i = 0; i < changes->count; i++)
        is_named = is_named || text_equal(changes->items[i].path, document->file);
    struct buf text = { 0 };
    bool ok = !is_named || (fetch_text(rpc, document, url, &text, error) &&
                            changes_edit(changes, document->file, &text, error) &&
                            (!text.size || send_text(rpc, document, url, &text, error)));
    buf_free(&text);
    return ok;
}

/* What the host says of its settings. */
struct boinc_settings {
    const struct xml_node *working, *override, *config;
    struct settings values;
};

static const struct xml_node *block_of(const struct boinc_settings *host,
                                       const struct family *family)
{
    if (family->fields == prefs_fields)
        return host->override;
    return family->part ? xml_child(host->config, family->part) : NULL;
}

/* Whether the host's BOINC has the setting at all. It lists each preference that it knows. */
static bool knows(const struct boinc_settings *host, const struct setting *setting)
{
    if (setting->family->fields == prefs_fields)
        return xml_child(host->working, setting->guide->name);
    return setting->family->fields != own_fields;
}

/* An older BOINC has no second limits for when the host is not in use, so the first hold then. */
static void read_prefs(struct boinc_settings *host)
{
    struct error unused;
    for (const struct field *field = prefs_fields; field->name; field++) {
        const struct xml_node *node = xml_child(host->working, field->name);
        if (!node && text_starts(field->name, NOT_IN_USE))
            node = xml_child(host->working, field->name + strlen(NOT_IN_USE));
        if (node)
            field_read(field, &host->values.prefs, node, &unused);
    }
}

/* Free `values` either way. */
static bool fetch_settings(struct rpc *rpc, struct boinc_settings *host, struct error *error)
{
    struct error unused;
    *host = (struct boinc_settings){ .values = settings_default() };
    host->working = rpc_call(rpc, "get_global_prefs_working", "global_preferences", error);
    if (!host->working)
        return false;
    host->override = fetch_tree(rpc, &override, NULL, error);
    if (!error->code)
        host->config = fetch_tree(rpc, &options, NULL, error);
    read_prefs(host);
    for (const struct family *family = families; family < families + FAMILIES; family++)
        if (family->part)
            fields_read(family->fields, IN_FILE, (char *)&host->values + family->offset,
                        block_of(host, family), &unused);
    return !error->code;
}

/* BOINC does not say whether a preference that is not the host's own comes from an account. */
static void write_setting(const struct boinc_settings *host, const struct setting *setting,
                          struct buf *out)
{
    const struct family *family = setting->family;
    bool is_own = xml_child(block_of(host, family), setting->guide->name);
    setting_write(setting, &host->values,
                  !knows(host, setting)            ? "unknown to BOINC"
                  : is_own                         ? family->file
                  : family->fields == prefs_fields ? "account or default"
                                                   : "default",
                  out);
}

bool boinc_get_settings(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                        struct error *error)
{
    const char *name = xml_child_text(request, "name");
    struct boinc_settings host;
    bool ok = fetch_settings(rpc, &host, error);
    xml_open(out, "settings");
    for (const struct family *family = families; family < families + FAMILIES; family++)
        for (const struct guide *guide = family->guide; guide->name; guide++) {
            struct setting setting = { family, guide,
                                       field_find(family->fields, IN_FILE, guide->name) };
            if (setting.field && (!*name || text_equal(name, guide->name)))
                write_setting(&host, &setting, out);
        }
    xml_close(out, "settings");
    settings_free(&host.values);
    return ok;
}

/* A preset names settings that BOINC lacks. That is no fault if it asks for what then holds anyway.
 */
static bool is_without_effect(const struct boinc_settings *host, const struct changes *changes,
                              const struct change *change, const struct setting *setting)
{
    const char *name = setting->guide->name;
    if (!change->values.count)
        return true;
    for (size_t i = 0; text_starts(name, NOT_IN_USE) && i < changes->count; i++) {
        const struct change *first = &changes->items[i];
        if (text_equal(first->place.name, name + strlen(NOT_IN_USE)) && first->values.count)
            return text_equal(first->values.items[0], change->values.items[0]);
    }
    const void *record = (const char *)&host->values + setting->family->offset;
    return setting->field->type == FIELD_REAL &&
           FIELD_VALUE(double, setting->field, record) == strtod(change->values.items[0], NULL);
}

static bool check_changes(const struct boinc_settings *host, const struct changes *changes,
                          struct error *error)
{
    struct setting setting;
    struct error unused;
    for (const struct change *each = changes->items; each < changes->items + changes->count; each++)
        if (setting_find(each->place.name, &setting, &unused) && !knows(host, &setting) &&
            !is_without_effect(host, changes, each, &setting))
            return error_set(error, ERR_NO_OPERATION,
                             _("The BOINC on that host has no setting %s, so nothing is changed"),
                             setting.guide->name);
    return true;
}

/* For set_setting and set_settings. */
bool boinc_set_settings(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                        struct error *error)
{
    struct changes changes = { 0 };
    struct boinc_settings before = { 0 }, after = { 0 };
    bool ok = changes_read_settings(&changes, request, rpc->language, error) &&
              fetch_settings(rpc, &before, error) && check_changes(&before, &changes, error) &&
              change_file(rpc, &override, NULL, &changes, error) &&
              change_file(rpc, &options, NULL, &changes, error) &&
              fetch_settings(rpc, &after, error);
    struct setting setting;
    struct error unused;
    xml_open(out, "settings");
    for (size_t i = 0; ok && i < changes.count; i++)
        if (setting_find(changes.items[i].place.name, &setting, &unused))
            write_setting(&after, &setting, out);
    xml_close(out, "settings");
    settings_free(&before.values);
    settings_free(&after.values);
    changes_free(&changes);
    return ok;
}

/* Writes each child of that name as an <entry>. */
static void write_entries(const struct xml_node *parent, const char *name, struct buf *out)
{
    XML_EACH (node, parent)
        if (xml_is(node, name)) {
            struct xml_node entry = *node;
            entry.name = "entry";
            xml_tree(out, &entry);
        }
}

static void write_exclusions(const struct xml_node *in_file, struct buf *out)
{
    xml_open(out, "exclude_gpu");
    XML_EACH (node, in_file) {
        struct buf parts = { 0 };
        if (xml_is(node, "exclude_gpu") && gpu_exclusion_restate(node, &parts))
            buf_printf(out, "<entry>\n%s</entry>\n", parts.data);
        buf_free(&parts);
    }
    xml_close(out, "exclude_gpu");
}

static bool names_server(const struct xml_node *proxy)
{
    return *xml_child_text(proxy, "http_server_name") ||
           *xml_child_text(proxy, "socks_server_name");
}

/* With BOINC, a manager's proxy wins over the file's. */
static void write_proxy(const struct xml_node *in_file, const struct xml_node *from_manager,
                        struct buf *out)
{
    bool is_in_file = names_server(in_file) && !names_server(from_manager);
    struct proxy proxy = { 0 };
    struct error unused;
    fields_read(proxy_fields, IN_FILE, &proxy, is_in_file ? in_file : from_manager, &unused);
    if (is_in_file)
        proxy_imply_uses(&proxy, in_file);
    xml_open(out, "proxy_info");
    xml_flag(out, "in_file", is_in_file);
    fields_write_in("entry", proxy_fields, IN_GUI, &proxy, out);
    xml_close(out, "proxy_info");
    fields_free(proxy_fields, &proxy);
}

static void write_gpus(const struct xml_node *coprocs, struct buf *out)
{
    enum { CARDS_MOST = 64 };
    static const char *const types[][2] = { { "coproc_cuda", "NVIDIA" },
                                            { "coproc_ati", "ATI" },
                                            { "coproc_intel_gpu", "intel_gpu" } };
    for (size_t i = 0; i < COUNT(types); i++) {
        const struct xml_node *vendor = xml_child(coprocs, types[i][0]);
        for (int card = 0; card < rpc_integer(vendor, "count") && card < CARDS_MOST; card++) {
            xml_open(out, "gpu");
            xml_text(out, "type", types[i][1]);
            xml_int(out, "device_num", card);
            xml_text(out, "model", xml_child_text(vendor, "name"));
            xml_close(out, "gpu");
        }
    }
}

bool boinc_get_setting_groups(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                              struct error *error)
{
    (void)request;
    struct boinc_settings host;
    bool ok = fetch_settings(rpc, &host, error);
    const struct xml_node *info = ok ? rpc_call(rpc, "get_host_info", "host_info", error) : NULL;
    const struct xml_node *proxy = info ? rpc_call(rpc, "get_proxy_settings", NULL, error) : NULL;
    const struct xml_node *in_file = xml_child(host.config, "options");
    int cpus = host.values.options.ncpus;
    xml_open(out, "setting_groups");
    xml_open(out, "day_prefs");
    write_entries(host.working, "day_prefs", out);
    xml_close(out, "day_prefs");
    write_exclusions(in_file, out);
    write_proxy(xml_child(in_file, "proxy_info"), xml_child(proxy, "proxy_info"), out);
    xml_int(out, "cpus", cpus > 0 ? cpus : rpc_integer(info, "p_ncpus"));
    write_gpus(xml_child(info, "coprocs"), out);
    xml_close(out, "setting_groups");
    settings_free(&host.values);
    return proxy != NULL;
}

/* The CPUs that a task of the app's version for a GPU takes, or a negative number if it has none.
 * `project` is in the reply to get_state. */
static double cpus_beside_gpu(const struct xml_node *project, const char *app)
{
    double cpus = -1;
    for (const struct xml_node *node = project->next; node && !xml_is(node, "project");
         node = node->next)
        if (xml_is(node, "app_version") && xml_child(node, "coproc") &&
            text_equal(xml_child_text(node, "app_name"), app))
            cpus = xml_child_number(node, "avg_ncpus");
    return cpus;
}

static void write_app(const struct xml_node *project, const struct xml_node *app,
                      const struct xml_node *config, struct buf *out)
{
    const char *name = xml_child_text(app, "name"),
               *title = xml_child_text(app, "user_friendly_name");
    const struct xml_node *own = NULL;
    XML_EACH (node, config)
        if (xml_is(node, "app") && text_equal(xml_child_text(node, "name"), name))
            own = node;
    xml_open(out, "app");
    xml_text(out, "name", name);
    xml_text(out, "title", *title ? title : name);
    xml_int(out, "max_concurrent", rpc_integer(own, "max_concurrent"));
    xml_flag(out, "uses_gpu", cpus_beside_gpu(project, name) >= 0);
    xml_real(out, "gpu_usage", xml_child_number(xml_child(own, "gpu_versions"), "gpu_usage"));
    xml_close(out, "app");
}

static bool write_limits(struct rpc *rpc, const struct xml_node *project, struct buf *out,
                         struct error *error)
{
    const char *url = xml_child_text(project, "master_url");
    const struct xml_node *config = fetch_tree(rpc, &app_config, url, error);
    xml_open(out, "project");
    xml_text(out, "master_url", url);
    xml_text(out, "name", rpc_project_title(project));
    xml_int(out, "max_concurrent", rpc_integer(config, "project_max_concurrent"));
    for (const struct xml_node *node = project->next; node && !xml_is(node, "project");
         node = node->next)
        if (xml_is(node, "app"))
            write_app(project, node, config, out);
    xml_close(out, "project");
    return !error->code;
}

bool boinc_get_app_limits(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                          struct error *error)
{
    (void)request;
    const struct xml_node *state = rpc_call(rpc, "get_state", "client_state", error);
    bool ok = state != NULL;
    xml_open(out, "app_limits");
    XML_EACH (project, state)
        ok = ok && (!xml_is(project, "project") || write_limits(rpc, project, out, error));
    xml_close(out, "app_limits");
    return ok;
}

bool boinc_set_app_limits(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                          struct error *error)
{
    (void)out;
    const char *url = xml_child_text(request, "project_url"), *app = xml_child_text(request, "app");
    const struct xml_node *state = rpc_call(rpc, "get_state", "client_state", error);
    const struct xml_node *project = rpc_project_with_url(state, url);
    if (!project)
        return state && error_set(error, ERR_NOT_FOUND, _("No such project"));
    if (*app && !rpc_record_of(project, "app", app))
        return error_set(error, ERR_NOT_FOUND, _("the project has sent no app named \"%.60s\""),
                         app);
    struct changes changes = { 0 };
    bool ok = changes_read_limits(&changes, request, APP_CONFIG_FILE, cpus_beside_gpu(project, app),
                                  error) &&
              change_file(rpc, &app_config, url, &changes, error);
    changes_free(&changes);
    return ok;
}
