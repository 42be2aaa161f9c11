/* Reads temperature and power from hwmon, which gives millidegrees and microwatts. */
#include "client/host/thermal.h"

#include <math.h>

/* Degrees from a file such as "temp1_input", or 0 if its sensor is at fault. */
static double degrees_in(const char *monitor, const char *input)
{
    char *fault = text_format("%.*s_fault", (int)strcspn(input, "_"), input);
    double degrees = sysfs_says(monitor, fault, "1")
                         ? 0
                         : thermal_plausible(sysfs_number(monitor, input) / 1000);
    free(fault);
    return degrees;
}

/* Some AMD processors add an offset to Tctl, and then give the true figure as Tdie. */
static double hottest_in(const char *monitor)
{
    struct strings files = sysfs_list(monitor);
    double hottest =
        sysfs_says(monitor, "temp2_label", "Tdie") ? degrees_in(monitor, "temp2_input") : 0;
    for (size_t i = 0, count = hottest > 0 ? 0 : files.count; i < count; i++)
        if (text_starts(files.items[i], "temp") && strstr(files.items[i], "_input"))
            hottest = fmax(hottest, degrees_in(monitor, files.items[i]));
    strings_free(&files);
    return hottest;
}

static bool is_of_cpu(const char *monitor)
{
    static const char *const drivers[] = { "coretemp", "k10temp", "k8temp", "zenpower",
                                           "cpu",      "soc",     "bigcore" };
    char *name = sysfs_read("%s/name", monitor);
    bool found = false;
    for (size_t i = 0; i < COUNT(drivers); i++)
        found |= text_starts(name, drivers[i]);
    free(name);
    return found;
}

double thermal_read_cpu(void)
{
    struct strings names = sysfs_list("/sys/class/hwmon");
    double hottest = 0;
    for (size_t i = 0; i < names.count; i++) {
        char *monitor = text_format("/sys/class/hwmon/%s", names.items[i]);
        hottest = is_of_cpu(monitor) ? fmax(hottest, hottest_in(monitor)) : hottest;
        free(monitor);
    }
    strings_free(&names);
    return hottest;
}

struct card_readings thermal_read_card(const char *address)
{
    struct card_readings card = { 0 };
    char *device = text_format("/sys/bus/pci/devices/%s.0", address);
    char *parent = text_format("%s/hwmon", device);
    double memory = sysfs_number(device, "mem_info_vram_total"); /* amdgpu's */
    if (memory > 0)
        card.memory = (float)fmax(sysfs_number(device, "mem_info_vram_used") / memory, 0);
    struct strings names = sysfs_list(parent);
    if (names.count) {
        char *monitor = text_format("%s/%s", parent, names.items[0]);
        double mean = sysfs_number(monitor, "power1_average");
        card.temperature = (float)degrees_in(monitor, "temp1_input");
        card.watts =
            (float)fmax((mean > 0 ? mean : sysfs_number(monitor, "power1_input")) / 1e6, 0);
        free(monitor);
    }
    strings_free(&names);
    free(parent);
    free(device);
    return card;
}
