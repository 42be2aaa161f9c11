/* The client's side of BOINC's API for science apps: init_data.xml, the command line, the messages
 * in shared memory, and the files that an app leaves when it exits. */
#include <math.h>
#include <stdio.h>

#include "client/proto/private.h"

#define DEFAULT_POSTPONEMENT 300.0

/* The task's next GPU from `*instance` on, or NULL. It moves `*instance` past that one. */
static const struct device *next_device(const struct client *client, const struct task *task,
                                        int *instance)
{
    while (*instance < DEVICES_MAX && !(task->job.devices & device_bit(*instance)))
        ++*instance;
    return *instance < DEVICES_MAX
               ? devices_instance(&client->machine.devices, task->version->gpu_type, (*instance)++)
               : NULL;
}

static void write_account(const struct client *client, const struct project *project,
                          struct buf *out)
{
    const struct account_info *account = &project->account;
    xml_int(out, "userid", account->userid);
    xml_int(out, "teamid", account->teamid);
    xml_int(out, "hostid", project->hostid);
    xml_text(out, "user_name", account->user_name);
    xml_text(out, "team_name", account->team_name);
    xml_text(out, "symstore", account->symstore);
    xml_text(out, "acct_mgr_url", client->manager.login.url);
    xml_real(out, "user_total_credit", account->user_total_credit);
    xml_real(out, "user_expavg_credit", account->user_expavg_credit);
    xml_real(out, "host_total_credit", account->host_total_credit);
    xml_real(out, "host_expavg_credit", account->host_expavg_credit);
    xml_real(out, "resource_share_fraction", runnable_share_of(client, project, false));
    if (project->prefs.for_apps)
        xml_raw(out, "project_preferences", project->prefs.for_apps);
}

/* The API finds a card of a vendor that BOINC has no name for by the name that OpenCL gives. */
static const char *gpu_type_for_app(const struct version *version, const struct device *device)
{
    return device && device->opencl.vendor && !gpu_vendor_named(device->type)->element
               ? device->opencl.vendor
               : version->gpu_type;
}

static void write_task(const struct client *client, const struct task *task, struct buf *out)
{
    const struct workunit *workunit = &task->workunit;
    const struct version *version = task->version;
    int instance = 0;
    const struct device *device = next_device(client, task, &instance);
    xml_text(out, "app_name", version->app_name);
    xml_int(out, "app_version", version->version_num);
    xml_text(out, "plan_class", workunit->plan_class ? workunit->plan_class : version->plan_class);
    xml_text(out, "wu_name", workunit->name);
    xml_text(out, "result_name", task->name);
    xml_int(out, "slot", task->slot);
    xml_real(out, "rsc_fpops_est", workunit->rsc_fpops_est);
    xml_real(out, "rsc_fpops_bound", workunit->rsc_fpops_bound);
    xml_real(out, "rsc_memory_bound", workunit->rsc_memory_bound);
    xml_real(out, "rsc_disk_bound", workunit->rsc_disk_bound);
    xml_real(out, "computation_deadline",
             client_wall_time(client, task->job.deadline) - client->workload.buffer_min);
    xml_real(out, "wu_cpu_time", task->checkpoint.cpu_time);
    xml_real(out, "starting_elapsed_time", task->checkpoint.elapsed);
    xml_real(out, "checkpoint_period", client->settings.prefs.disk_interval);
    xml_real(out, "fraction_done_start", 0);
    xml_real(out, "fraction_done_end", 1);
    xml_real(out, "ncpus", version->tuning.cpus);
    xml_text(out, "gpu_type", gpu_type_for_app(version, device));
    xml_int(out, "gpu_device_num", device ? device->number : -1);
    xml_int(out, "gpu_opencl_dev_index", device ? device->opencl_index : -1);
    xml_real(out, "gpu_usage", version->queue.gpus);
    for (size_t i = 0; i < version->files.count; i++)
        xml_text(out, "app_file", version->files.items[i].file->name);
}

static void write_secrets(const struct client *client, const struct task *task, struct buf *out)
{
    const struct proxy *proxy = proxy_choose(&client->settings.options, &client->machine.proxy);
    xml_text(out, "authenticator", task->project->authenticator);
    if (proxy->use_http_proxy || proxy->use_socks_proxy)
        fields_write_in("proxy_info", proxy_fields, EVERYWHERE, proxy, out);
}

/* Leaves the root open. */
static void write_init_data(const struct client *client, const struct task *task,
                            const char *directory, int client_pid, int segment_key, struct buf *out)
{
    char *project_directory = text_format("%s/projects/%s", directory, task->project->escaped);
    xml_open(out, "app_init_data");
    xml_int(out, "major_version", BOINC_MAJOR);
    xml_int(out, "minor_version", BOINC_MINOR);
    xml_int(out, "release", BOINC_RELEASE);
    xml_int(out, "client_pid", client_pid);
    xml_text(out, "boinc_dir", directory);
    xml_text(out, "project_dir", project_directory);
    xml_int(out, "shm_key", segment_key);
    if (segment_key >= 0)
        buf_printf(out, "<comm_obj_name>" SEGMENT_NAME "</comm_obj_name>\n", segment_key);
    xml_int(out, "using_sandbox", 0);
    xml_int(out, "no_priority_change", client->settings.options.no_priority_change);
    xml_int(out, "process_priority", client->settings.options.process_priority);
    xml_int(out, "process_priority_special", client->settings.options.process_priority_special);
    write_task(client, task, out);
    write_account(client, task->project, out);
    host_xml_write(client, true, out);
    prefs_write(&client->settings.prefs, out);
    free(project_directory);
}

void init_data_write(const struct client *client, const struct task *task, const char *directory,
                     int client_pid, int segment_key, struct buf *out)
{
    write_init_data(client, task, directory, client_pid, segment_key, out);
    write_secrets(client, task, out);
    xml_close(out, "app_init_data");
}

void init_data_write_public(const struct client *client, const struct task *task,
                            const char *directory, int client_pid, int segment_key, struct buf *out)
{
    write_init_data(client, task, directory, client_pid, segment_key, out);
    xml_close(out, "app_init_data");
}

const struct file *graphics_app_of(const struct version *version)
{
    for (size_t i = 0; i < version->files.count; i++)
        if (text_equal(version->files.items[i].open_name, "graphics_app"))
            return version->files.items[i].file;
    return NULL;
}

void command_line_split(const char *line, struct strings *words)
{
    for (const char *at = text_or_empty(line); *at;) {
        if (text_is_space(*at)) {
            at++;
            continue;
        }
        const char *ends = *at == '"' ? "\"" : *at == '\'' ? "'" : " \t\n\v\f\r";
        at += *at == *ends;
        size_t length = strcspn(at, ends);
        *ARRAY_ADD(words->items, words->count) = xstrndup(at, length);
        at += length + (at[length] != '\0');
    }
}

char *app_arguments(const struct client *client, const struct task *task)
{
    const char *parts[] = { task->workunit.command_line, version_in_force(task->version).cmdline };
    struct buf line = { 0 };
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!text_is_empty(parts[i]))
            buf_printf(&line, "%s%s", line.size ? " " : "", parts[i]);
    /* Newer apps take their device from init_data.xml. */
    int instance = version_api_from(task->version, 7, 5) ? DEVICES_MAX : 0;
    for (const struct device *device; (device = next_device(client, task, &instance));)
        buf_printf(&line, "%s--device %d", line.size ? " " : "", device->number);
    return buf_take(&line);
}

bool app_command(const struct client *client, const struct task *task, struct strings *words,
                 struct error *error)
{
    const struct version *version = task->version;
    for (size_t i = 0; i < version->files.count && !words->count; i++)
        if (version->files.items[i].main_program)
            *ARRAY_ADD(words->items, words->count) = text_format(
                "../../projects/%s/%s", task->project->escaped, version->files.items[i].file->name);
    if (!words->count)
        return error_set(error, ERR_EXEC, _("the app has no main program"));
    char *arguments = app_arguments(client, task);
    command_line_split(arguments, words);
    free(arguments);
    return true;
}

void heartbeat_write(const struct client *client, const struct task *task, double memory,
                     struct buf *out)
{
    double most = fmin(client->workload.memory, client_memory_limit(client));
    buf_printf(out, "<heartbeat/><wss>%.0f</wss><max_wss>%.0f</max_wss>%s", memory,
               isfinite(most) ? most : 0,
               client_suspend_reason(client, ACTIVITY_NETWORK) ? "<network_suspended/>" : "");
    if (task->sporadic)
        buf_printf(out, "<sporadic_ca>%d</sporadic_ca>", task->sporadic);
}

static double number_after(const char *text, const char *tag)
{
    const char *found = strstr(text, tag);
    double value = found ? strtod(found + strlen(tag), NULL) : 0;
    return value > 0 && value < 1e12 ? value : 0;
}

struct progress app_status_read(const char *text)
{
    return (struct progress){ .cpu_time = number_after(text, "<current_cpu_time>"),
                              .checkpoint_cpu_time = number_after(text, "<checkpoint_cpu_time>"),
                              .fraction = number_after(text, "<fraction_done>"),
                              .wants_network = number_after(text, "<want_network>") > 0,
                              .sporadic = (int)fmin(number_after(text, "<sporadic_ac>"), 2) };
}

/* Both files have a number on the first line, perhaps a reason on the second, and
 * perhaps the word "notice" on the third. */
static bool read_number_and_reason(const char *text, long *number, struct ending *ending)
{
    char *end = NULL;
    *number = strtol(text, &end, 10);
    const char *line = strchr(end, '\n');
    if (line)
        snprintf(ending->reason, sizeof ending->reason, "%.*s", (int)strcspn(line + 1, "\r\n"),
                 line + 1);
    for (char *at = ending->reason; line && *at; at++) /* a message gives control bytes a meaning */
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    const char *third = line ? strchr(line + 1, '\n') : NULL;
    ending->is_notice = third && strstr(third, "notice");
    return end != text;
}

void finish_file_read(const char *text, struct ending *ending)
{
    long status = 0;
    ending->finished = true;
    /* Old versions of the API write an empty file, so then the exit code counts. */
    ending->finish_status =
        read_number_and_reason(text, &status, ending) ? (int)status : ending->code;
}

void temporary_exit_file_read(const char *text, struct ending *ending)
{
    long delay = 0;
    bool sound = read_number_and_reason(text, &delay, ending) && delay >= 0 && delay <= (long)DAY;
    ending->postponed = true;
    ending->delay = sound ? (double)delay : DEFAULT_POSTPONEMENT;
}
