#include "lib/boinc/gpu_vendors.h"

const struct gpu_vendor gpu_vendors[] = {
    { .type = NVIDIA,
      .old_type = "CUDA",
      .title = "NVIDIA",
      .driver_names = { "nvidia" },
      .element = "coproc_cuda",
      .barred = "no_cuda",
      .no_apps = "no_cuda_apps",
      .ignore_option = "ignore_nvidia_dev",
      .visible = { "CUDA_VISIBLE_DEVICES" } },
    { .type = "ATI",
      .title = "AMD",
      .driver_names = { "amd", "advanced micro devices" },
      .element = "coproc_ati",
      .barred = "no_ati",
      .no_apps = "no_ati_apps",
      .ignore_option = "ignore_ati_dev",
      .visible = { "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES" },
      .operations = 80 },
    { .type = "intel_gpu",
      .title = "Intel",
      .driver_names = { "intel" },
      .element = "coproc_intel_gpu",
      .barred = "no_intel_gpu",
      .ignore_option = "ignore_intel_dev",
      .visible = { "ZE_AFFINITY_MASK" } },
    { .type = "apple_gpu",
      .title = "Apple",
      .driver_names = { "apple" },
      .element = "coproc_apple_gpu",
      .barred = "no_apple_gpu",
      .ignore_option = "ignore_apple_dev" },
    { 0 },
};

static bool is_name(const char *name, const char *known)
{
    return name && known && text_compare_folded(name, known) == 0;
}

const struct gpu_vendor *gpu_vendor_named(const char *name)
{
    const struct gpu_vendor *vendor = gpu_vendors;
    while (vendor->type && !is_name(name, vendor->type) && !is_name(name, vendor->old_type) &&
           !is_name(name, vendor->title))
        vendor++;
    return vendor;
}

void gpu_type_modernise(char **type)
{
    const struct gpu_vendor *vendor = gpu_vendor_named(*type);
    if (is_name(*type, vendor->old_type))
        text_set(type, vendor->type);
}
