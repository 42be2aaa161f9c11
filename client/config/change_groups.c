/* Changes to the settings that have parts: the hours of each weekday, GPUs that a project may not
 * use, and the proxy. Each <entry> of a request becomes one such element of the file. */
#include "client/config/private.h"

typedef bool entry_writer(struct typing, const struct xml_node *entry, struct buf *,
                          struct error *);

static bool write_day(struct typing typing, const struct xml_node *entry, struct buf *out,
                      struct error *error)
{
    static const char *const hours[] = { "start_hour", "end_hour", "net_start_hour",
                                         "net_end_hour" };
    int day = -1;
    if (!text_to_int(xml_child_text(entry, "day_of_week"), &day) || day < 0 || day >= WEEKDAYS)
        return error_set(error, ERR_INVALID,
                         _("<day_prefs> needs a day_of_week from 0 (Sunday) to 6"));
    xml_int(out, "day_of_week", day);
    for (size_t i = 0; i < COUNT(hours); i++) {
        struct setting setting;
        const char *typed = xml_child_text(entry, hours[i]);
        if (!*typed || !setting_find(hours[i], &setting, error))
            continue;
        char *value = typed_value(typing, &setting, typed, error);
        if (!value)
            return false;
        xml_text(out, hours[i], value);
        free(value);
    }
    return true;
}

bool gpu_exclusion_spell(struct gpu_exclusion *rule, struct error *error)
{
    char *url = url_canonical(rule->url, error);
    if (!url)
        return false;
    free(rule->url);
    rule->url = url;
    if (gpu_vendor_named(rule->type)->type)
        text_set(&rule->type, gpu_vendor_named(rule->type)->type);
    return true;
}

void gpu_exclusion_write(const struct gpu_exclusion *rule, struct buf *out)
{
    xml_text(out, "url", rule->url);
    if (rule->type)
        xml_text(out, "type", rule->type);
    if (rule->device_num >= 0)
        xml_int(out, "device_num", rule->device_num);
    if (rule->app)
        xml_text(out, "app", rule->app);
}

static bool write_exclusion(struct typing typing, const struct xml_node *entry, struct buf *out,
                            struct error *error)
{
    (void)typing;
    struct gpu_exclusion rule = { .device_num = -1 };
    bool is_sound = fields_read(gpu_exclusion_fields, IN_FILE, &rule, entry, error);
    bool has_project = gpu_exclusion_spell(&rule, error);
    if (has_project)
        gpu_exclusion_write(&rule, out);
    fields_free(gpu_exclusion_fields, &rule);
    return is_sound && has_project;
}

bool gpu_exclusion_restate(const struct xml_node *node, struct buf *out)
{
    size_t size = out->size;
    struct error unused; /* a part that cannot be read is left out, as when the file is read */
    write_exclusion((struct typing){ 0 }, node, out, &unused);
    return out->size > size;
}

static char *exclusion_value_of(const char *element)
{
    static const struct xml_dialect dialect = { .options = XML_FOLD_CASE };
    struct xml_reader *reader = xml_reader_new(&dialect);
    struct error unused;
    struct buf parts = { 0 };
    const struct xml_node *node = xml_reader_finish(reader, element, strlen(element), &unused);
    char *value = node && gpu_exclusion_restate(node, &parts) ? xstrdup(parts.data) : NULL;
    buf_free(&parts);
    xml_reader_free(reader);
    return value;
}

static bool write_proxy(struct typing typing, const struct xml_node *entry, struct buf *out,
                        struct error *error)
{
    (void)typing;
    struct proxy proxy = { 0 };
    bool ok = fields_read(proxy_fields, IN_FILE, &proxy, entry, error);
    fields_write(proxy_fields, IN_FILE, &proxy, out);
    fields_free(proxy_fields, &proxy);
    return ok;
}

static const struct group {
    const char *name, *file, *root, *section;
    entry_writer *write;
    char *(*value_of)(const char *element);
} groups[] = {
    { "day_prefs", OVERRIDE_FILE, "global_preferences", NULL, write_day, NULL },
    { "exclude_gpu", OPTIONS_FILE, "cc_config", "options", write_exclusion, exclusion_value_of },
    { "proxy_info", OPTIONS_FILE, "cc_config", "options", write_proxy, NULL },
};

static const struct group *find_group(const char *name)
{
    for (size_t i = 0; i < COUNT(groups); i++)
        if (text_equal(groups[i].name, name))
            return &groups[i];
    return NULL;
}

bool is_setting_group(const char *name)
{
    return find_group(name) != NULL;
}

/* The entries take the place of all that the file has, but for rules that name no project, of which
 * the caller was never told. */
bool change_group(struct changes *changes, const struct xml_node *wish, struct error *error)
{
    const struct group *group = find_group(xml_child_text(wish, "name"));
    struct change *change = changes_add(changes, group->file,
                                        (struct config_place){ .root = group->root,
                                                               .section = group->section,
                                                               .name = group->name,
                                                               .has_parts = true,
                                                               .value_of = group->value_of });
    bool ok = true;
    XML_EACH (entry, wish) {
        struct buf parts = { 0 };
        if (ok && xml_is(entry, "entry")) {
            ok = group->write(changes->typing, entry, &parts, error);
            strings_add(&change->values, buf_text(&parts));
        }
        buf_free(&parts);
    }
    return ok;
}
