/* Writes a scheduler request. */
#include "client/proto/private.h"
#include "config.h"

static void write_result(const struct task *task, struct buf *out)
{
    const struct version *version = task->version;
    xml_open(out, "result");
    fields_write(task_fields, TO_SERVER, task, out);
    xml_int(out, "state", task_result_state(task));
    xml_text(out, "platform", version->platform);
    xml_int(out, "version_num", version->version_num);
    xml_int(out, "app_version_num", version->version_num);
    if (version->plan_class)
        xml_text(out, "plan_class", version->plan_class);
    stderr_out_write(task, BOINC_VERSION, out);
    for (size_t i = 0; i < task->outputs.count; i++)
        if (task->outputs.items[i].file->uploaded)
            fields_write_in("file_info", file_fields, TO_SERVER, task->outputs.items[i].file, out);
    xml_close(out, "result");
}

/* <app_version> is the place of the task's version in the request's <app_versions>. */
static void write_other_result(const struct task *task, struct buf *out)
{
    /* A server has no record of a file job, and aborts any listed task that it does not know. */
    if (version_moves_files(task->version))
        return;
    int place = 0;
    LIST_EACH (version, &task->project->versions, struct version, link) {
        if (version == task->version)
            break;
        place += version_is_offered(version);
    }
    xml_open(out, "other_result");
    xml_text(out, "name", task->name);
    if (version_is_offered(task->version))
        xml_int(out, "app_version", place);
    if (task->version->plan_class)
        xml_text(out, "plan_class", task->version->plan_class);
    xml_close(out, "other_result");
}

/* Every task is either reported or listed: a server takes one that is left out for lost. */
static void write_tasks(const struct project *project, struct buf *out)
{
    const struct task *next = LIST_FIRST(&project->reportable, struct task, link);
    for (size_t i = 0; next && i < project->contact.reported; i++) {
        write_result(next, out);
        next = LIST_NEXT(next, struct task, link);
    }
    xml_open(out, "app_versions");
    LIST_EACH (version, &project->versions, struct version, link)
        if (version_is_offered(version))
            version_write(version, TO_SERVER, out);
    xml_close(out, "app_versions");
    xml_open(out, "other_results");
    for (; next; next = LIST_NEXT(next, struct task, link))
        write_other_result(next, out);
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->state != TASK_REPORTABLE)
            write_other_result(task, out);
    xml_close(out, "other_results");
}

static void write_workload(const struct client *client, const struct project *project,
                           struct buf *out)
{
    xml_open(out, "in_progress_results");
    EACH_PROJECT (each, client)
        INDEX_EACH (task, &each->tasks, struct task) {
            if (task->state >= TASK_COLLECTING)
                continue;
            xml_open(out, "ip_result");
            xml_text(out, "name", task->project == project ? task->name : "other");
            xml_real(out, "report_deadline", client_wall_time(client, task->job.deadline));
            xml_real(out, "time_remaining", estimate_remaining(&task->job, client->now));
            xml_real(out, "avg_ncpus", task->job.queue->cpus);
            xml_close(out, "ip_result");
        }
    xml_close(out, "in_progress_results");
}

static void write_sticky_files(const struct project *project, struct buf *out)
{
    INDEX_EACH (file, &project->files, struct file)
        if (file->sticky) {
            xml_open(out, "file_info");
            xml_text(out, "name", file->name);
            xml_real(out, "nbytes", file->nbytes);
            xml_int(out, "status", file->present);
            xml_close(out, "file_info");
        }
}

double runnable_share_of(const struct client *client, const struct project *project,
                         bool or_fetchable)
{
    const struct workload *workload = &client->workload;
    double own = share_of(workload, &project->sched), all = own;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *other = workload->projects[i];
        if (other != &project->sched && (other->jobs || (or_fetchable && !other->why)))
            all += share_of(workload, other);
    }
    return all > 0 ? own / all : 1;
}

static void write_shares(const struct client *client, const struct project *project,
                         struct buf *out)
{
    xml_real(out, "resource_share_fraction", client_share_fraction(client, project));
    xml_real(out, "rrs_fraction", runnable_share_of(client, project, false));
    xml_real(out, "prrs_fraction", runnable_share_of(client, project, true));
}

static double id_time(const struct account_info *account)
{
    return account->cpid_time > 0 ? account->cpid_time : account->user_create_time;
}

/* Of the accounts with one email address, every project is sent the oldest one's cross-project id,
 * so that they all come to agree on it. */
static const char *user_id(const struct client *client, const struct project *project)
{
    const struct account_info *oldest = &project->account;
    for (size_t i = 0; oldest->email_hash && i < client_project_count(client); i++) {
        const struct account_info *other = &client_project(client, i)->account;
        if (other->cross_project_id && text_equal(other->email_hash, oldest->email_hash) &&
            id_time(other) < id_time(oldest))
            oldest = other;
    }
    return oldest->cross_project_id;
}

double disk_share_of(const struct client *client, const struct project *project)
{
    double others = client_disk_used(client) - project->disk_bytes - project->disk_incoming;
    return greater(client_disk_allowed(client) - others, 1); /* 0 would mean "not given" */
}

/* The science areas that the user has said yes or no to at the account manager. They are written
 * anew, so that no fault in the manager's XML can make a scheduler refuse the request. */
static void write_keywords(const struct manager_login *login, struct buf *out)
{
    if (!manager_login_is_usable(login) || !login->user_keywords)
        return;
    struct xml_reader *reader = NULL;
    const struct xml_node *keywords = xml_read_children(&reader, login->user_keywords);
    xml_open(out, "user_keywords");
    XML_EACH (node, keywords) {
        int id = 0;
        if ((xml_is(node, "yes") || xml_is(node, "no")) && text_to_int(node->text, &id))
            xml_int(out, node->name, id);
    }
    xml_close(out, "user_keywords");
    xml_reader_free(reader);
}

static void write_disk_usage(const struct client *client, const struct project *project,
                             struct buf *out)
{
    xml_open(out, "disk_usage");
    xml_real(out, "d_boinc_used_total", client_disk_used(client));
    xml_real(out, "d_boinc_used_project", project->disk_bytes + project->disk_incoming);
    double share = project->disk_bytes + project->disk_incoming + client_disk_offered(client);
    xml_real(out, "d_project_share", greater(share, 1)); /* 0 would mean "not given" */
    xml_close(out, "disk_usage");
}

static void write_host(const struct client *client, const struct project *project, struct buf *out)
{
    const struct machine *machine = &client->machine;
    if (project->anonymous)
        xml_text(out, "platform_name", "anonymous");
    else
        platforms_xml_write(client, out);
    xml_open(out, "working_global_preferences");
    prefs_write(&client->settings.prefs, out);
    xml_close(out, "working_global_preferences");
    fields_write_in("time_stats", time_stats_fields, TO_SERVER, &machine->time, out);
    fields_write_in("net_stats", net_stats_fields, TO_SERVER, machine, out);
    host_xml_write(client, false, out);

    if (!client->settings.options.no_disk_usage)
        write_disk_usage(client, project, out);
    coprocs_xml_write(client, &project->contact.order, out);
}

static void write_identity(const struct project *project, int seqno, struct buf *out)
{
    xml_text(out, "authenticator", project->authenticator);
    xml_int(out, "hostid", project->hostid);
    xml_int(out, "rpc_seqno", seqno);
}

void trickle_copy_write(const struct client *client, const struct project *project,
                        const char *message, struct buf *out)
{
    enum { RELEASE_OF_A_COPY = 99 }; /* by which a server can tell it from a real request */
    xml_open(out, "scheduler_request");
    write_identity(project, project->rpc_seqno, out);
    xml_int(out, "core_client_major_version", BOINC_MAJOR);
    xml_int(out, "core_client_minor_version", BOINC_MINOR);
    xml_int(out, "core_client_release", RELEASE_OF_A_COPY);
    platforms_xml_write(client, out);
    buf_puts(out, message);
    xml_close(out, "scheduler_request");
}

void scheduler_request_write(const struct client *client, const struct project *project,
                             struct buf *out)
{
    const struct work_request *cpu = &project->contact.order.resources[CPU];
    const char *user = user_id(client, project);
    xml_open(out, "scheduler_request");
    write_identity(project, project->contact.seqno, out);
    client_version_xml_write(out);
    xml_text(out, "client_brand", PACKAGE_STRING);
    write_shares(client, project, out);
    xml_real(out, "duration_correction_factor", estimate_correction_sent(&project->sched));
    xml_int(out, "allow_multiple_clients", client->settings.options.allow_multiple_clients);
    xml_int(out, "sandbox", 0);
    xml_int(out, "dont_send_work", project->sched.no_new_work);
    xml_flag(out, "dont_use_docker", !client_takes_containers(client, &project->contact.order));
    xml_real(out, "work_req_seconds", cpu->seconds);
    xml_real(out, "cpu_req_secs", cpu->seconds);
    xml_real(out, "cpu_req_instances", cpu->instances);
    xml_real(out, "estimated_delay", cpu->delay);
    xml_int(out, "client_cap_plan_class", 1);
    if (project->code_sign_key)
        xml_lines(out, "code_sign_key", project->code_sign_key);
    if (user)
        xml_text(out, "cross_project_id", user);
    write_host(client, project, out);
    write_sticky_files(project, out);
    write_tasks(project, out);
    if (project->send_full_workload)
        write_workload(client, project, out);
    write_keywords(&client->manager.login, out);
    xml_close(out, "scheduler_request");
}
