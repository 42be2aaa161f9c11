/* How much of the CPUs, the memory and the disk the preferences let tasks use. */
#include <math.h>

#include "client/limits/parts.h"

#define GB 1073741824.0

static double part_of(double percent)
{
    return percent > 0 && percent < 100 ? percent / 100 : 1;
}

struct allowance allowance_when(const struct prefs *prefs, bool in_use)
{
#define FROM(member, setting) .member = part_of(prefs->setting), .member##_setting = #setting
    if (in_use)
        return (struct allowance){ FROM(cpus, max_ncpus_pct), FROM(cpu_time, cpu_usage_limit),
                                   FROM(memory, ram_max_used_busy_pct),
                                   .load = prefs->suspend_cpu_usage / 100 };
    return (struct allowance){ FROM(cpus, niu_max_ncpus_pct), FROM(cpu_time, niu_cpu_usage_limit),
                               FROM(memory, ram_max_used_idle_pct),
                               .load = prefs->niu_suspend_cpu_usage / 100 };
}

struct allowance allowance_now(const struct settings *settings, bool in_use, bool quiet_hours)
{
    struct allowance allowance = allowance_when(&settings->prefs, in_use);
    double quiet = part_of(settings->own.quiet_ncpus_pct);
    if (quiet_hours && quiet < 1 && quiet <= allowance.cpus) {
        allowance.cpus = quiet;
        allowance.cpus_setting = QUIET_CPUS_SETTING;
    }
    return allowance;
}

double limits_memory_most(const struct prefs *prefs, double host_bytes)
{
    double part =
        fmax(part_of(prefs->ram_max_used_busy_pct), part_of(prefs->ram_max_used_idle_pct));
    return host_bytes > 0 ? host_bytes * part : INFINITY;
}

double limits_memory_least(const struct prefs *prefs, double host_bytes)
{
    double part =
        fmin(part_of(prefs->ram_max_used_busy_pct), part_of(prefs->ram_max_used_idle_pct));
    return host_bytes > 0 ? host_bytes * part : INFINITY;
}

double limits_disk(const struct prefs *prefs, double used, double total, double free)
{
    double allowed = used + free - prefs->disk_min_free_gb * GB;
    if (prefs->disk_max_used_gb > 0)
        allowed = fmin(allowed, prefs->disk_max_used_gb * GB);
    if (prefs->disk_max_used_pct > 0)
        allowed = fmin(allowed, total * prefs->disk_max_used_pct / 100);
    return fmax(allowed, 0);
}
