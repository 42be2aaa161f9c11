#include "client/core/settings.h"

#define PREF(member) FIELD(struct prefs, member, EVERYWHERE | AS_NUMBER)
const struct field prefs_fields[] = {
    PREF(source_project),
    PREF(mod_time),
    PREF(battery_charge_min_pct),
    PREF(battery_max_temperature),
    PREF(run_on_batteries),
    PREF(run_if_user_active),
    PREF(run_gpu_if_user_active),
    PREF(suspend_if_no_recent_input),
    PREF(suspend_cpu_usage),
    PREF(start_hour),
    PREF(end_hour),
    PREF(net_start_hour),
    PREF(net_end_hour),
    PREF(leave_apps_in_memory),
    PREF(confirm_before_connecting),
    PREF(hangup_if_dialed),
    PREF(dont_verify_images),
    PREF(work_buf_min_days),
    PREF(work_buf_additional_days),
    PREF(max_ncpus_pct),
    FIELD(struct prefs, max_cpus, EVERYWHERE | IF_SET),
    PREF(niu_max_ncpus_pct),
    PREF(niu_cpu_usage_limit),
    PREF(niu_suspend_cpu_usage),
    PREF(cpu_scheduling_period_minutes),
    PREF(disk_interval),
    PREF(disk_max_used_gb),
    PREF(disk_max_used_pct),
    PREF(disk_min_free_gb),
    PREF(vm_max_used_pct),
    PREF(ram_max_used_busy_pct),
    PREF(ram_max_used_idle_pct),
    PREF(idle_time_to_run),
    PREF(max_bytes_sec_up),
    PREF(max_bytes_sec_down),
    PREF(cpu_usage_limit),
    PREF(daily_xfer_limit_mb),
    PREF(daily_xfer_period_days),
    PREF(network_wifi_only),
    { 0 },
};

#define OPTION(member) FIELD(struct options, member, EVERYWHERE | AS_NUMBER)
const struct field options_fields[] = {
    OPTION(allow_multiple_clients),
    OPTION(http_transfer_timeout),
    OPTION(http_transfer_timeout_bps),
    OPTION(ignore_ati_dev),
    OPTION(ignore_intel_dev),
    OPTION(ignore_nvidia_dev),
    FIELD_AS("ignore_cuda_dev", struct options, ignore_nvidia_dev, IN_FILE),
    OPTION(max_file_xfers),
    OPTION(max_file_xfers_per_project),
    OPTION(ncpus),
    OPTION(no_alt_platform),
    OPTION(no_gpus),
    OPTION(no_opencl),
    OPTION(no_priority_change),
    OPTION(rec_half_life_days),
    OPTION(report_results_immediately),
    OPTION(skip_cpu_benchmarks),
    OPTION(suppress_net_info),
    OPTION(use_all_gpus),
    { 0 },
};

#define LOG_FLAG(member) FIELD(struct log_flags, member, EVERYWHERE | AS_NUMBER)
const struct field log_flags_fields[] = {
    LOG_FLAG(task),
    LOG_FLAG(file_xfer),
    LOG_FLAG(sched_ops),
    LOG_FLAG(task_debug),
    LOG_FLAG(file_xfer_debug),
    LOG_FLAG(work_fetch_debug),
    { 0 },
};

const struct field project_prefs_fields[] = {
    FIELD(struct project_prefs, resource_share, IN_FILE),
    FIELD(struct project_prefs, no_rsc, IN_FILE),
    FIELD_AS("project_specific", struct project_prefs, for_apps, IN_FILE),
    { 0 },
};

struct settings settings_default(void)
{
    return (struct settings){
        .prefs = { .run_if_user_active = true,
                   .confirm_before_connecting = true,
                   .idle_time_to_run = 3,
                   .suspend_cpu_usage = 25,
                   .cpu_usage_limit = 100,
                   .niu_suspend_cpu_usage = 50,
                   .niu_max_ncpus_pct = 100,
                   .niu_cpu_usage_limit = 100,
                   .cpu_scheduling_period_minutes = 60,
                   .disk_interval = 60,
                   .work_buf_min_days = 0.1,
                   .work_buf_additional_days = 0.5,
                   .disk_max_used_pct = 90,
                   .disk_min_free_gb = 0.1,
                   .ram_max_used_busy_pct = 50,
                   .ram_max_used_idle_pct = 90,
                   .vm_max_used_pct = 100,
                   .battery_charge_min_pct = 90,
                   .battery_max_temperature = 40 },
        .options = { .ncpus = -1,
                     .max_file_xfers = 8,
                     .max_file_xfers_per_project = 2,
                     .http_transfer_timeout = 300,
                     .http_transfer_timeout_bps = 10,
                     .rec_half_life_days = 10 },
        .log_flags = { .task = true, .file_xfer = true, .sched_ops = true },
    };
}

void settings_free(struct settings *settings)
{
    fields_free(prefs_fields, &settings->prefs);
    fields_free(options_fields, &settings->options);
    strings_free(&settings->plain_http);
}
