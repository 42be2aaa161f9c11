/* Measures the host through /proc and /sys. The formats are in the kernel's
 * admin-guide/cgroup-v2, scheduler/sched-bwc, filesystems/proc, accounting/psi and
 * ABI/testing/sysfs-class-power. */
#include "client/host/gauges.h"

#include "lib/os/os.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { KERNEL_NAME_MOST = 15 };

/* A file that is missing or says "max" gives NAN, which is not above 0. */
static void limit_by_group(struct cgroup_limits *limits, const char *group)
{
    static const char *const memory_files[] = { "memory.max", "memory.high",
                                                "memory.limit_in_bytes" };
    for (size_t i = 0; i < COUNT(memory_files); i++) {
        double bytes = sysfs_number(group, memory_files[i]);
        if (bytes > 0)
            limits->memory = fmin(limits->memory, bytes);
    }
    char *both = sysfs_read("%s/cpu.max", group), *rest = NULL;
    double quota = strtod(both, &rest);
    const double cpus[] = { quota > 0 ? quota / strtod(rest, NULL) : NAN,
                            sysfs_number(group, "cpu.cfs_quota_us") /
                                sysfs_number(group, "cpu.cfs_period_us") };
    for (size_t i = 0; i < COUNT(cpus); i++)
        if (cpus[i] > 0)
            limits->cpus = fmin(limits->cpus, cpus[i]);
    free(both);
}

/* Applies the limits of a group and of all its ancestors. That includes the top of the mount,
 * which is where a container sees its own group. */
static void limit_by_hierarchy(struct cgroup_limits *limits, const char *controllers,
                               const char *path)
{
    char *group = text_format("/sys/fs/cgroup/%s%s", controllers, path);
    for (char *end = group + strlen(group), *top = end - strlen(path); end && end >= top;
         end = strrchr(group, '/')) {
        *end = '\0';
        limit_by_group(limits, group);
    }
    free(group);
}

struct cgroup_limits gauge_cgroup_limits(void)
{
    struct cgroup_limits limits = { INFINITY, INFINITY };
    char *groups = sysfs_read("/proc/self/cgroup"), *rest = groups;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory")))
            limit_by_hierarchy(&limits, controllers, line);
        if (line && strstr(controllers, "cpuacct,cpu")) /* its mount has the usual order */
            limit_by_hierarchy(&limits, "cpu,cpuacct", line);
    }
    free(groups);
    const char *task_group = getenv("GLEANER_TASK_GROUP");
    if (!text_is_empty(task_group))
        limit_by_hierarchy(&limits, "", task_group);
    return limits;
}

struct cpu_times gauge_cpu_times(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, COLUMNS };
    struct cpu_times times = { 0 };
    char *text = sysfs_read("/proc/stat"), *at = text + strcspn(text, " ");
    for (int column = USER; column < COLUMNS; column++) {
        double seconds = strtod(at, &at) / (double)sysconf(_SC_CLK_TCK);
        bool busy = column != IDLE && column != IO_WAIT && column != STOLEN;
        times.total += seconds;
        times.busy += busy ? seconds : 0;
        times.foreground += busy && column != NICE ? seconds : 0;
    }
    free(text);
    return times;
}

/* In percent, or NAN. */
static double charge_of(const char *battery)
{
    double charge = sysfs_number(battery, "capacity");
    if (isnan(charge))
        charge = 100 * sysfs_number(battery, "energy_now") / sysfs_number(battery, "energy_full");
    if (isnan(charge))
        charge = 100 * sysfs_number(battery, "charge_now") / sysfs_number(battery, "charge_full");
    return isfinite(charge) ? charge : NAN;
}

/* In microwatt-hours. Some drivers give only microampere-hours. */
static double size_of(const char *battery)
{
    double energy = sysfs_number(battery, "energy_full"),
           volts = sysfs_number(battery, "voltage_min_design") / 1e6;
    if (isnan(volts))
        volts = sysfs_number(battery, "voltage_now") / 1e6;
    return fmax(energy > 0 ? energy : sysfs_number(battery, "charge_full") * fmax(volts, 1), 1);
}

void gauge_power(struct readings *readings)
{
    struct strings names = sysfs_list("/sys/class/power_supply");
    bool online = false, has_charger = false, discharging = false, unsure = false;
    double charges = 0, weights = 0;
    for (size_t i = 0; i < names.count; i++) {
        char *device = text_format("/sys/class/power_supply/%s", names.items[i]);
        bool powers_host = !sysfs_says(device, "scope", "Device");
        bool is_battery =
            sysfs_says(device, "type", "Battery") || sysfs_says(device, "type", "UPS");
        if (powers_host && !is_battery) {
            online |= sysfs_number(device, "online") > 0;
            has_charger |= sysfs_says(device, "type", "Mains");
        } else if (powers_host && !sysfs_says(device, "present", "0")) {
            double charge = charge_of(device), weight = size_of(device);
            readings->has_battery = true;
            discharging |= sysfs_says(device, "status", "Discharging");
            unsure |= sysfs_says(device, "status", "Unknown");
            charges += isnan(charge) ? 0 : charge * weight;
            weights += isnan(charge) ? 0 : weight;
        }
        free(device);
    }
    readings->on_batteries = (discharging || (unsure && has_charger)) && !online;
    readings->charge = weights > 0 ? charges / weights : 100;
    strings_free(&names);
}

void gauge_memory(struct readings *readings)
{
    char *text = sysfs_read("/proc/meminfo");
    if (strstr(text, "MemAvailable:")) {
        readings->memory_total = 1024 * proc_sum(text, "MemTotal");
        readings->memory_available = 1024 * proc_sum(text, "MemAvailable");
    }
    free(text);
}

/* The kernel names a script's process after the script, cut to 15 bytes. The full name is among
 * the interpreter's arguments. */
static void note_long_script(const char *pid, const char *name, const struct strings *names,
                             const struct strings *gpu_names, struct readings *readings)
{
    char *path = sysfs_path("/proc/%s/cmdline", pid);
    struct strings words = proc_words(path);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *slash = strrchr(word, '/');
        if (text_starts(slash ? slash + 1 : word, name))
            gauge_note_program(word, names, gpu_names, readings);
    }
    strings_free(&words);
    free(path);
}

/* A process's first argument is empty once it has ended. */
void gauge_programs(const struct strings *names, const struct strings *gpu_names,
                    struct readings *readings)
{
    struct strings pids = sysfs_list("/proc");
    for (size_t i = 0; i < pids.count; i++) {
        if (strtol(pids.items[i], NULL, 10) <= 0)
            continue;
        char *command = sysfs_read("/proc/%s/cmdline", pids.items[i]);
        char *name = *command ? sysfs_read("/proc/%s/comm", pids.items[i]) : NULL;
        gauge_note_program(command, names, gpu_names, readings);
        gauge_note_program(text_or_empty(name), names, gpu_names, readings);
        if (name && strlen(name) == KERNEL_NAME_MOST && !strstr(command, name))
            note_long_script(pids.items[i], name, names, gpu_names, readings);
        free(name);
        free(command);
    }
    strings_free(&pids);
}

size_t gauge_gpu_nodes(void)
{
    static const char *const directories[] = { "/dev/dri", "/proc/driver/nvidia/gpus",
                                               "/etc/OpenCL/vendors" };
    size_t count = 0;
    for (size_t i = 0; i < COUNT(directories); i++) {
        struct strings names = sysfs_list(directories[i]);
        count += names.count;
        strings_free(&names);
    }
    return count;
}

int gauge_open_pressure(void)
{
    static const char trigger[] = "some 200000 2000000"; /* stalled for 0.2 s out of 2 s */
    char *path = sysfs_path("/proc/pressure/memory");
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (fd >= 0 && write(fd, trigger, sizeof trigger) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}
