/* The settings that have parts: the hours of each weekday, GPUs that a project may not use, and the
 * proxy. Each <entry> of a request or a reply is one such element of the file. */
#include "client/control/changes.h"

typedef bool entry_writer(struct call *, const struct xml_node *entry, struct buf *);

static bool write_day(struct call *call, const struct xml_node *entry, struct buf *out)
{
    static const char *const hours[] = { "start_hour", "end_hour", "net_start_hour",
                                         "net_end_hour" };
    int day = -1;
    if (!text_to_int(xml_child_text(entry, "day_of_week"), &day) || day < 0 || day >= WEEKDAYS)
        return error_set(&call->error, ERR_INVALID,
                         _("<day_prefs> needs a day_of_week from 0 (Sunday) to 6"));
    xml_int(out, "day_of_week", day);
    for (size_t i = 0; i < COUNT(hours); i++) {
        struct setting setting;
        const char *typed = xml_child_text(entry, hours[i]);
        if (!*typed || !setting_find(hours[i], &setting, &call->error))
            continue;
        char *value = call_setting_value(call, &setting, typed);
        if (!value)
            return false;
        xml_text(out, hours[i], value);
        free(value);
    }
    return true;
}

static void write_rule(const struct gpu_exclusion *rule, struct buf *out)
{
    xml_text(out, "url", rule->url);
    if (rule->type)
        xml_text(out, "type", rule->type);
    if (rule->device_num >= 0)
        xml_int(out, "device_num", rule->device_num);
    if (rule->app)
        xml_text(out, "app", rule->app);
}

static bool write_exclusion(struct call *call, const struct xml_node *entry, struct buf *out)
{
    struct gpu_exclusion rule = { .device_num = -1 };
    char *url = fields_read(gpu_exclusion_fields, IN_FILE, &rule, entry, &call->error)
                    ? url_canonical(rule.url, &call->error)
                    : NULL;
    bool ok = url != NULL;
    if (ok)
        write_rule(&rule, out);
    fields_free(gpu_exclusion_fields, &rule);
    free(url);
    return ok;
}

static bool write_proxy(struct call *call, const struct xml_node *entry, struct buf *out)
{
    struct proxy proxy = { 0 };
    bool ok = fields_read(proxy_fields, IN_FILE, &proxy, entry, &call->error);
    fields_write(proxy_fields, IN_FILE, &proxy, out);
    fields_free(proxy_fields, &proxy);
    return ok;
}

static const struct group {
    const char *name, *file, *root, *section;
    entry_writer *write;
} groups[] = {
    { "day_prefs", OVERRIDE_FILE, "global_preferences", NULL, write_day },
    { "exclude_gpu", OPTIONS_FILE, "cc_config", "options", write_exclusion },
    { "proxy_info", OPTIONS_FILE, "cc_config", "options", write_proxy },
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

/* The entries take the place of all that the file has. */
bool call_change_group(struct call *call, const struct xml_node *wish)
{
    const struct group *group = find_group(xml_child_text(wish, "name"));
    struct change *change = call_change(call, group->file,
                                        (struct config_place){ .root = group->root,
                                                               .section = group->section,
                                                               .name = group->name,
                                                               .has_parts = true });
    bool ok = true;
    XML_EACH (entry, wish) {
        struct buf parts = { 0 };
        if (ok && xml_is(entry, "entry")) {
            ok = group->write(call, entry, &parts);
            strings_add(&change->values, buf_text(&parts));
        }
        buf_free(&parts);
    }
    return ok;
}

static void write_days(const struct prefs *prefs, struct buf *out)
{
    xml_open(out, "day_prefs");
    for (int i = 0; i < WEEKDAYS; i++) {
        const struct day_prefs *day = &prefs->days[i];
        if (!day->has_tasks && !day->has_network)
            continue;
        xml_open(out, "entry");
        xml_int(out, "day_of_week", i);
        if (day->has_tasks) {
            xml_real(out, "start_hour", day->tasks.start);
            xml_real(out, "end_hour", day->tasks.end);
        }
        if (day->has_network) {
            xml_real(out, "net_start_hour", day->network.start);
            xml_real(out, "net_end_hour", day->network.end);
        }
        xml_close(out, "entry");
    }
    xml_close(out, "day_prefs");
}

static void write_gpus(const struct client *client, struct buf *out)
{
    const struct devices *devices = &client->machine.devices;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        if (!device->usable || device->non_gpu)
            continue;
        xml_open(out, "gpu");
        xml_text(out, "type", device->type);
        xml_int(out, "device_num", device->number);
        xml_text(out, "model", device->name);
        xml_close(out, "gpu");
    }
}

/* It also has what a form needs to put the settings into words: the host's CPUs and GPUs. */
bool handle_get_setting_groups(struct call *call)
{
    const struct client *client = call->client;
    const struct settings *settings = &client->settings;
    const struct proxy *proxy = proxy_choose(&settings->options, &client->machine.proxy);
    struct buf *out = call->out;
    write_days(&settings->prefs, out);
    xml_open(out, "exclude_gpu");
    for (size_t i = 0; i < settings->overrides.exclusion_count; i++) {
        xml_open(out, "entry");
        write_rule(&settings->overrides.exclusions[i], out);
        xml_close(out, "entry");
    }
    xml_close(out, "exclude_gpu");
    xml_open(out, "proxy_info");
    xml_flag(out, "in_file", proxy == &settings->options.proxy);
    fields_write_in("entry", proxy_fields, IN_GUI, proxy, out);
    xml_close(out, "proxy_info");
    xml_int(out, "cpus",
            settings->options.ncpus > 0 ? settings->options.ncpus : client->machine.info.p_ncpus);
    write_gpus(client, out);
    return true;
}
