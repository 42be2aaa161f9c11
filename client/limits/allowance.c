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
    if (in_use)
        return (struct allowance){ part_of(prefs->max_ncpus_pct), part_of(prefs->cpu_usage_limit),
                                   part_of(prefs->ram_max_used_busy_pct),
                                   prefs->suspend_cpu_usage / 100 };
    return (struct allowance){ part_of(prefs->niu_max_ncpus_pct),
                               part_of(prefs->niu_cpu_usage_limit),
                               part_of(prefs->ram_max_used_idle_pct),
                               prefs->niu_suspend_cpu_usage / 100 };
}

struct allowance allowance_now(const struct settings *settings, bool in_use, bool quiet_hours)
{
    struct allowance allowance = allowance_when(&settings->prefs, in_use);
    if (quiet_hours)
        allowance.cpus = fmin(allowance.cpus, part_of(settings->own.quiet_ncpus_pct));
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
