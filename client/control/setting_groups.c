/* get_setting_groups, for the settings that have parts: the hours of each weekday, GPUs that a
 * project may not use, and the proxy. Each <entry> is one such element of the file. */
#include "client/control/changes.h"
#include "client/proto/proto.h"

static void write_days(const struct prefs *prefs, struct buf *out)
{
    xml_open(out, "day_prefs");
    day_prefs_write(prefs, "entry", out);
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
        gpu_exclusion_write(&settings->overrides.exclusions[i], out);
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
