/* Describes the host and its GPUs to schedulers, apps and managers. */
#include <limits.h>
#include <math.h>

#include "client/proto/private.h"

/* Plan classes test these figures even of a card that only OpenCL sees. */
static void write_nvidia(const struct device *card, struct buf *out)
{
    const struct opencl_info *opencl = &card->opencl;
    struct cuda_info cuda = card->cuda;
    if (!card->has_cuda) {
        cuda.major = opencl->nv_compute_capability_major;
        cuda.minor = opencl->nv_compute_capability_minor;
        cuda.clock_khz = (int)fmin(opencl->max_clock_frequency * 1e3, INT_MAX);
    }
    xml_int(out, "have_cuda", card->has_cuda);
    xml_real(out, "totalGlobalMem", card->memory);
    fields_write(cuda_fields, TO_SERVER, &cuda, out);
}

/* Servers take an AMD card's memory from the terms of CAL, an API that no driver has any more. */
static void write_amd(const struct device *card, struct buf *out)
{
    xml_int(out, "have_cal", 0);
    xml_text(out, "CALVersion", NULL);
    xml_int(out, "localRAM", (int64_t)(card->memory / 1048576));
    xml_int(out, "engineClock", card->opencl.max_clock_frequency);
}

static void write_coproc(const struct device *best, int count, const struct work_request *request,
                         struct buf *out)
{
    const struct gpu_vendor *vendor = gpu_vendor_named(best->type);
    const char *element =
        vendor->element && text_equal(vendor->type, best->type) ? vendor->element : "coproc";
    xml_open(out, element);
    if (text_equal(element, "coproc"))
        xml_text(out, "type", best->type);
    xml_int(out, "count", count);
    xml_text(out, "name", best->name);
    xml_real(out, "available_ram", best->free_memory);
    xml_int(out, "have_opencl", best->has_opencl);
    if (request) {
        xml_real(out, "req_secs", request->seconds);
        xml_real(out, "req_instances", request->instances);
        xml_real(out, "estimated_delay", request->delay);
    }
    xml_real(out, "peak_flops", best->peak_flops);
    if (text_equal(element, "coproc_cuda"))
        write_nvidia(best, out);
    else if (text_equal(element, "coproc_ati"))
        write_amd(best, out);
    else if (text_equal(element, "coproc_apple_gpu"))
        xml_text(out, "model", best->name);
    if (best->has_opencl)
        fields_write_in("coproc_opencl", opencl_fields, TO_SERVER, &best->opencl, out);
    xml_close(out, element);
}

void coprocs_xml_write(const struct client *client, const struct fetch_order *order,
                       struct buf *out)
{
    xml_open(out, "coprocs");
    for (int r = CPU + 1; r < client->workload.resource_count; r++) {
        const struct resource *resource = &client->workload.resources[r];
        const struct device *best = devices_instance(&client->machine.devices, resource->name, 0);
        if (best)
            write_coproc(best, resource->count, order ? &order->resources[r] : NULL, out);
    }
    xml_close(out, "coprocs");
}

static void write_runtimes(const struct client *client, struct buf *out)
{
    enum { PODMAN = 2 };
    const char *podman = client_runtime_version(client, RUNTIME_CONTAINER);
    const char *virtualbox = client_runtime_version(client, RUNTIME_VM);
    if (podman) {
        xml_text(out, "docker_version", podman);
        xml_int(out, "docker_type", PODMAN);
    }
    if (virtualbox)
        xml_text(out, "virtualbox_version", virtualbox);
}

void host_xml_write(const struct client *client, bool with_coprocs, struct buf *out)
{
    const struct options *options = &client->settings.options;
    const struct devices *devices = &client->machine.devices;
    struct host_info info = client->machine.info;
    info.p_fpops = client->workload.resources[CPU].flops;
    if (info.p_iops <= 0)
        info.p_iops = info.p_membw = info.p_fpops;
    if (options->ncpus > 0)
        info.p_ncpus = options->ncpus;
    if (options->device_name)
        info.domain_name = options->device_name;
    if (options->suppress_net_info)
        info.domain_name = info.ip_addr = NULL;
    int gpus = 0;
    for (int r = CPU + 1; r < client->workload.resource_count; r++)
        gpus += client->workload.resources[r].count;

    xml_open(out, "host_info");
    fields_write(host_info_fields, TO_SERVER, &info, out);
    xml_int(out, "p_vm_extensions_disabled", 0); /* p_features says what the CPU has */
    xml_int(out, "n_usable_coprocs", gpus);
    write_runtimes(client, out);
    if (with_coprocs)
        coprocs_xml_write(client, NULL, out);
    for (size_t i = 0; i < devices->count; i++)
        if (text_equal(devices->items[i].type, "CPU")) {
            const struct opencl_info *opencl = &devices->items[i].opencl;
            xml_open(out, "opencl_cpu_prop");
            xml_text(out, "platform_vendor", opencl->platform_vendor);
            fields_write_in("opencl_cpu_info", opencl_fields, TO_SERVER, opencl, out);
            xml_close(out, "opencl_cpu_prop");
        }
    xml_close(out, "host_info");
}

static void write_alt_platform(const char *name, struct buf *out)
{
    xml_open(out, "alt_platform");
    xml_text(out, "name", name);
    xml_close(out, "alt_platform");
}

void platforms_xml_write(const struct client *client, struct buf *out)
{
    const struct options *options = &client->settings.options;
    const struct strings *own = &client->machine.info.platforms, *added = &options->alt_platform;
    xml_text(out, "platform_name", own->count ? own->items[0] : NULL);
    for (size_t i = 1; !options->no_alt_platform && i < own->count; i++)
        write_alt_platform(own->items[i], out);
    for (size_t i = 0; i < added->count; i++)
        if (options->no_alt_platform || !strings_contain(own, added->items[i]))
            write_alt_platform(added->items[i], out);
}

void client_version_xml_write(struct buf *out)
{
    xml_int(out, "core_client_major_version", BOINC_MAJOR);
    xml_int(out, "core_client_minor_version", BOINC_MINOR);
    xml_int(out, "core_client_release", BOINC_RELEASE);
}
