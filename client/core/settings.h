/* What the user has chosen, in BOINC's files and in gleaner.xml. client/config reads them. */
#pragma once

#include "lib/fields.h"
#include "lib/log.h"

/* <global_preferences> */
struct prefs {
    char *source_project;
    double mod_time;
    bool run_on_batteries, run_if_user_active, run_gpu_if_user_active, leave_apps_in_memory;
    bool dont_verify_images, confirm_before_connecting, hangup_if_dialed, network_wifi_only;
    double idle_time_to_run, suspend_if_no_recent_input, suspend_cpu_usage;
    double max_ncpus_pct, cpu_usage_limit;
    int max_cpus;
    double niu_suspend_cpu_usage, niu_max_ncpus_pct, niu_cpu_usage_limit;
    double start_hour, end_hour, net_start_hour, net_end_hour;
    double cpu_scheduling_period_minutes, disk_interval;
    double work_buf_min_days, work_buf_additional_days;
    double disk_max_used_gb, disk_max_used_pct, disk_min_free_gb;
    double ram_max_used_busy_pct, ram_max_used_idle_pct, vm_max_used_pct;
    double max_bytes_sec_up, max_bytes_sec_down, daily_xfer_limit_mb;
    int daily_xfer_period_days;
    double battery_charge_min_pct, battery_max_temperature;
};

/* <options> of cc_config.xml */
struct options {
    int ncpus;
    bool no_gpus, no_opencl, use_all_gpus;
    struct strings ignore_nvidia_dev, ignore_ati_dev, ignore_intel_dev;
    bool no_alt_platform, no_priority_change, skip_cpu_benchmarks;
    bool report_results_immediately, allow_multiple_clients, suppress_net_info;
    int max_file_xfers, max_file_xfers_per_project;
    int http_transfer_timeout, http_transfer_timeout_bps;
    double rec_half_life_days;
};

struct settings {
    struct prefs prefs;
    struct options options;
    struct log_flags log_flags;
    struct strings plain_http; /* the https:// projects whose scheduler may be plain HTTP */
};

/* A project's <project_preferences>, for this host's venue. */
struct project_prefs {
    double resource_share;
    struct strings no_rsc; /* the resources not to use */
    char *for_apps;        /* <project_specific>, raw */
};

extern const struct field prefs_fields[], options_fields[], log_flags_fields[];
extern const struct field project_prefs_fields[];

struct settings settings_default(void);
void settings_free(struct settings *);
