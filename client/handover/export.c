/* Makes the text of client_state.xml, in the order that BOINC's reader needs. It comes in pieces,
 * so that a long queue takes little memory and holds the loop up for no longer than a short one. */
#include "client/handover/private.h"

enum { PIECE_SIZE = 256 << 10 };

/* Of a project's records. BOINC takes each to belong to the last project before it. */
enum part { PART_HEAD, PART_FILES, PART_VERSIONS, PART_WORKUNITS, PART_RESULTS, PART_TAIL, PARTS };

/* It keeps ids and a bookmark, since a record may be freed between two pieces. */
struct export
{
    const struct client *client;
    bool is_final, has_begun;
    double began;
    int64_t last_id; /* later tasks are left out, since their files may have been passed */
    int64_t *projects;
    size_t project_count, place;
    enum part part;
    struct bookmark next;
    struct buf project_files;
    struct buf proxy; /* as it was at the start, when the file's permissions were chosen by it */
    uint64_t tasks_digest;
};

static void write_host(const struct client *client, struct buf *out)
{
    const struct machine *machine = &client->machine;
    host_xml_write(client, true, out);
    xml_open(out, "time_stats");
    fields_write(time_stats_fields, IN_STATE, &machine->time, out);
    xml_real(out, "last_update", machine->time.now);
    xml_close(out, "time_stats");
    fields_write_in("net_stats", net_stats_fields, IN_STORE, machine, out);
}

static void write_account(const struct export *export, const struct project *project,
                          struct buf *out)
{
    const struct client *client = export->client;
    struct project shown = *project;
    shown.rpc_seqno += !export->is_final && project->hostid ? SEQNO_LEAD : 0;
    xml_open(out, "project");
    project_xml_write(client, &shown, IN_STATE, out);
    xml_flag(out, "trickle_up_pending", project->pending == PURPOSE_TRICKLE);
    if (project->code_sign_key)
        xml_lines(out, "code_sign_key", project->code_sign_key);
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
    fields_write_timed(task_fields, FROM_SERVER | TO_SERVER | IN_GUI | IN_STATE, task,
                       client->wall_offset, out);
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

static uint64_t digest_of(const struct task *task)
{
    return rng_next(&(struct rng){ 2 * (uint64_t)task->record.id + (task->completed > 0) });
}

uint64_t tasks_digest(const struct client *client)
{
    uint64_t sum = 0;
    EACH_PROJECT (project, client)
        INDEX_EACH (task, &project->tasks, struct task)
            sum += project->sched.resetting ? 0 : digest_of(task);
    return sum;
}

/* This and the next return whether they got to the end of their part. */
static bool write_files(struct export *export, const struct project *project, struct buf *out)
{
    for (struct file *file = bookmark_file(&export->next, project); file;
         file = OWNER(file->entry.hh.next, struct file, entry)) {
        if (out->size >= PIECE_SIZE) {
            bookmark_set(&export->next, file->name, &file->record);
            return false;
        }
        if (!file->is_users || !project->anonymous)
            write_file(export->client, file, out);
        if (export->is_final && !file->present && file->download_urls.count)
            hand_over_partial(file);
        struct file_ref ref = { .file = file, .open_name = file->open_name };
        if (file->of_project)
            file_refs_write(&(struct file_refs){ .items = &ref, .count = 1 },
                            &export->project_files);
    }
    return true;
}

static bool write_tasks(struct export *export, const struct project *project, struct buf *out)
{
    for (const struct task *task = bookmark_task(&export->next, project);
         task && task->record.id <= export->last_id;
         task = OWNER(task->entry.hh.next, struct task, entry)) {
        if (out->size >= PIECE_SIZE) {
            bookmark_set(&export->next, task->name, &task->record);
            return false;
        }
        if (export->part == PART_WORKUNITS) {
            workunit_write(task, FROM_SERVER, out);
            continue;
        }
        /* A task that has finished since the first piece is written as it was then, because its
         * outputs may have been written as yet to be made. */
        struct task earlier;
        const struct task *shown = task;
        if (!export->is_final && task->completed > export->began && !task->failure) {
            earlier = *task;
            earlier.completed = 0;
            shown = &earlier;
        }
        write_result(export->client, shown, out);
        export->tasks_digest += digest_of(shown);
    }
    return true;
}

static void write_versions(const struct project *project, struct buf *out)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (version->origin != ORIGIN_WORKUNIT ||
            !project_version(project, version->app_name, version->platform, version->version_num,
                             version->plan_class))
            version_write(version, FROM_SERVER, out);
}

static bool write_part(struct export *export, const struct project *project, struct buf *out)
{
    switch (export->part) {
    case PART_HEAD:
        write_account(export, project, out);
        INDEX_EACH (app, &project->apps, struct app)
            fields_write_in("app", app_fields, FROM_SERVER, app, out);
        return true;
    case PART_FILES:
        return write_files(export, project, out);
    case PART_VERSIONS:
        write_versions(project, out);
        return true;
    case PART_TAIL:
        if (export->project_files.size)
            buf_printf(out, "<project_files>\n%s</project_files>\n", export->project_files.data);
        return true;
    default:
        return project->sched.resetting || write_tasks(export, project, out);
    }
}

bool export_lists_slot(const struct task *task)
{
    return !task->slot_unprepared && !task->failure && task->completed <= 0;
}

static void write_active_task(const struct task *task, struct buf *out)
{
    xml_open(out, "active_task");
    xml_text(out, "project_master_url", task->project->url);
    xml_text(out, "result_name", task->name);
    active_task_xml_write(task, out);
    xml_real(out, "checkpoint_elapsed_time", task->checkpoint.elapsed);
    xml_real(out, "checkpoint_fraction_done", task->checkpoint.fraction);
    xml_real(out, "checkpoint_fraction_done_elapsed_time", task->checkpoint.elapsed);
    xml_int(out, "once_ran_edf", 0);
    xml_close(out, "active_task");
}

static void write_slots_and_modes(const struct export *export, struct buf *out)
{
    const struct client *client = export->client;
    static const char *const modes[ACTIVITIES] = { "user_run_request", "user_gpu_request",
                                                   "user_network_request" };
    const struct machine *machine = &client->machine;
    xml_open(out, "active_task_set");
    LIST_EACH (task, &client->slotted, struct task, link)
        if (export_lists_slot(task))
            write_active_task(task, out);
    xml_close(out, "active_task_set");
    for (size_t i = 0; i < machine->info.platforms.count; i++)
        xml_text(out, i ? "alt_platform" : "platform_name", machine->info.platforms.items[i]);
    client_version_xml_write(out);
    for (size_t i = 0; i < ACTIVITIES; i++)
        xml_int(out, modes[i], machine->modes[i].permanent);
    buf_puts(out, buf_text(&export->proxy));
    const char *venue = config_venue(client, client->settings.prefs.source_project);
    if (venue)
        xml_text(out, "host_venue", venue);
    buf_puts(out, text_or_empty(machine->unparsed_xml));
}

struct export *export_new(const struct client *client, bool is_final)
{
    struct export *export = NEW(struct export);
    *export = (struct export){
        .client = client, .is_final = is_final, .began = client->now, .last_id = client->last_id
    };
    const struct proxy *proxy = &client->machine.proxy;
    if (proxy->http_server_name || proxy->socks_server_name)
        fields_write_in("proxy_info", proxy_fields, EVERYWHERE, proxy, &export->proxy);
    EACH_PROJECT (project, client)
        *ARRAY_ADD(export->projects, export->project_count) = project->record.id;
    return export;
}

bool export_write(struct export *export, struct buf *out)
{
    if (!export->has_begun)
        write_host(export->client, out);
    export->has_begun = true;
    for (; export->place < export->project_count; export->place++) {
        const struct project *project =
            client_project_by_id(export->client, export->projects[export->place]);
        for (; export->part < PARTS; export->part++) {
            if (project && !write_part(export, project, out))
                return true;
            bookmark_clear(&export->next);
        }
        export->part = PART_HEAD;
        buf_free(&export->project_files);
    }
    write_slots_and_modes(export, out);
    xml_close(out, "client_state");
    return false;
}

uint64_t export_tasks_digest(const struct export *export)
{
    return export->tasks_digest;
}

void export_free(struct export *export)
{
    bookmark_clear(&export->next);
    buf_free(&export->project_files);
    buf_free(&export->proxy);
    free(export->projects);
    free(export);
}
