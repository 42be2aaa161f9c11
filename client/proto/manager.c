/* The account manager's request and reply, and the files that keep the login. */
#include "client/proto/private.h"

#define DEFAULT_REPEAT DAY

static const char *const texts[] = { "name",      "url",     "login", "user_name", "team_name",
                                     "error_msg", "message", "error", NULL };
static const char *const blocks[] = { "opaque", "user_keywords", "rss_feeds", "global_preferences",
                                      NULL };
const struct xml_dialect manager_url_dialect = { "acct_mgr", texts, blocks, XML_FOLD_CASE };
const struct xml_dialect manager_login_dialect = { "acct_mgr_login", texts, blocks, XML_FOLD_CASE };

void manager_url_file_write(const struct manager_login *login, struct buf *out)
{
    fields_write_in(manager_url_dialect.root, manager_url_fields, IN_STATE, login, out);
}

void manager_login_file_write(const struct manager_login *login, struct buf *out)
{
    fields_write_in(manager_login_dialect.root, manager_login_fields, IN_STATE, login, out);
}

/* The wall time that the project's queue will take, if its tasks run one at a time. */
static void write_durations(const struct client *client, const struct project *project,
                            struct buf *out)
{
    double not_started = 0, in_progress = 0;
    INDEX_EACH (task, &project->tasks, struct task) {
        if (task->failure || task->state >= TASK_COLLECTING || version_moves_files(task->version))
            continue;
        double availability = client->workload.resources[task->job.queue->resource].availability;
        *(task_has_begun(task) ? &in_progress : &not_started) +=
            estimate_remaining(&task->job, client->now) / (availability > 0 ? availability : 1);
    }
    xml_real(out, "not_started_dur", not_started);
    xml_real(out, "in_progress_dur", in_progress);
}

/* What a dynamic manager keeps accounts and chooses projects by. It adds another project only if it
 * hears that this one cannot be reached, or has no work for a resource. */
static void write_usage(const struct client *client, const struct project *project, struct buf *out)
{
    xml_int(out, "nrpc_failures", project->contact_failures + project->master_failures);
    xml_int(out, "njobs_success", project->jobs_succeeded);
    xml_int(out, "njobs_error", project->jobs_failed);
    xml_real(out, "cpu_ec", project->cpu_usage.credit);
    xml_real(out, "cpu_time", project->cpu_usage.seconds);
    xml_real(out, "gpu_ec", project->gpu_usage.credit);
    xml_real(out, "gpu_time", project->gpu_usage.seconds);
    for (int r = 0; r < client->workload.resource_count; r++) {
        const struct resource *resource = &client->workload.resources[r];
        if (resource->count &&
            (strings_contain(&project->no_work, resource->name) || project->sched.rsc[r].no_apps ||
             project->sched.failing_until > client->now))
            xml_text(out, "sched_req_no_work", resource->name);
    }
}

static void write_project(const struct client *client, const struct project *project,
                          bool with_usage, struct buf *out)
{
    const struct project_sched *sched = &project->sched;
    xml_open(out, "project");
    xml_text(out, "url", project->url);
    xml_text(out, "project_name", project->account.project_name);
    xml_int(out, "hostid", project->hostid);
    xml_real(out, "resource_share", sched->share);
    xml_int(out, "suspended_via_gui", sched->suspended);
    xml_int(out, "dont_request_more_work", sched->no_new_work);
    xml_int(out, "detach_when_done", project->detach_when_done);
    xml_int(out, "ended", project->ended);
    xml_int(out, "attached_via_acct_mgr", project->managed);
    xml_real(out, "disk_usage", project->disk_bytes);
    xml_real(out, "disk_share", disk_share_of(client, project));
    write_durations(client, project, out);
    if (with_usage)
        write_usage(client, project, out);
    if (project->managed)
        xml_text(out, "account_key", project->authenticator);
    xml_close(out, "project");
}

static void write_identity(const struct client *client, const struct manager_login *login,
                           struct buf *out)
{
    const struct options *options = &client->settings.options;
    const struct host_info *info = &client->machine.info;
    if (login->authenticator) {
        xml_text(out, "authenticator", login->authenticator);
    } else {
        xml_text(out, "name", login->login);
        xml_text(out, "password_hash", login->password_hash);
    }
    xml_text(out, "host_cpid", info->host_cpid);
    if (login->previous_host_cpid)
        xml_text(out, "previous_host_cpid", login->previous_host_cpid);
    if (!options->suppress_net_info)
        xml_text(out, "domain_name",
                 options->device_name ? options->device_name : info->domain_name);
}

void manager_request_write(const struct client *client, const struct manager_login *login,
                           struct control_address control, const char *tasks, struct buf *out)
{
    static const char *const modes[] = {
        [MODE_ALWAYS] = "always", [MODE_AUTO] = "auto", [MODE_NEVER] = "never"
    };
    const struct machine *machine = &client->machine;
    buf_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n");
    xml_open(out, "acct_mgr_request");
    write_identity(client, login, out);
    xml_text(out, "client_version", BOINC_VERSION);
    xml_text(out, "run_mode", modes[machine->modes[ACTIVITY_TASKS].permanent]);
    platforms_xml_write(client, out);
    if (login->send_gui_rpc_info && control.password) {
        xml_int(out, "gui_rpc_port", control.port);
        xml_text(out, "gui_rpc_password", control.password);
    }
    EACH_PROJECT (project, client)
        write_project(client, project, login->dynamic, out);
    xml_open(out, "working_global_preferences");
    prefs_write(&client->settings.prefs, out);
    xml_close(out, "working_global_preferences");
    host_xml_write(client, true, out);
    if (login->opaque)
        xml_raw(out, "opaque", login->opaque);
    fields_write_in("time_stats", time_stats_fields, TO_SERVER, &machine->time, out);
    fields_write_in("net_stats", net_stats_fields, TO_SERVER, machine, out);
    if (tasks)
        buf_printf(out, "<results>\n%s</results>\n", tasks);
    xml_close(out, "acct_mgr_request");
}

/* The file is written anew, since it is a server's text and need not be well formed. */
void manager_request_add_prefs(const struct buf *file, struct buf *request)
{
    static const char end[] = "</acct_mgr_request>\n";
    static const struct xml_dialect dialect = { .root = "global_preferences" };
    struct error unused;
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &server_prefs_outline);
    const struct xml_node *root = xml_reader_finish(reader, file->data, file->size, &unused);
    if (root) {
        buf_truncate(request, request->size - strlen(end));
        xml_tree(request, root);
        buf_puts(request, end);
    }
    xml_reader_free(reader);
}

static bool read_account(const struct xml_node *node, struct manager_reply *reply,
                         struct error *error)
{
    struct managed_account account = { .resource_share = -1,
                                       .has_suspend = xml_child(node, "suspend") };
    barred_resources_read(node, &account.no_rsc);
    if (!fields_read(managed_account_fields, FROM_SERVER, &account, node, error)) {
        fields_free(managed_account_fields, &account);
        return false;
    }
    if (!*xml_child_text(node, "resource_share"))
        account.resource_share = -1;
    *ARRAY_ADD(reply->accounts, reply->account_count) = account;
    return true;
}

static bool read_element(const struct xml_node *node, struct manager_reply *reply,
                         struct error *error)
{
    const struct {
        const struct field *fields;
        void *record;
    } tables[] = { { manager_reply_fields, reply },
                   { manager_url_fields, &reply->login },
                   { manager_login_fields, &reply->login } };
    if (xml_is(node, "account"))
        return element_is_whole(node, error) && read_account(node, reply, error);
    for (size_t i = 0; i < COUNT(tables); i++) {
        const struct field *field = field_find(tables[i].fields, FROM_SERVER, node->name);
        if (field)
            return element_is_whole(node, error) &&
                   field_read(field, tables[i].record, node, error);
    }
    return true;
}

/* A bad element is left out with a note. What follows an unknown one that is never closed has come
 * to lie inside it, and is still read. */
static void read_elements(const struct xml_node *parent, struct manager_reply *reply)
{
    enum { PROBLEMS_MOST = 100 };
    XML_EACH (node, parent) {
        struct error problem;
        if (!read_element(node, reply, &problem) && reply->problems.count < PROBLEMS_MOST) {
            error_wrap(&problem, _("A <%s> in the account manager's reply is ignored"), node->name);
            strings_add(&reply->problems, problem.text);
        }
        if (node->unclosed && !xml_is(node, "account"))
            read_elements(node, reply);
    }
}

static void read_prefs_origin(struct manager_reply *reply)
{
    static const struct xml_dialect dialect = { .root = "global_preferences" };
    struct error unused;
    struct xml_reader *reader = NULL;
    const struct xml_node *root = block_read(&reader, &dialect, &server_prefs_outline,
                                             text_or_empty(reply->global_preferences), &unused);
    text_set(&reply->prefs_source, xml_child_text(root, "source_project"));
    text_to_real(xml_child_text(root, "mod_time"), &reply->prefs_time);
    xml_reader_free(reader);
}

static bool check_for_error(const struct xml_node *root, struct error *error)
{
    int number = 0;
    const char *text = xml_child_text(root, xml_child(root, "error_msg") ? "error_msg" : "error");
    text_to_int(xml_child_text(root, "error_num"), &number);
    if (!number && !*text)
        return true;
    return *text ? error_set(error, number ? number : ERR_XML, "%s", text)
                 : error_set(error, number, _("it answered with error %d"), number);
}

/* Bounds the accounts and messages, since each can cost the loop a signature check or a notice. */
static bool check_size(const struct xml_node *root, struct error *error)
{
    enum { ITEMS_MOST = 1000 };
    size_t count = 0;
    XML_EACH (node, root)
        count += xml_is(node, "account") || xml_is(node, "message");
    return count <= ITEMS_MOST ||
           error_set(error, ERR_TOO_BIG, _("its reply holds more than %d accounts and messages"),
                     ITEMS_MOST);
}

bool manager_reply_read(const struct buf *text, struct manager_reply *reply, struct error *error)
{
    static const char *const outermost[] = { "account",       "signing_key", "opaque",
                                             "user_keywords", "rss_feeds",   "global_preferences",
                                             "repeat_sec",    "dynamic",     "message",
                                             "error_num",     "error_msg",   NULL };
    static const struct xml_dialect dialect = { "acct_mgr_reply", texts, blocks, 0 };
    static const struct xml_outline outline = { .outermost = outermost };
    struct manager_login *login = &reply->login;
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &outline);
    const struct xml_node *root = xml_reader_finish(reader, text->data, text->size, error);
    login->dynamic = login->no_project_notices = false;
    login->send_tasks_all = login->send_tasks_active = false;
    text_set(&login->rss_feeds, NULL);
    bool ok = root && check_for_error(root, error) && check_size(root, error);
    if (ok) {
        read_elements(root, reply);
        read_prefs_origin(reply);
    }
    if (reply->repeat_sec <= 0)
        reply->repeat_sec = DEFAULT_REPEAT;
    xml_reader_free(reader);
    return ok;
}
