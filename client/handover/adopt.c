/* Decides whether to take over BOINC's client_state.xml, and does so. */
#include "client/handover/private.h"
#include "client/store/store.h"

enum { PEEK_SIZE = 4096 };

/* In the order in which BOINC tries them. */
static const char *const state_files[] = { NEXT_STATE_FILE, STATE_FILE, PREVIOUS_STATE_FILE };

struct candidate {
    const char *path; /* NULL if no file is whole */
    size_t skipped;   /* how many of state_files came before it */
    enum state_author author;
    struct seal seal;
};

static struct candidate find_state(void)
{
    struct candidate found = { 0 };
    for (; found.skipped < COUNT(state_files); found.skipped++) {
        const char *path = state_files[found.skipped];
        struct buf head = { 0 }, tail = { 0 };
        struct error unused;
        bool whole = fs_read_head(path, PEEK_SIZE, &head, &unused) &&
                     fs_read_tail(path, PEEK_SIZE, &tail, &unused) &&
                     strstr(buf_text(&head), "<client_state") &&
                     strstr(buf_text(&tail), "</client_state>");
        buf_free(&head);
        buf_free(&tail);
        if (whole) {
            found.path = path;
            break;
        }
    }
    return found;
}

/* Renames the broken state files, which the next export would overwrite. */
static bool set_aside_broken(struct log *log, size_t count, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count && i < COUNT(state_files); i++) {
        if (!fs_exists(state_files[i]))
            continue;
        char *name = state_file_kept_name(state_files[i]);
        if ((ok = fs_rename(state_files[i], name, error)))
            log_say(log, LOG_ALERT, NULL, _("%s is not a whole state file. It is kept as %s"),
                    state_files[i], name);
        free(name);
    }
    return ok;
}

struct adoption {
    struct client *client;
    struct config *config;
    const struct client *stored; /* the database's records, if the file is an edited export */
    struct inspection inspection;
    int problems;
    struct buf unparsed_xml;
};

/* Elements that only BOINC uses are kept as XML, so that an export can give them back. */
static bool on_element(void *context, const struct xml_node *node, struct record *record,
                       struct error *error)
{
    static const char *const of_project[] = { "use_symlinks", "desired_disk_usage", NULL };
    static const char *const of_host[] = { "language", "user_cpids", "new_version_check_time",
                                           "all_projects_list_check_time", NULL };
    struct adoption *adoption = context;
    struct machine *machine = &adoption->client->machine;
    if (record && record->kind == RECORD_PROJECT) {
        struct project *project = (struct project *)record;
        free(project->unparsed_xml);
        project->unparsed_xml = elements_text(node, of_project);
        inspect_trickles(project);
        /* The state leaves out the files that app_info.xml declares. */
        if (project->anonymous)
            config_take_app_info(adoption->config, adoption->client, project);
    } else if (xml_is(node, "host_venue")) {
        text_set(&machine->venue, node->text);
    } else if (xml_is(node, "proxy_info")) {
        return fields_read(proxy_fields, EVERYWHERE, &machine->proxy, node, error);
    } else if (!record && xml_name_is_listed(of_host, node->name)) {
        xml_tree(&adoption->unparsed_xml, node);
    }
    if (record && record->kind != RECORD_MACHINE && adoption->stored)
        edit_carry_over(adoption->stored, record);
    return true;
}

static void on_task(void *context, struct task *task)
{
    inspect_task(&((struct adoption *)context)->inspection, task);
}

static void on_problem(void *context, const struct error *problem)
{
    enum { TOLD_MOST = 20 };
    struct adoption *adoption = context;
    if (++adoption->problems <= TOLD_MOST)
        log_say(adoption->client->log, LOG_FAULT, NULL, _("Left out of BOINC's state: %s"),
                problem->text);
}

static bool keep_original(struct log *log, const char *path, int problems, struct error *error)
{
    char *name = state_file_keep(path, error);
    bool ok = name != NULL;
    if (ok)
        log_say(log, LOG_ALERT, NULL, "%s",
                message_plural("%d record of %s could not be taken over. The file is kept as %s",
                               "%d records of %s could not be taken over. The file is kept as %s",
                               (unsigned)problems, problems, path, name)
                    .text);
    free(name);
    return ok;
}

static void announce(const struct client *client, const char *path)
{
    size_t tasks = 0;
    EACH_PROJECT (project, client)
        tasks += index_count(&project->tasks);
    log_say(client->log, LOG_INFO, NULL, _("Took over %s (projects: %zu, tasks: %zu)"), path,
            client_project_count(client), tasks);
}

static bool adopt(struct client *client, struct config *config, struct candidate state,
                  const struct client *stored, struct error *error)
{
    const char *path = state.path;
    struct adoption adoption = { .client = client, .config = config, .stored = stored };
    struct state_hooks hooks = {
        .context = &adoption, .element = on_element, .problem = on_problem, .task = on_task
    };
    struct hex128 digest;
    if (stored)
        edit_carry_over(stored, &client->machine.record);
    inspection_begin(&adoption.inspection, client->log);
    bool ok = fs_md5(path, &digest, error) && state_read(client, path, &hooks, error);
    if (!ok)
        error_wrap(error, _("BOINC's state cannot be taken over, and is left as it is"));
    if (ok && adoption.problems)
        ok = keep_original(client->log, path, adoption.problems, error);
    if (ok) {
        text_set(&client->machine.adopted, digest.text);
        text_set(&client->machine.unparsed_xml, adoption.unparsed_xml.data);
        announce(client, path);
    }
    if (ok && state.author != STATE_EXPORTED)
        identity_outdate(fs_time(path));
    inspection_end(&adoption.inspection);
    buf_free(&adoption.unparsed_xml);
    return ok;
}

/* The database is sound, so an edit that cannot be taken costs only itself. */
static bool adopt_edit(struct client *client, struct config *config, struct candidate state,
                       struct error *error)
{
    struct log silent = { 0 };
    struct error cause;
    struct client *stored = edit_check(state.path, &state.seal, &silent, &cause);
    char *kept = stored ? NULL : state_file_keep(state.path, error);
    bool ok = stored ? adopt(client, config, state, stored, error) && store_reset(STORE_FILE, error)
                     : kept != NULL;
    if (kept)
        log_say(client->log, LOG_ALERT, NULL,
                _("The changes to %s are not taken, and the file is kept as %s: %s"), state.path,
                kept, cause.message);
    if (stored)
        client_free(stored);
    log_free(&silent);
    free(kept);
    return ok;
}

bool adopt_newer_state(struct client *client, struct config *config, struct error *error)
{
    struct candidate state = find_state();
    struct hex128 known, digest;
    if (!state.path || !store_peek_adopted(STORE_FILE, &known))
        return true;
    state.author = state_file_author(state.path, &state.seal);
    if (state.author == STATE_EXPORTED)
        return true;
    if (!fs_md5(state.path, &digest, error))
        return false;
    if (text_equal(known.text, digest.text))
        return true;
    if (state.author == STATE_EDITED)
        return adopt_edit(client, config, state, error);
    return adopt(client, config, state, NULL, error) && store_reset(STORE_FILE, error);
}

/* A database from before the totals of uptime had columns holds BOINC's as XML. */
static void take_stored_totals(struct machine *machine)
{
    struct xml_reader *reader = NULL;
    struct error unused;
    if (machine->unparsed_time_stats)
        fields_read(time_stats_fields, IN_STORE, &machine->time,
                    xml_read_children(&reader, machine->unparsed_time_stats), &unused);
    xml_reader_free(reader);
    text_set(&machine->unparsed_time_stats, NULL);
}

bool adopt_any_state(struct client *client, struct config *config, struct error *error)
{
    take_stored_totals(&client->machine);
    struct candidate state = find_state();
    bool empty = !client->machine.record.id && !client->machine.adopted;
    /* Starting afresh would make servers abandon the tasks, and wipe their slots. */
    for (size_t i = 0; empty && !state.path && i < COUNT(state_files); i++)
        if (fs_exists(state_files[i]))
            return error_set(error, ERR_XML,
                             _("%s is not a whole <client_state>, and is left as it is. Repair it, "
                               "or move it away to start without its tasks"),
                             state_files[i]);
    if (empty && state.path)
        state.author = state_file_author(state.path, &state.seal);
    return (!empty || !state.path || adopt(client, config, state, NULL, error)) &&
           set_aside_broken(client->log, state.skipped, error);
}
