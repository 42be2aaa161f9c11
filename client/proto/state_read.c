/* Reads BOINC's client_state.xml. It is flat: a <project> is followed by that project's records. */
#include <errno.h>

#include "client/proto/private.h"
#include "lib/os/os.h"

enum { STATE_VIEW = FROM_SERVER | IN_STORE, SLOTS_MOST = 1 << 20, CHUNK_SIZE = 32 << 10 };

static const char *const raw_elements[] = { "stderr_out", "error_msg", "opaque", NULL };
static const struct xml_dialect dialect = { "client_state", unescaped_elements, raw_elements,
                                            false };

/* A project's tasks. They are restored only at the end, since their slots are listed last. */
struct section {
    struct project *project;
    struct index tasks;
};

struct state_reader {
    struct client *client;
    const struct state_hooks *hooks;
    struct section *sections;
    size_t section_count;
    struct project *project; /* whose records come next, or NULL if it was left out */
    struct reply *offers;    /* holds its workunits */
    bool anonymous;          /* as the state has it */
    struct record *made;     /* from the current element */
    size_t unused_bytes;     /* read since the last element ended */
    bool *slot_is_taken;     /* by number, up to SLOTS_MOST */
};

static bool read_host(struct state_reader *reader, const struct xml_node *node, struct error *error)
{
    reader->made = &reader->client->machine.record;
    reader->client->machine.info.on_boinc_scale = true;
    return fields_read(host_info_fields, EVERYWHERE, &reader->client->machine.info, node, error);
}

static bool read_times(struct state_reader *reader, const struct xml_node *node,
                       struct error *error)
{
    struct time_stats *time = &reader->client->machine.time;
    text_to_real(xml_child_text(node, "last_update"), &time->now);
    bool ok = fields_read(time_stats_fields, IN_STORE, time, node, error);
    double connected = 0; /* negative where BOINC cannot tell */
    if (text_to_real(xml_child_text(node, "connected_frac"), &connected) && connected > 0)
        time->cpu_and_network_available_frac =
            lesser(time->cpu_and_network_available_frac, connected * time->active_frac);
    return ok;
}

static bool read_speeds(struct state_reader *reader, const struct xml_node *node,
                        struct error *error)
{
    return fields_read(net_stats_fields, IN_STORE, &reader->client->machine, node, error);
}

static bool read_mode(struct state_reader *reader, const struct xml_node *node, struct error *error)
{
    enum activity activity = xml_is(node, "user_run_request")   ? ACTIVITY_TASKS
                             : xml_is(node, "user_gpu_request") ? ACTIVITY_GPU
                                                                : ACTIVITY_NETWORK;
    int mode = 0;
    if (!text_to_int(node->text, &mode) || mode < MODE_ALWAYS || mode > MODE_NEVER)
        return error_set(error, ERR_INVALID, _("it must be 1, 2 or 3"));
    reader->client->machine.modes[activity].permanent = mode;
    return true;
}

static void read_resource_tags(struct workload *workload, struct project *project,
                               const struct xml_node *parent)
{
    XML_EACH (node, parent) {
        bool is_time = xml_is(node, "rsc_backoff_time");
        double value = 0;
        if (xml_is(node, "no_rsc_pref"))
            strings_add(&project->prefs.no_rsc, node->text);
        if ((!is_time && !xml_is(node, "rsc_backoff_interval")) ||
            !text_to_real(xml_child_text(node, "value"), &value) || value <= 0)
            continue;
        int resource = workload_resource(workload, xml_child_text(node, "name"));
        if (resource >= 0) {
            struct project_resource *rsc = &project->sched.rsc[resource];
            *(is_time ? &rsc->backoff_until : &rsc->backoff_interval) = value;
        }
    }
}

static bool check_project_url(const struct client *client, struct project *project,
                              struct error *error)
{
    char *url = url_canonical(text_or_empty(project->url), error);
    if (!url)
        return error_wrap(error, "master_url");
    free(project->url);
    project->url = url;
    return !client_find_project(client, url) ||
           error_set(error, ERR_ALREADY_ATTACHED, _("%.200s is listed twice"), url);
}

/* Resets an absurd count, which could otherwise overflow when it is next raised. */
static void reset_if_absurd(int *count)
{
    if (*count < 0 || *count > 1 << 30)
        *count = 0;
}

static bool read_project(struct state_reader *reader, const struct xml_node *node,
                         struct error *error)
{
    struct project *project = project_new();
    reader->project = NULL;
    if (!fields_read(project_fields, IN_STORE, project, node, error) ||
        !fields_read(account_info_fields, IN_STORE, &project->account, node, error) ||
        !check_project_url(reader->client, project, error)) {
        project_free(project);
        return false;
    }
    read_resource_tags(&reader->client->workload, project, node);
    project->sched.master_pending |= !project->schedulers.count;
    if (project->pending < PURPOSE_NONE || project->pending > PURPOSE_PROJECT)
        project->pending = PURPOSE_NONE;
    reset_if_absurd(&project->rpc_seqno);
    reset_if_absurd(&project->contact_failures);
    reset_if_absurd(&project->master_failures);
    client_restore(reader->client, reader->made = &project->record);
    ARRAY_ADD(reader->sections, reader->section_count)->project = reader->project = project;
    reply_free(reader->offers);
    reader->offers = reply_new(project);
    reader->anonymous = project->anonymous;
    return true;
}

static bool is_new_name(const struct index *index, const char *name, struct error *error)
{
    if (!name)
        return error_set(error, ERR_INVALID, _("it has no name"));
    return !index_find(index, name) ||
           error_set(error, ERR_INVALID, _("%.200s is listed twice"), name);
}

/* Whether an app or a file is known already from the project's app_info.xml, which a hook may have
 * read. That declaration wins. */
static bool is_declared(const struct state_reader *reader, const struct index *index,
                        const struct xml_node *node)
{
    return reader->project->anonymous && index_find(index, xml_child_text(node, "name"));
}

static bool read_project_files(struct state_reader *reader, const struct xml_node *parent,
                               struct error *error)
{
    (void)error;
    XML_EACH (node, parent) {
        struct file *file =
            INDEX_FIND(&reader->project->files, xml_child_text(node, "file_name"), struct file);
        if (file) {
            file->of_project = true;
            text_set(&file->open_name, xml_child_text(node, "open_name"));
        }
    }
    return true;
}

static bool read_app(struct state_reader *reader, const struct xml_node *node, struct error *error)
{
    if (is_declared(reader, &reader->project->apps, node))
        return true;
    struct app *app = app_read(node, STATE_VIEW, error);
    if (!app)
        return false;
    if (!is_new_name(&reader->project->apps, app->name, error)) {
        app_free(app);
        return false;
    }
    app->project = reader->project;
    client_restore(reader->client, reader->made = &app->record);
    return true;
}

static bool read_file(struct state_reader *reader, const struct xml_node *node, struct error *error)
{
    if (is_declared(reader, &reader->project->files, node))
        return true;
    struct file *file = file_read(node, STATE_VIEW, error);
    if (!file)
        return false;
    if (!is_new_name(&reader->project->files, file->name, error) ||
        !file_name_check(file->name, error)) {
        file_free(file);
        return false;
    }
    file->present = text_equal(xml_child_text(node, "status"), "1");
    file->project = reader->project;
    client_restore(reader->client, reader->made = &file->record);
    return true;
}

/* The state does not list the files of an anonymous project, and its app_info.xml may be broken or
 * gone. The files are then assumed to be there, and the version counts as withdrawn, so that its
 * tasks can finish. */
static void assume_own_files(struct state_reader *reader, struct version *version)
{
    for (size_t i = 0; i < version->files.count; i++) {
        const struct file_ref *ref = &version->files.items[i];
        if (!file_name_is_safe(ref->file_name) ||
            index_find(&reader->project->files, ref->file_name))
            continue;
        struct file *file = file_new();
        file->name = xstrdup(ref->file_name);
        file->is_users = file->present = true;
        file->executable = ref->main_program;
        file->project = reader->project;
        client_restore(reader->client, &file->record);
        version->origin = ORIGIN_WITHDRAWN;
    }
}

static bool read_version(struct state_reader *reader, const struct xml_node *node,
                         struct error *error)
{
    struct version *version = version_read(node, STATE_VIEW, error);
    if (!version)
        return false;
    struct version *known = project_version(reader->project, version->app_name, version->platform,
                                            version->version_num, version->plan_class);
    if (known && known->origin == ORIGIN_USER) {
        known->flops = known->flops > 0 ? known->flops : version->flops;
        version_free(version);
        return true;
    }
    if (reader->anonymous)
        assume_own_files(reader, version);
    if (!version_link(reader->project, version, error)) {
        version_free(version);
        return false;
    }
    version->project = reader->project;
    client_restore(reader->client, reader->made = &version->record);
    return true;
}

static bool read_workunit(struct state_reader *reader, const struct xml_node *node,
                          struct error *error)
{
    return workunit_read(node, STATE_VIEW, reader->offers, error);
}

/* Copies what stands between two markers, without the line breaks next to them. */
static void take_between(char **to, const char *text, const char *open, const char *close)
{
    const char *start = strstr(text, open), *end = start ? strstr(start, close) : NULL;
    if (!end)
        return;
    start += strlen(open);
    start += *start == '\n';
    end -= end > start && end[-1] == '\n';
    free(*to);
    *to = end > start ? xstrndup(start, (size_t)(end - start)) : NULL;
}

static void read_outcome(const struct client *client, struct task *task,
                         const struct xml_node *node)
{
    int state = RESULT_NEW;
    text_to_int(xml_child_text(node, "state"), &state);
    task->slot = NO_SLOT;
    if (state <= RESULT_DOWNLOADED && !xml_child_flag(node, "ready_to_report")) {
        task->completed = 0;
        return;
    }
    if (task->completed <= 0)
        task->completed = client->now;
    if (state != RESULT_UPLOADING && state != RESULT_UPLOADED)
        task->failure = state <= RESULT_DOWNLOADING ? RESULT_DOWNLOADING
                        : state == RESULT_ABORTED || state == RESULT_UPLOAD_FAILED
                            ? state
                            : RESULT_COMPUTE_ERROR;
    const char *output = xml_child_text(node, "stderr_out");
    take_between(&task->message, output, "<message>", "</message>");
    take_between(&task->stderr_text, output, "<stderr_txt>", "</stderr_txt>");
}

static bool read_result(struct state_reader *reader, const struct xml_node *node,
                        struct error *error)
{
    struct index *tasks = &reader->sections[reader->section_count - 1].tasks;
    struct offered_task offered;
    if (xml_child_flag(node, "got_server_ack"))
        return true;
    if (!result_read(node, STATE_VIEW, &offered, error))
        return false;
    struct task *task = offered.task;
    bool ok = is_new_name(tasks, task->name, error) &&
              task_link(reader->project, reader->offers, &offered, offered.platform, error);
    fields_free(offered_task_fields, &offered);
    if (!ok) {
        task_free(task);
        return false;
    }
    read_outcome(reader->client, task, node);
    index_add(tasks, &task->entry, task->name);
    reader->made = &task->record;
    return true;
}

static struct task *find_task(const struct state_reader *reader, const struct xml_node *node)
{
    for (size_t i = 0; i < reader->section_count; i++)
        if (url_same_project(reader->sections[i].project->url,
                             xml_child_text(node, "project_master_url")))
            return INDEX_FIND(&reader->sections[i].tasks, xml_child_text(node, "result_name"),
                              struct task);
    return NULL;
}

/* An entry that cannot be used costs the task its progress, and no more. */
static bool read_active_tasks(struct state_reader *reader, const struct xml_node *parent,
                              struct error *error)
{
#define ACTIVE(name, member) FIELD_AS(name, struct task, member, IN_FILE)
    static const struct field fields[] = {
        ACTIVE("slot", slot),
        ACTIVE("checkpoint_cpu_time", checkpoint.cpu_time),
        ACTIVE("checkpoint_elapsed_time", checkpoint.elapsed),
        ACTIVE("checkpoint_fraction_done", checkpoint.fraction),
        ACTIVE("working_set_size_smoothed", peak_memory),
        { 0 },
    };
    bool ok = true;
    XML_EACH (node, parent) {
        struct task *task = find_task(reader, node);
        if (!task || task->completed > 0 || task->slot != NO_SLOT)
            continue;
        bool read = fields_read(fields, IN_FILE, task, node, error);
        if (read && task->slot >= 0 && task->slot <= SLOTS_MOST &&
            !reader->slot_is_taken[task->slot]) {
            reader->slot_is_taken[task->slot] = true;
        } else {
            task->slot = NO_SLOT;
            task->checkpoint = (struct checkpoint){ 0 };
        }
        ok &= read;
    }
    return ok;
}

static bool on_element(void *context, const struct xml_node *node, struct error *error)
{
    static const struct {
        const char *name;
        bool (*read)(struct state_reader *, const struct xml_node *, struct error *);
        bool of_project;
    } readers[] = { { "file", read_file, true },
                    { "workunit", read_workunit, true },
                    { "result", read_result, true },
                    { "file_info", read_file, true },
                    { "app", read_app, true },
                    { "app_version", read_version, true },
                    { "project_files", read_project_files, true },
                    { "project", read_project, false },
                    { "host_info", read_host, false },
                    { "time_stats", read_times, false },
                    { "net_stats", read_speeds, false },
                    { "active_task_set", read_active_tasks, false },
                    { "user_run_request", read_mode, false },
                    { "user_gpu_request", read_mode, false },
                    { "user_network_request", read_mode, false } };
    struct state_reader *reader = context;
    const struct state_hooks *hooks = reader->hooks;
    struct error problem;
    size_t i = 0;
    while (i < COUNT(readers) && !xml_is(node, readers[i].name))
        i++;
    reader->made = NULL;
    reader->unused_bytes = 0;
    if (i == COUNT(readers) ||
        (readers[i].of_project && !reader->project
             ? error_set(&problem, ERR_INVALID, _("no usable <project> comes before it"))
             : readers[i].read(reader, node, &problem)))
        return !hooks->element || hooks->element(hooks->context, node, reader->made, error);
    error_wrap(&problem, _("the <%s> of line %d"), node->name, node->line);
    if (hooks->problem)
        hooks->problem(hooks->context, &problem);
    else
        *error = problem;
    return hooks->problem != NULL;
}

static void finish(struct state_reader *reader)
{
    for (size_t i = 0; i < reader->section_count; i++)
        INDEX_EACH (task, &reader->sections[i].tasks, struct task) {
            index_remove(&reader->sections[i].tasks, &task->entry);
            if (reader->hooks->task)
                reader->hooks->task(reader->hooks->context, task);
            client_restore(reader->client, &task->record);
        }
    free(reader->slot_is_taken);
    free(reader->sections);
    reply_free(reader->offers);
}

static bool feed(struct state_reader *reader, struct xml_reader *xml, FILE *file,
                 struct error *error)
{
    char chunk[CHUNK_SIZE];
    for (size_t size = sizeof chunk; size == sizeof chunk;) {
        size = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return error_set(error, ERR_READ, "%s", strerror(errno));
        reader->unused_bytes += size;
        if (reader->unused_bytes > XML_MEMORY_LIMIT)
            return error_set(error, ERR_TOO_BIG, _("over %d MB of it hold no part of a state"),
                             XML_MEMORY_LIMIT >> 20);
        if (!xml_reader_feed(xml, chunk, size, error))
            return false;
    }
    return xml_reader_finish(xml, NULL, 0, error) != NULL;
}

bool state_read(struct client *client, const char *path, const struct state_hooks *hooks,
                struct error *error)
{
    FILE *file = fs_open_through_links(path, error);
    if (!file)
        return false;
    struct state_reader reader = { .client = client,
                                   .hooks = hooks,
                                   .slot_is_taken = xcalloc(SLOTS_MOST + 1, sizeof(bool)) };
    struct xml_reader *xml = xml_reader_new(&dialect);
    xml_reader_stream(xml, 1, on_element, &reader);
    bool ok = feed(&reader, xml, file, error) || error_wrap(error, "%s", path);
    finish(&reader);
    xml_reader_free(xml);
    fclose(file);
    return ok;
}
