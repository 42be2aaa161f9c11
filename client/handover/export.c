/* Writes client_state.xml, in the order that BOINC's reader needs. The text goes to the file in
 * pieces, so that a long queue takes little memory. */
#include "client/handover/private.h"
#include "config.h"

enum { PIECE_SIZE = 64 << 10 };

struct export
{
    const struct client *client;
    FILE *file;
    struct buf text;
};

static void flush_if_over(struct export *export, size_t least)
{
    if (export->text.size < least)
        return;
    fwrite(export->text.data, 1, export->text.size, export->file);
    buf_truncate(&export->text, 0);
}

static void write_host(const struct client *client, struct buf *out)
{
    const struct machine *machine = &client->machine;
    fields_write_in("host_info", host_info_fields, TO_SERVER, &machine->info, out);
    xml_open(out, "time_stats");
    fields_write(time_stats_fields, TO_SERVER, &machine->time, out);
    buf_puts(out, text_or_empty(machine->unparsed_time_stats));
    xml_real(out, "last_update", machine->time.now);
    xml_close(out, "time_stats");
    fields_write_in("net_stats", net_stats_fields, IN_STORE, machine, out);
}

static void write_account(const struct client *client, const struct project *project,
                          struct buf *out)
{
    xml_open(out, "project");
    fields_write_timed(project_fields, IN_STATE, project, client->wall_offset, out);
    fields_write(account_info_fields, IN_STORE, &project->account, out);
    xml_flag(out, "trickle_up_pending", project->pending == PURPOSE_TRICKLE);
    xml_real(out, "rec_time", client_wall_now(client));
    if (project->manager_share >= 0)
        xml_real(out, "ams_resource_share_new", project->manager_share);
    if (project->code_sign_key)
        xml_lines(out, "code_sign_key", project->code_sign_key);
    for (int r = 0; r < client->workload.resource_count; r++)
        if (project->sched.rsc[r].backoff_interval > 0)
            backoff_xml_write(client, project, r, out);
    buf_puts(out, text_or_empty(project->unparsed_xml));
    xml_close(out, "project");
}

/* Gives a partial download the name that BOINC uses. Gleaner's next start looks there too. */
static void hand_over_partial(const struct file *file)
{
    char *partial = file_partial_path(file), *path = file_boinc_partial_path(file);
    struct error unused;
    if (fs_size(partial) > 0)
        fs_rename(partial, path, &unused);
    free(partial);
    free(path);
}

static void write_file(const struct client *client, const struct file *file, struct buf *out)
{
    xml_open(out, "file");
    fields_write_timed(file_fields, TO_SERVER | IN_STATE, file, client->wall_offset, out);
    xml_int(out, "status", file->present);
    if (file->signature)
        xml_lines(out, "file_signature", file->signature);
    if (file->upload_certificate)
        xml_lines(out, "xml_signature", file->upload_certificate);
    xml_close(out, "file");
    if (!file->present && file->download_urls.count)
        hand_over_partial(file);
}

static bool are_present(const struct file_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++)
        if (!refs->items[i].file->present)
            return false;
    return true;
}

/* BOINC's state for a task, from its stored fields alone, since the client may not have started. */
static enum result_state stored_state(const struct task *task)
{
    if (task->failure)
        return (enum result_state)task->failure;
    if (task->completed <= 0)
        return task->slot != NO_SLOT ||
                       (are_present(&task->version->files) && are_present(&task->workunit.inputs))
                   ? RESULT_DOWNLOADED
                   : RESULT_DOWNLOADING;
    for (size_t i = 0; i < task->outputs.count; i++) {
        const struct file *file = task->outputs.items[i].file;
        if (file->present && !file->uploaded && file->upload_urls.count)
            return RESULT_UPLOADING;
    }
    return RESULT_UPLOADED;
}

static void write_result(const struct client *client, const struct task *task, struct buf *out)
{
    enum result_state state = stored_state(task);
    xml_open(out, "result");
    fields_write_timed(task_fields, FROM_SERVER | TO_SERVER | IN_GUI, task, client->wall_offset,
                       out);
    xml_int(out, "state", state);
    xml_text(out, "platform", task->version->platform);
    xml_int(out, "version_num", task->version->version_num);
    if (task->version->plan_class)
        xml_text(out, "plan_class", task->version->plan_class);
    if (task->message || task->stderr_text)
        stderr_out_write(task, NULL, out);
    xml_flag(out, "ready_to_report", task->failure || state == RESULT_UPLOADED);
    file_refs_write(&task->outputs, out);
    xml_close(out, "result");
}

static void write_project(struct export *export, const struct project *project)
{
    struct buf *out = &export->text, own_files = { 0 };
    write_account(export->client, project, out);
    INDEX_EACH (app, &project->apps, struct app)
        fields_write_in("app", app_fields, FROM_SERVER, app, out);
    INDEX_EACH (file, &project->files, struct file) {
        if (!file->is_users || !project->anonymous)
            write_file(export->client, file, out);
        struct file_ref ref = { .file = file, .open_name = file->open_name };
        if (file->of_project)
            file_refs_write(&(struct file_refs){ .items = &ref, .count = 1 }, &own_files);
        flush_if_over(export, PIECE_SIZE);
    }
    LIST_EACH (version, &project->versions, struct version, link)
        if (version->origin != ORIGIN_WORKUNIT ||
            !project_version(project, version->app_name, version->platform, version->version_num,
                             version->plan_class))
            version_write(version, FROM_SERVER, out);
    /* All workunits must come before the first result. */
    for (int pass = 0; pass < 2 && !project->sched.resetting; pass++)
        INDEX_EACH (task, &project->tasks, struct task) {
            if (pass)
                write_result(export->client, task, out);
            else
                workunit_write(task, FROM_SERVER, out);
            flush_if_over(export, PIECE_SIZE);
        }
    if (own_files.size)
        buf_printf(out, "<project_files>\n%s</project_files>\n", own_files.data);
    buf_free(&own_files);
}

static void write_active_task(const struct task *task, struct buf *out)
{
    xml_open(out, "active_task");
    xml_text(out, "project_master_url", task->project->url);
    xml_text(out, "result_name", task->name);
    xml_int(out, "active_task_state", 0);
    xml_int(out, "app_version_num", task->version->version_num);
    xml_int(out, "slot", task->slot);
    xml_real(out, "checkpoint_cpu_time", task->checkpoint.cpu_time);
    xml_real(out, "checkpoint_elapsed_time", task->checkpoint.elapsed);
    xml_real(out, "checkpoint_fraction_done", task->checkpoint.fraction);
    xml_real(out, "checkpoint_fraction_done_elapsed_time", task->checkpoint.elapsed);
    xml_real(out, "current_cpu_time", task->checkpoint.cpu_time);
    xml_real(out, "working_set_size", task->peak_memory);
    xml_real(out, "working_set_size_smoothed", task->peak_memory);
    xml_close(out, "active_task");
}

static void write_slots_and_modes(const struct client *client, struct buf *out)
{
    static const char *const modes[ACTIVITIES] = { "user_run_request", "user_gpu_request",
                                                   "user_network_request" };
    const struct machine *machine = &client->machine;
    xml_open(out, "active_task_set");
    LIST_EACH (task, &client->slotted, struct task, link)
        if (!task->slot_unprepared && !task->failure)
            write_active_task(task, out);
    xml_close(out, "active_task_set");
    for (size_t i = 0; i < machine->info.platforms.count; i++)
        xml_text(out, i ? "alt_platform" : "platform_name", machine->info.platforms.items[i]);
    client_version_xml_write(out);
    for (size_t i = 0; i < ACTIVITIES; i++)
        xml_int(out, modes[i], machine->modes[i].permanent);
    if (machine->proxy.http_server_name || machine->proxy.socks_server_name)
        fields_write_in("proxy_info", proxy_fields, EVERYWHERE, &machine->proxy, out);
    const char *venue = config_venue(client, client->settings.prefs.source_project);
    if (venue)
        xml_text(out, "host_venue", venue);
    buf_puts(out, text_or_empty(machine->unparsed_xml));
}

static void write_state(struct export *export)
{
    const struct client *client = export->client;
    xml_open(&export->text, "client_state");
    xml_text(&export->text, EXPORT_MARK, PACKAGE_VERSION);
    write_host(client, &export->text);
    EACH_PROJECT (project, client)
        write_project(export, project);
    write_slots_and_modes(client, &export->text);
    xml_close(&export->text, "client_state");
    flush_if_over(export, 0);
    buf_free(&export->text);
}

/* The renames are BOINC's own, so that at any instant the first whole file is the newest. */
bool export_state(const struct client *client, struct error *error)
{
    static const char draft[] = STATE_FILE "%new";
    const struct proxy *proxy = &client->machine.proxy;
    bool secret = proxy->http_user_passwd || proxy->socks5_user_passwd;
    struct export export = { .client = client,
                             .file =
                                 fs_open(draft, secret ? FS_CREATE_PRIVATE : FS_CREATE, error) };
    struct error unused;
    if (!export.file)
        return false;
    write_state(&export);
    bool ok = fs_close(export.file, draft, true, error) &&
              fs_rename(draft, NEXT_STATE_FILE, error) &&
              (!fs_exists(STATE_FILE) || fs_rename(STATE_FILE, PREVIOUS_STATE_FILE, error)) &&
              fs_rename(NEXT_STATE_FILE, STATE_FILE, error) && fs_sync_parent(STATE_FILE, error);
    if (!ok)
        fs_remove(draft, &unused);
    return ok;
}
