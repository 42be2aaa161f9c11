/* The field tables of the records: each member's name in XML and in the database, and the views in
 * which it appears. */
#include "client/model/model.h"

enum { KEPT = IN_STORE | IN_GUI, GIVEN = FROM_SERVER | KEPT, SHARED = KEPT | IN_STATE };

#define MACHINE(name, member) FIELD_AS(name, struct machine, member, IN_STORE)
const struct field machine_fields[] = {
    MACHINE("host_cpid", info.host_cpid),
    MACHINE("p_model", info.p_model),
    MACHINE("p_fpops", info.p_fpops),
    MACHINE("p_iops", info.p_iops),
    MACHINE("p_membw", info.p_membw),
    MACHINE("p_calculated", info.p_calculated),
    MACHINE("run_wait", absences[ACTIVITY_TASKS].mean),
    MACHINE("gpu_wait", absences[ACTIVITY_GPU].mean),
    MACHINE("network_wait", absences[ACTIVITY_NETWORK].mean),
    MACHINE("run_mode", modes[ACTIVITY_TASKS].permanent),
    MACHINE("gpu_mode", modes[ACTIVITY_GPU].permanent),
    MACHINE("network_mode", modes[ACTIVITY_NETWORK].permanent),
    MACHINE("finish", finish),
    MACHINE("clock_doubt", clock_doubt),
    MACHINE("card_order", card_orders),
    MACHINE("card_used", cards_used),
    MACHINE("venue", venue),
    MACHINE("adopted", adopted),
    MACHINE("baggage", unparsed_xml),
    MACHINE("time_baggage", unparsed_time_stats),
    { 0 },
};

#define TIME(member, flags) FIELD(struct time_stats, member, TO_SERVER | (flags))
const struct field time_stats_fields[] = {
    TIME(on_frac, KEPT),
    TIME(connected_frac, IN_GUI),
    TIME(cpu_and_network_available_frac, KEPT),
    TIME(active_frac, KEPT),
    TIME(gpu_active_frac, KEPT),
    TIME(client_start_time, IN_GUI),
    TIME(now, KEPT),
    { 0 },
};

const struct field net_stats_fields[] = {
    FIELD(struct machine, bwup, TO_SERVER | KEPT),
    FIELD(struct machine, bwdown, TO_SERVER | KEPT),
    { 0 },
};

#define PROJECT(name, member, flags) FIELD_AS(name, struct project, member, flags)
const struct field project_fields[] = {
    PROJECT("master_url", url, SHARED),
    PROJECT("authenticator", authenticator, IN_STORE),
    PROJECT("project_preferences", prefs_xml, 0),
    PROJECT("gui_urls", gui_urls, 0),
    PROJECT("hostid", hostid, SHARED),
    PROJECT("rpc_seqno", rpc_seqno, SHARED),
    PROJECT("code_sign_key", code_sign_key, IN_STORE),
    PROJECT("scheduler_url", schedulers, IN_STORE | IN_STATE),
    PROJECT("no_rsc_apps", no_apps, SHARED),
    PROJECT("sched_rpc_pending", pending, SHARED),
    PROJECT("nrpc_failures", contact_failures, SHARED),
    PROJECT("master_fetch_failures", master_failures, SHARED),
    PROJECT("master_url_fetch_pending", sched.master_pending, SHARED),
    PROJECT("min_rpc_time", sched.contact_after, SHARED | IS_TIME),
    PROJECT("next_rpc_time", next_contact, SHARED | IS_TIME),
    PROJECT("last_rpc_time", last_contact, SHARED),
    PROJECT("resource_share", sched.share, SHARED),
    PROJECT("rec", sched.rec, SHARED),
    PROJECT("sched_priority", sched.fetch_priority, IN_GUI),
    PROJECT("duration_correction_factor", sched.correction, SHARED),
    PROJECT("suspended_via_gui", sched.suspended, SHARED),
    PROJECT("dont_request_more_work", sched.no_new_work, SHARED),
    PROJECT("non_cpu_intensive", sched.background, SHARED),
    PROJECT("detach_when_done", detach_when_done, SHARED),
    PROJECT("ended", ended, SHARED),
    PROJECT("strict_memory_bound", strict_memory_bound, IN_STORE | IN_STATE),
    PROJECT("verify_files_on_app_start", verify_files, IN_STORE | IN_STATE),
    PROJECT("njobs_success", jobs_succeeded, SHARED),
    PROJECT("njobs_error", jobs_failed, SHARED),
    PROJECT("elapsed_time", elapsed_total, SHARED),
    PROJECT("disk_usage", disk_bytes, SHARED),
    PROJECT("outage_wait", sched.outage.mean, IN_STORE),
    PROJECT("resetting", sched.resetting, IN_STORE),
    PROJECT("leaving", leaving, IN_STORE),
    PROJECT("cpu_time", cpu_usage.seconds, IN_STORE | IN_STATE),
    PROJECT("cpu_ec", cpu_usage.credit, IN_STORE | IN_STATE),
    PROJECT("gpu_time", gpu_usage.seconds, IN_STORE | IN_STATE),
    PROJECT("gpu_ec", gpu_usage.credit, IN_STORE | IN_STATE),
    PROJECT("keeps_files", keeps_files, IN_STORE),
    PROJECT("moved_to", moved_to, IN_STORE),
    PROJECT("baggage", unparsed_xml, IN_STORE),
    PROJECT("rss_feeds", feeds, IN_STORE),
    PROJECT("anonymous_platform", anonymous, SHARED),
    PROJECT("send_full_workload", send_full_workload, IN_STORE | IN_STATE),
    PROJECT("send_job_log", send_job_log, IN_STORE | IN_STATE),
    PROJECT("send_time_stats_log", send_time_stats_log, IN_STORE | IN_STATE),
    PROJECT("trickle_up_pending", has_trickles, IN_STORE),
    PROJECT("attached_via_acct_mgr", managed, SHARED),
    PROJECT("ams_resource_share_new", manager_share, IN_STORE),
    PROJECT("user_share", user_share, IN_STORE | IN_GUI),
    PROJECT("no_rsc_ams", manager_no_rsc, SHARED),
    { 0 },
};

#define ACCOUNT(member) FIELD(struct account_info, member, GIVEN)
const struct field account_info_fields[] = {
    ACCOUNT(project_name),
    ACCOUNT(user_name),
    ACCOUNT(team_name),
    ACCOUNT(host_venue),
    ACCOUNT(email_hash),
    ACCOUNT(cross_project_id),
    ACCOUNT(external_cpid),
    ACCOUNT(userid),
    ACCOUNT(teamid),
    ACCOUNT(user_total_credit),
    ACCOUNT(user_expavg_credit),
    ACCOUNT(user_create_time),
    ACCOUNT(host_total_credit),
    ACCOUNT(host_expavg_credit),
    ACCOUNT(host_create_time),
    ACCOUNT(dont_use_dcf),
    FIELD(struct account_info, scheduler_version, FROM_SERVER | IN_STORE),
    { 0 },
};

const struct field app_fields[] = {
    FIELD(struct app, name, GIVEN | IN_FILE),
    FIELD(struct app, user_friendly_name, GIVEN | IN_FILE),
    FIELD(struct app, non_cpu_intensive, GIVEN | IN_FILE | AS_NUMBER),
    FIELD(struct app, sporadic, FROM_SERVER | IN_STORE | IN_FILE),
    FIELD(struct app, fraction_done_exact, FROM_SERVER | IN_STORE | IN_FILE),
    { 0 },
};

#define FILE_FIELD(name, member, flags) FIELD_AS(name, struct file, member, (flags) | IN_STORE)
const struct field file_fields[] = {
    FILE_FIELD("name", name, GIVEN | TO_SERVER),
    FILE_FIELD("nbytes", nbytes, GIVEN | TO_SERVER),
    FILE_FIELD("max_nbytes", max_nbytes, GIVEN | TO_SERVER),
    FILE_FIELD("md5_cksum", md5, FROM_SERVER | TO_SERVER | IF_SET),
    FILE_FIELD("file_signature", signature, FROM_SERVER),
    FILE_FIELD("xml_signature", upload_certificate, FROM_SERVER),
    FILE_FIELD("download_url", download_urls, FROM_SERVER | IN_STATE),
    FILE_FIELD("upload_url", upload_urls, FROM_SERVER | TO_SERVER),
    FILE_FIELD("executable", executable, FROM_SERVER | IN_STATE),
    FILE_FIELD("sticky", sticky, GIVEN | IN_STATE),
    FILE_FIELD("gzip_when_done", gzip_when_done, FROM_SERVER | IN_STATE),
    FILE_FIELD("signature_required", must_be_signed, IN_STATE),
    FILE_FIELD("present", present, 0),
    FILE_FIELD("uploaded", uploaded, IN_STATE),
    FILE_FIELD("download_gzipped", download_gzipped, IN_STATE),
    FILE_FIELD("gzipped_nbytes", gzipped_nbytes, FROM_SERVER | IN_STATE | IF_SET),
    FILE_FIELD("sticky_expire_time", sticky_until, IN_STATE | IF_SET | IS_TIME),
    FIELD_AS("sticky_lifetime", struct file, sticky_until, FROM_SERVER),
    FILE_FIELD("is_user_file", is_users, IN_STATE),
    FILE_FIELD("of_project", of_project, 0),
    FILE_FIELD("open_name", open_name, 0),
    FILE_FIELD("first_failure", first_failure, IS_TIME),
    FILE_FIELD("checked", checked, 0),
    { 0 },
};

const struct field file_ref_fields[] = {
    FIELD(struct file_ref, file_name, FROM_SERVER | IN_FILE),
    FIELD(struct file_ref, open_name, GIVEN | IN_FILE | IF_SET),
    FIELD(struct file_ref, main_program, GIVEN | IN_FILE),
    FIELD(struct file_ref, copy_file, GIVEN | IN_FILE),
    FIELD(struct file_ref, optional, GIVEN | IN_FILE),
    { 0 },
};

#define VERSION_FIELD(member, flags) FIELD(struct version, member, GIVEN | IN_FILE | (flags))
const struct field version_fields[] = {
    VERSION_FIELD(app_name, TO_SERVER),
    VERSION_FIELD(version_num, TO_SERVER),
    VERSION_FIELD(platform, TO_SERVER),
    VERSION_FIELD(plan_class, TO_SERVER | IF_SET),
    VERSION_FIELD(avg_ncpus, TO_SERVER),
    VERSION_FIELD(flops, TO_SERVER),
    VERSION_FIELD(api_version, IF_SET),
    VERSION_FIELD(cmdline, IF_SET),
    VERSION_FIELD(file_prefix, IF_SET),
    VERSION_FIELD(gpu_ram, IF_SET),
    VERSION_FIELD(is_wrapper, 0),
    VERSION_FIELD(needs_network, 0),
    VERSION_FIELD(dont_throttle, 0),
    FIELD(struct version, origin, IN_STORE),
    FIELD_AS("pace", struct version, queue.learnt.pace, IN_STORE),
    FIELD_AS("pace_variance", struct version, queue.learnt.variance, IN_STORE),
    FIELD_AS("pace_samples", struct version, queue.learnt.samples, IN_STORE),
    FIELD_AS("latency", struct version, queue.learnt.latency, IN_STORE),
    FIELD_AS("typical_fpops", struct version, queue.learnt.typical, IN_STORE),
    FIELD(struct version, gpu_type, IN_STORE),
    FIELD(struct version, gpu_count, IN_STORE),
    FIELD_AS("peak_memory", struct version, memory.peak, IN_STORE),
    FIELD_AS("peak_memory_bound", struct version, memory.bound, IN_STORE),
    FIELD_AS("overrun_memory", struct version, memory.overrun, IN_STORE),
    FIELD(struct version, last_used, IN_STORE | IS_TIME),
    { 0 },
};

/* The <coproc> of a version. */
const struct field gpu_use_fields[] = {
    FIELD_AS("type", struct version, gpu_type, EVERYWHERE),
    FIELD_AS("count", struct version, gpu_count, EVERYWHERE),
    { 0 },
};

const struct field workunit_fields[] = {
    FIELD(struct workunit, name, FROM_SERVER | IN_GUI),
    FIELD(struct workunit, app_name, FROM_SERVER | IN_GUI),
    FIELD(struct workunit, rsc_fpops_est, GIVEN),
    FIELD(struct workunit, rsc_fpops_bound, GIVEN),
    FIELD(struct workunit, rsc_memory_bound, GIVEN),
    FIELD(struct workunit, rsc_disk_bound, GIVEN),
    FIELD(struct workunit, command_line, GIVEN | IF_SET),
    FIELD(struct workunit, plan_class, 0), /* it is stored as part of unparsed_xml */
    FIELD_AS("baggage", struct workunit, unparsed_xml, IN_STORE),
    { 0 },
};

#define TASK(name, member, flags) FIELD_AS(name, struct task, member, (flags) | IN_STORE)
const struct field task_fields[] = {
    TASK("name", name, GIVEN | TO_SERVER),
    TASK("wu_name", workunit.name, GIVEN),
    TASK("report_deadline", job.deadline, GIVEN | IS_TIME),
    TASK("received_time", received, IN_GUI),
    TASK("report_immediately", report_immediately, GIVEN),
    TASK("suspended_via_gui", suspended, IN_GUI),
    TASK("slot", slot, 0),
    TASK("slot_unprepared", slot_unprepared, 0),
    TASK("hangs", hangs, 0),
    TASK("has_run", has_run, 0),
    TASK("disk_reruns", reruns, 0),
    TASK("was_cut_off", was_cut_off, 0),
    TASK("cpu_wait", cpu_wait, 0),
    TASK("checkpoint_cpu_time", checkpoint.cpu_time, 0),
    TASK("checkpoint_elapsed_time", checkpoint.elapsed, 0),
    TASK("checkpoint_fraction_done", checkpoint.fraction, 0),
    TASK("final_cpu_time", cpu_time, TO_SERVER | IN_GUI),
    TASK("final_elapsed_time", job.elapsed, TO_SERVER | IN_GUI),
    FIELD(struct task, finishes, IN_STORE),
    TASK("final_peak_working_set_size", peak_memory, TO_SERVER | IF_SET),
    TASK("final_peak_disk_usage", peak_disk, TO_SERVER | IF_SET),
    TASK("failure", failure, 0),
    TASK("exit_status", exit_status, TO_SERVER | IN_GUI),
    TASK("completed_time", completed, IN_GUI | IF_SET | IS_TIME),
    TASK("message", message, 0),
    TASK("stderr", stderr_text, 0),
    { 0 },
};
