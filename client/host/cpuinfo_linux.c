/* Each architecture has a /proc/cpuinfo of its own. Plan classes match the vendor and the model by
 * regular expressions, and look for words among the features, so all are spelt as BOINC does. */
#include "client/host/cpuinfo.h"

#include "client/host/platform_name.h"
#include "lib/os/os.h"

struct detail {
    const char *key, *label;
};

static const struct detail x86_details[] = {
    { "cpu family", "Family" }, { "model", "Model" }, { "stepping", "Stepping" }, { 0 }
};
static const struct detail arm_details[] = {
    { "CPU implementer", "Impl" }, { "CPU architecture", "Arch" }, { "CPU variant", "Variant" },
    { "CPU part", "Part" },        { "CPU revision", "Rev" },      { 0 },
};

/* What a 32-bit kernel lists for every ARMv8 core that has "asimd". */
#define ARM_32_FEATURES "half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae"

/* The value of the first of two keys that is there, or NULL. The second may be NULL. */
static char *either_value(const char *cpuinfo, const char *key, const char *other_key)
{
    char *value = proc_value(cpuinfo, key, ':');
    return value || !other_key ? value : proc_value(cpuinfo, other_key, ':');
}

/* Gives "NAME [Label value ...]". It frees the name, which may be NULL. */
static char *with_details(char *name, const char *cpuinfo, const struct detail *details)
{
    struct buf model = { 0 };
    buf_puts(&model, text_or_empty(name));
    free(name);
    size_t bare = model.size;
    for (; details->key; details++) {
        char *value = proc_value(cpuinfo, details->key, ':');
        if (value)
            buf_printf(&model, "%s%s %s", model.size == bare ? " [" : " ", details->label, value);
        free(value);
    }
    buf_puts(&model, model.size > bare ? "]" : "");
    return buf_take(&model);
}

static void read_x86(const char *cpuinfo, struct host_info *info)
{
    char *cache = proc_value(cpuinfo, "cache size", ':');
    info->p_vendor = either_value(cpuinfo, "vendor_id", "CPU Family");
    info->p_model =
        with_details(either_value(cpuinfo, "model name", "Model Name"), cpuinfo, x86_details);
    info->p_features = either_value(cpuinfo, "flags", "features");
    info->m_cache = 1024 * strtod(text_or_empty(cache), NULL);
    free(cache);
}

/* A 64-bit kernel names no model, and lists features by their 64-bit names only. Plan classes for
 * 32-bit apps ask for such names as "neon". */
static void read_arm(const char *cpuinfo, struct host_info *info)
{
    char *name = either_value(cpuinfo, "model name", "Processor");
    char *features = proc_value(cpuinfo, "Features", ':');
    bool lacks_32_bit_names = strings_contain(&info->platforms, ARM_32_LINUX) && features &&
                              strstr(features, "asimd") && !strstr(features, "neon");
    info->p_vendor = xstrdup("ARM");
    info->p_model =
        with_details(name ? name : proc_value(cpuinfo, "Hardware", ':'), cpuinfo, arm_details);
    info->p_features =
        text_format(lacks_32_bit_names ? "%s " ARM_32_FEATURES : "%s", text_or_empty(features));
    info->product_name = either_value(cpuinfo, "Hardware", "Model");
    free(features);
}

/* The model reads "POWER9, altivec supported". */
static void read_power(const char *cpuinfo, struct host_info *info)
{
    info->p_vendor = either_value(cpuinfo, "platform", "machine");
    info->p_model = proc_value(cpuinfo, "cpu", ':');
    char *remark = info->p_model ? strstr(info->p_model, ", altivec") : NULL;
    if (remark) {
        *remark = '\0';
        info->p_features = xstrdup("altivec");
    }
}

/* Underscores part the extensions, which become words. */
static void read_riscv(const char *cpuinfo, struct host_info *info)
{
    info->p_vendor = xstrdup("RISC-V");
    info->p_model = either_value(cpuinfo, "model name", "uarch");
    info->p_features = proc_value(cpuinfo, "isa", ':');
    for (char *at = info->p_features; at && (at = strchr(at, '_'));)
        *at = ' ';
}

void cpuinfo_read(const char *cpuinfo, struct host_info *info)
{
    const char *platform = info->platforms.items[0];
    if (text_starts(platform, "arm") || text_starts(platform, "aarch64"))
        read_arm(cpuinfo, info);
    else if (text_starts(platform, "powerpc"))
        read_power(cpuinfo, info);
    else if (text_starts(platform, "riscv"))
        read_riscv(cpuinfo, info);
    else
        read_x86(cpuinfo, info); /* which the remaining ones resemble */
}
