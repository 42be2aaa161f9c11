/* What each reply looks like as JSON. Members keep their names from the wire. */
#include "client/boinccmd/shape.h"

/* clang-format off */
#define SHAPE(...) { __VA_ARGS__, { 0 } }
#define TEXT(name) { #name, MEMBER_TEXT, #name, NULL }
#define INT(name) { #name, MEMBER_INT, #name, NULL }
#define REAL(name) { #name, MEMBER_REAL, #name, NULL }
#define FLAG(name) { #name, MEMBER_FLAG, #name, NULL }
#define OBJECT(name, shape) { #name, MEMBER_OBJECT, #name, shape }
#define LIST(name, element, shape) { #element, MEMBER_LIST, #name, shape }
#define WITHIN(element, shape) { #element, MEMBER_WITHIN, NULL, shape }
#define OWNER_URL { "master_url", MEMBER_OWNER, "project_url", NULL }

static const struct member link[] = SHAPE(TEXT(name), TEXT(description), TEXT(url));
static const struct member links[] = SHAPE(LIST(gui_urls, gui_url, link));
static const struct member backoff[] = SHAPE(TEXT(name), REAL(value));
static const struct member project[] = SHAPE(
    TEXT(master_url), TEXT(project_name), TEXT(user_name), TEXT(team_name), TEXT(host_venue),
    TEXT(cross_project_id), TEXT(external_cpid), INT(userid), INT(teamid), INT(hostid),
    REAL(resource_share), REAL(user_total_credit), REAL(user_expavg_credit),
    REAL(host_total_credit), REAL(host_expavg_credit), REAL(rec), REAL(sched_priority),
    REAL(duration_correction_factor), INT(rpc_seqno), INT(nrpc_failures),
    INT(master_fetch_failures), REAL(min_rpc_time), REAL(next_rpc_time), REAL(last_rpc_time),
    INT(sched_rpc_pending), FLAG(scheduler_rpc_in_progress), FLAG(master_url_fetch_pending),
    FLAG(trickle_up_pending), FLAG(attached_via_acct_mgr), FLAG(ended), FLAG(suspended_via_gui),
    FLAG(dont_request_more_work), FLAG(detach_when_done), FLAG(non_cpu_intensive),
    REAL(disk_usage), INT(njobs_success), INT(njobs_error), REAL(elapsed_time), TEXT(project_dir),
    LIST(rsc_backoff_time, rsc_backoff_time, backoff), LIST(no_rsc_pref, no_rsc_pref, NULL),
    LIST(no_rsc_apps, no_rsc_apps, NULL), TEXT(moved_to), TEXT(failure), REAL(failure_time),
    WITHIN(gui_urls, links));

static const struct member active_task[] = SHAPE(
    INT(active_task_state), INT(scheduler_state), INT(slot), INT(pid), REAL(fraction_done),
    REAL(elapsed_time), REAL(current_cpu_time), REAL(checkpoint_cpu_time),
    REAL(working_set_size_smoothed), FLAG(too_large));
static const struct member task[] = SHAPE(
    TEXT(name), TEXT(wu_name), TEXT(project_url), TEXT(platform), TEXT(plan_class),
    INT(version_num), INT(state), REAL(received_time), REAL(report_deadline),
    REAL(estimated_cpu_time_remaining), REAL(final_cpu_time), REAL(final_elapsed_time),
    INT(exit_status), REAL(completed_time), FLAG(ready_to_report), FLAG(suspended_via_gui),
    FLAG(edf_scheduled), TEXT(scheduler_wait_reason), TEXT(resources),
    OBJECT(active_task, active_task));

static const struct member app[] = SHAPE(
    OWNER_URL, TEXT(name), TEXT(user_friendly_name), FLAG(non_cpu_intensive));
static const struct member file_ref[] = SHAPE(TEXT(file_name), TEXT(open_name), FLAG(main_program));
static const struct member gpu_use[] = SHAPE(TEXT(type), REAL(count));
static const struct member app_version[] = SHAPE(
    OWNER_URL, TEXT(app_name), INT(version_num), TEXT(platform), TEXT(plan_class), REAL(avg_ncpus),
    REAL(flops), OBJECT(coproc, gpu_use), LIST(files, file_ref, file_ref));
static const struct member workunit[] = SHAPE(
    OWNER_URL, TEXT(name), TEXT(app_name), INT(version_num), REAL(rsc_fpops_est),
    REAL(rsc_fpops_bound), REAL(rsc_memory_bound), REAL(rsc_disk_bound));
static const struct member time_stats[] = SHAPE(
    REAL(now), REAL(on_frac), REAL(connected_frac), REAL(cpu_and_network_available_frac),
    REAL(active_frac), REAL(gpu_active_frac), REAL(client_start_time));

static const struct member gpu[] = SHAPE(
    TEXT(name), INT(count), REAL(peak_flops), REAL(available_ram), FLAG(have_cuda),
    FLAG(have_opencl));
static const struct member gpus[] = SHAPE(
    OBJECT(coproc_cuda, gpu), OBJECT(coproc_ati, gpu), OBJECT(coproc_intel_gpu, gpu),
    OBJECT(coproc_apple_gpu, gpu), LIST(other_coprocs, coproc, gpu));
const struct member host_shape[] = SHAPE(
    TEXT(domain_name), TEXT(ip_addr), TEXT(host_cpid), TEXT(product_name), INT(timezone),
    INT(p_ncpus), TEXT(p_vendor), TEXT(p_model), TEXT(p_features), REAL(p_fpops), REAL(p_iops),
    REAL(m_nbytes), REAL(m_cache), REAL(m_swap), REAL(d_total), REAL(d_free), TEXT(os_name),
    TEXT(os_version), WITHIN(coprocs, gpus));

const struct member projects_shape[] = SHAPE(LIST(projects, project, project));
const struct member urls_shape[] = SHAPE({ "master_url", MEMBER_PLUCK, "urls", NULL });
const struct member tasks_shape[] = SHAPE(LIST(tasks, result, task));
const struct member simple_shape[] = SHAPE(
    LIST(projects, project, project), LIST(tasks, result, task));
const struct member state_shape[] = SHAPE(
    OBJECT(host_info, host_shape), OBJECT(time_stats, time_stats), LIST(platforms, platform, NULL),
    LIST(projects, project, project), LIST(apps, app, app),
    LIST(app_versions, app_version, app_version), LIST(workunits, workunit, workunit),
    LIST(tasks, result, task));

static const struct member attempts[] = SHAPE(
    FLAG(is_upload), INT(num_retries), REAL(first_request_time), REAL(next_request_time),
    REAL(time_so_far), REAL(last_bytes_xferred));
static const struct member moving[] = SHAPE(REAL(bytes_xferred), REAL(xfer_speed), TEXT(url));
static const struct member transfer[] = SHAPE(
    TEXT(name), TEXT(project_url), TEXT(project_name), REAL(nbytes), INT(status), FLAG(sticky),
    TEXT(failure), REAL(failure_time), WITHIN(persistent_file_xfer, attempts), OBJECT(file_xfer, moving));
const struct member transfers_shape[] = SHAPE(LIST(file_transfers, file_transfer, transfer));

static const struct member old_task[] = SHAPE(
    { "result_name", MEMBER_TEXT, "name", NULL }, TEXT(project_url), TEXT(app_name),
    INT(exit_status), REAL(elapsed_time), REAL(cpu_time), REAL(completed_time),
    { "create_time", MEMBER_REAL, "reported_time", NULL });
const struct member old_tasks_shape[] = SHAPE(LIST(tasks, old_result, old_task));

static const struct member finished[] = SHAPE(
    { "result_name", MEMBER_TEXT, "name", NULL }, TEXT(project_url), TEXT(project_name),
    TEXT(app_name), TEXT(plan_class), { "", MEMBER_OUTCOME, "outcome", NULL }, INT(exit_status),
    REAL(elapsed_time), REAL(cpu_time), REAL(completed_time), REAL(report_deadline),
    { "create_time", MEMBER_REAL, "reported_time", NULL });
const struct member history_shape[] = SHAPE(LIST(tasks, old_result, finished));

static const struct member running[] = SHAPE(
    TEXT(name), TEXT(project), REAL(fraction_done), REAL(elapsed_time), REAL(remaining_time),
    REAL(report_deadline));
static const struct member time_part[] = SHAPE(TEXT(state), TEXT(cause), REAL(seconds));
static const struct member device[] = SHAPE(
    TEXT(name), TEXT(model), INT(instances), REAL(busy), LIST(tasks, task, running),
    LIST(time, time, time_part));
static const struct member queue[] = SHAPE(
    TEXT(name), TEXT(master_url), INT(running), INT(waiting), INT(downloading), INT(uploading),
    INT(to_report), INT(overdue), REAL(remaining_time), FLAG(suspended), FLAG(no_new_work));
static const struct member reason[] = SHAPE(
    TEXT(kind), TEXT(subject), TEXT(project), LIST(tasks, task, NULL), TEXT(text), REAL(until),
    TEXT(command), REAL(failure_time));
static const struct member alert[] = SHAPE(
    TEXT(project), TEXT(text), REAL(time), REAL(next_try), TEXT(task));
const struct member status_shape[] = SHAPE(
    TEXT(program), TEXT(host_name), REAL(now), REAL(elapsed), LIST(devices, device, device),
    LIST(projects, project, queue), LIST(reasons, reason, reason), LIST(alerts, alert, alert));
const struct member why_shape[] = SHAPE(REAL(now), LIST(reasons, reason, reason));

const struct member remote_control_shape[] = SHAPE(
    FLAG(enabled), TEXT(code), TEXT(host_name), INT(port), LIST(addresses, address, NULL));
const struct member added_host_shape[] = SHAPE(TEXT(address), FLAG(encrypted));
static const struct member managed_host[] = SHAPE(
    TEXT(address), FLAG(encrypted), TEXT(state), TEXT(trouble), REAL(age),
    OBJECT(overview, status_shape));
const struct member hosts_shape[] = SHAPE(TEXT(trouble), LIST(hosts, host, managed_host));

static const struct member point[] = SHAPE(INT(tasks), REAL(gain), REAL(error));
static const struct member tuned_app[] = SHAPE(
    TEXT(project), TEXT(project_url), TEXT(app_name), INT(version_num), TEXT(plan_class),
    TEXT(resource), TEXT(device), TEXT(state), TEXT(summary), LIST(notes, note, NULL), INT(tasks),
    INT(untuned_tasks), REAL(gain), REAL(error), REAL(cpus_a_task), FLAG(reserves_cpus),
    FLAG(placed), REAL(placement_gain), REAL(run_time), LIST(curve, point, point));
const struct member tuning_shape[] = SHAPE(FLAG(enabled), LIST(apps, app, tuned_app));

static const struct member task_file[] = SHAPE(TEXT(name), TEXT(role), REAL(nbytes), TEXT(state));
const struct member task_info_shape[] = SHAPE(
    TEXT(name), TEXT(wu_name), TEXT(project), TEXT(project_url), TEXT(app_name), INT(version_num),
    TEXT(plan_class), TEXT(resource), REAL(cpus), REAL(gpus), LIST(devices, device, NULL),
    TEXT(stage), FLAG(suspended), FLAG(suspends_at_checkpoint), FLAG(runs_next),
    OBJECT(reason, reason), TEXT(outcome), TEXT(cause), TEXT(message), INT(exit_status),
    REAL(fraction_done), REAL(elapsed_time), REAL(cpu_time), REAL(remaining_time),
    REAL(checkpoint_elapsed_time), REAL(time_limit), REAL(memory), REAL(peak_memory),
    REAL(memory_bound), REAL(peak_disk), REAL(disk_limit), REAL(received_time),
    REAL(report_deadline), REAL(completed_time), REAL(reported_time), INT(slot), INT(pid),
    LIST(files, file, task_file), TEXT(stderr));

static const struct member operation[] = SHAPE(
    TEXT(project), TEXT(port), TEXT(name), INT(calls), INT(completed), INT(errors), REAL(bytes),
    REAL(seconds));
const struct member monitor_shape[] = SHAPE(FLAG(enabled), LIST(operations, operation, operation));

static const struct member disk_project[] = SHAPE(TEXT(master_url), REAL(disk_usage));
const struct member disk_shape[] = SHAPE(
    REAL(d_total), REAL(d_free), REAL(d_boinc), REAL(d_allowed),
    LIST(projects, project, disk_project));

static const struct member day[] = SHAPE(INT(when), REAL(up), REAL(down));
const struct member traffic_shape[] = SHAPE(LIST(days, dx, day));

static const struct member message[] = SHAPE(
    INT(seqno), INT(time), INT(pri), TEXT(project), TEXT(body));
const struct member messages_shape[] = SHAPE(LIST(messages, msg, message));
const struct member count_shape[] = SHAPE(INT(seqno));
static const struct member notice[] = SHAPE(
    INT(seqno), TEXT(title), TEXT(description), TEXT(plain_text), REAL(create_time),
    REAL(arrival_time),
    FLAG(is_private), TEXT(project_name), TEXT(category), TEXT(link));
const struct member notices_shape[] = SHAPE(LIST(notices, notice, notice));

#define ACTIVITY(name) \
    INT(name##_suspend_reason), INT(name##_mode), INT(name##_mode_perm), REAL(name##_mode_delay)
const struct member modes_shape[] = SHAPE(
    INT(network_status), FLAG(ams_password_error), ACTIVITY(task), ACTIVITY(gpu),
    ACTIVITY(network), FLAG(disallow_attach), FLAG(simple_gui_only));
const struct member version_shape[] = SHAPE(INT(major), INT(minor), INT(release), TEXT(brand));

const struct member proxy_shape[] = SHAPE(
    FLAG(use_http_proxy), TEXT(http_server_name), INT(http_server_port), TEXT(http_user_name),
    FLAG(use_socks_proxy), TEXT(socks_server_name), INT(socks_server_port), TEXT(socks5_user_name),
    TEXT(no_proxy));
const struct member manager_shape[] = SHAPE(
    TEXT(acct_mgr_name), TEXT(acct_mgr_url), FLAG(have_credentials));
const struct member account_shape[] = SHAPE(TEXT(authenticator));
const struct member project_config_shape[] = SHAPE(
    TEXT(name), TEXT(master_url), TEXT(web_rpc_url_base), INT(min_passwd_length),
    FLAG(uses_username), FLAG(account_creation_disabled), FLAG(client_account_creation_disabled),
    TEXT(terms_of_use));

/* The text form prints these too, in this order. */
static const struct member gpu_versions[] = SHAPE(REAL(gpu_usage), REAL(cpu_usage));
static const struct member configured_app[] = SHAPE(
    TEXT(name), INT(max_concurrent), OBJECT(gpu_versions, gpu_versions), FLAG(fraction_done_exact),
    FLAG(report_results_immediately));
static const struct member configured_version[] = SHAPE(
    TEXT(app_name), TEXT(plan_class), TEXT(cmdline), REAL(avg_ncpus), REAL(ngpus));
const struct member app_config_shape[] = SHAPE(
    LIST(apps, app, configured_app), LIST(app_versions, app_version, configured_version),
    INT(project_max_concurrent), FLAG(report_results_immediately));
/* clang-format on */
