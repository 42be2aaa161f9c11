#include "client/model/model.h"

#define HOST(member) FIELD(struct host_info, member, TO_SERVER | IN_GUI)
const struct field host_info_fields[] = {
    HOST(timezone),
    HOST(domain_name),
    HOST(ip_addr),
    HOST(host_cpid),
    HOST(p_ncpus),
    HOST(p_vendor),
    HOST(p_model),
    HOST(p_features),
    HOST(p_fpops),
    HOST(p_iops),
    HOST(p_membw),
    HOST(p_calculated),
    HOST(m_nbytes),
    HOST(m_cache),
    HOST(m_swap),
    HOST(d_total),
    HOST(d_free),
    HOST(os_name),
    HOST(os_version),
    FIELD(struct host_info, product_name, EVERYWHERE | IF_SET),
    { 0 },
};

#define DEVICE(member) FIELD(struct device, member, IN_FILE)
const struct field device_fields[] = {
    DEVICE(type),        DEVICE(name),         DEVICE(pci_address), DEVICE(uuid),
    DEVICE(number),      DEVICE(opencl_index), DEVICE(peak_flops),  DEVICE(memory),
    DEVICE(free_memory), DEVICE(has_cuda),     DEVICE(has_opencl),  { 0 },
};

#define CUDA(name, member) FIELD_AS(name, struct cuda_info, member, EVERYWHERE)
const struct field cuda_fields[] = {
    CUDA("cudaVersion", version),
    CUDA("drvVersion", driver_version),
    CUDA("sharedMemPerBlock", shared_memory_per_block),
    CUDA("regsPerBlock", registers_per_block),
    CUDA("warpSize", warp_size),
    CUDA("memPitch", memory_pitch),
    CUDA("maxThreadsPerBlock", threads_per_block),
    CUDA("maxThreadsDim", threads_dim),
    CUDA("maxGridSize", grid_size),
    CUDA("clockRate", clock_khz),
    CUDA("totalConstMem", constant_memory),
    CUDA("major", major),
    CUDA("minor", minor),
    CUDA("textureAlignment", texture_alignment),
    CUDA("deviceOverlap", overlap),
    CUDA("multiProcessorCount", multiprocessors),
    FIELD(struct cuda_info, exclusive, IN_FILE),
    { 0 },
};

#define OPENCL(member) FIELD(struct opencl_info, member, EVERYWHERE | AS_WHOLE)
const struct field opencl_fields[] = {
    OPENCL(name),
    OPENCL(vendor),
    OPENCL(vendor_id),
    OPENCL(available),
    OPENCL(half_fp_config),
    OPENCL(single_fp_config),
    OPENCL(double_fp_config),
    OPENCL(endian_little),
    OPENCL(execution_capabilities),
    OPENCL(extensions),
    OPENCL(global_mem_size),
    OPENCL(local_mem_size),
    OPENCL(max_clock_frequency),
    OPENCL(max_compute_units),
    OPENCL(nv_compute_capability_major),
    OPENCL(nv_compute_capability_minor),
    OPENCL(amd_simd_per_compute_unit),
    OPENCL(amd_simd_width),
    OPENCL(amd_simd_instruction_width),
    OPENCL(opencl_platform_version),
    OPENCL(opencl_device_version),
    OPENCL(opencl_driver_version),
    FIELD(struct opencl_info, platform_vendor, IN_FILE),
    { 0 },
};

void host_info_free(struct host_info *host)
{
    fields_free(host_info_fields, host);
    strings_free(&host->platforms);
}

void device_free(struct device *device)
{
    fields_free(device_fields, device);
    fields_free(cuda_fields, &device->cuda);
    fields_free(opencl_fields, &device->opencl);
}

void devices_free(struct devices *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        device_free(&devices->items[i]);
    free(devices->items);
    *devices = (struct devices){ 0 };
}

const struct device *devices_instance(const struct devices *devices, const char *type, int instance)
{
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        if (device->usable && text_equal(device->type, type) && instance-- == 0)
            return device;
    }
    return NULL;
}

bool devices_are_same_card(const struct device *a, const struct device *b)
{
    return a && b && text_equal(a->type, b->type) && a->number == b->number &&
           text_equal(a->name, b->name);
}
