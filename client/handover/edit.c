/* Takes a person's changes to an export. The edited file is adopted as BOINC's would be, and what
 * only the database holds, such as the user's shares and the learnt estimates, is carried over. */
#include "client/handover/private.h"
#include "client/store/store.h"

static bool is_readable(const char *path, struct log *log, double now, struct error *error)
{
    struct client *trial = client_new(log, 0, now);
    bool ok = state_read(trial, path, &(struct state_hooks){ 0 }, error);
    client_free(trial);
    return ok;
}

static bool can_be_taken(const char *path, const struct seal *seal, const struct client *stored,
                         struct error *error)
{
    if (seal->is_gone)
        return error_set(error, ERR_INVALID,
                         _("its <gleaner_seal> is gone. Leave that line as it is"));
    return is_readable(path, stored->log, stored->now, error) &&
           (tasks_digest(stored) == seal->tasks_digest ||
            error_set(error, ERR_INVALID,
                      _("tasks have come or finished since it was written. Stop Gleaner, and edit "
                        "the file that it leaves")));
}

void state_file_check(struct config *config, const struct client *stored)
{
    struct seal seal;
    struct error error;
    if (!config_needs(config, STATE_FILE) || !stored->machine.record.id ||
        state_file_author(STATE_FILE, &seal) != STATE_EDITED ||
        can_be_taken(STATE_FILE, &seal, stored, &error))
        return;
    error_unwrap(&error, STATE_FILE);
    log_say(config->log, LOG_ALERT, NULL, "%s: %s", STATE_FILE, error.message);
}

struct client *edit_check(const char *path, const struct seal *seal, struct log *log,
                          struct error *error)
{
    struct client *stored = client_new(log, 0, fs_time(path));
    if (store_read_only(stored, error) && can_be_taken(path, seal, stored, error))
        return stored;
    client_free(stored);
    return NULL;
}

/* Whether a stored field is in no export, under its own name or in another form. */
static bool is_only_stored(const struct field *field)
{
    static const char *const exported_otherwise[] = { "ams_resource_share_new",
                                                      "baggage",
                                                      "checkpoint_cpu_time",
                                                      "checkpoint_elapsed_time",
                                                      "checkpoint_fraction_done",
                                                      "code_sign_key",
                                                      "failure",
                                                      "gpu_count",
                                                      "gpu_type",
                                                      "message",
                                                      "of_project",
                                                      "open_name",
                                                      "origin",
                                                      "present",
                                                      "slot",
                                                      "slot_unprepared",
                                                      "stderr",
                                                      "trickle_up_pending",
                                                      NULL };
    return (field->flags & EVERYWHERE & ~(unsigned)IN_EXTENDED) == IN_STORE &&
           !xml_name_is_listed(exported_otherwise, field->name);
}

static void carry(const struct field *field, void *to, const void *from)
{
    for (; from && field->name; field++)
        if (is_only_stored(field))
            fields_copy((const struct field[]){ *field, { 0 } }, IN_STORE, to, from);
}

static const struct project *counterpart(const struct client *stored, const struct project *project)
{
    static const struct project none;
    const struct project *found = client_find_project(stored, project->url);
    return found ? found : &none;
}

static void carry_version(const struct client *stored, struct version *version)
{
    carry(version_fields, version,
          project_version(counterpart(stored, version->project), version->app_name,
                          version->platform, version->version_num, version->plan_class));
}

static void carry_project(const struct client *stored, struct project *project)
{
    const struct project *known = client_find_project(stored, project->url);
    carry(project_fields, project, known);
    /* The file may be from before the last request, and a server abandons the tasks of a host whose
     * number goes back. One who edits the host's id means the number that goes with that. */
    if (known && known->hostid == project->hostid && known->rpc_seqno > project->rpc_seqno)
        project->rpc_seqno = known->rpc_seqno;
    LIST_EACH (version, &project->versions, struct version, link)
        carry_version(stored, version); /* those of app_info.xml, which the file does not make */
}

void edit_carry_over(const struct client *stored, struct record *record)
{
    if (record->kind == RECORD_MACHINE) {
        /* This comes before the file is read, which then replaces the fields that it has. */
        fields_copy(machine_fields, IN_STORE, record, &stored->machine);
    } else if (record->kind == RECORD_PROJECT) {
        carry_project(stored, (struct project *)record);
    } else if (record->kind == RECORD_FILE) {
        struct file *file = (struct file *)record;
        carry(file_fields, file,
              INDEX_FIND(&counterpart(stored, file->project)->files, file->name, struct file));
    } else if (record->kind == RECORD_VERSION) {
        carry_version(stored, (struct version *)record);
    } else if (record->kind == RECORD_TASK) {
        struct task *task = (struct task *)record;
        carry(task_fields, task,
              INDEX_FIND(&counterpart(stored, task->project)->tasks, task->name, struct task));
    }
}
