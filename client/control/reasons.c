/* Says why a device idles, a task waits or a project is not asked for work, when that ends, and
 * which boinccmd command would change it. Suspensions come from the limits' verdict, and the policy
 * gives its own reasons for what it decides. */
#include <math.h>

#include "client/control/operations.h"
#include "client/control/views.h"

enum { STALLS_NAMED = 10 }; /* the failed transfers of a project that get a reason each */

/* It is shown as "text: detail: name: failure". A NULL text means that there is no reason. */
struct reason {
    const char *text, *detail; /* untranslated */
    const char *name;          /* plain text, or a message */
    const char *failure;       /* the message of a failed contact or transfer */
    double failure_time;       /* its wall time */
    const char *setting;       /* the one to change, if no command does that */
    bool lacks_work;           /* the project has nothing for the device */
    double until;              /* 0 if no time ends it */
    struct buf remedy;         /* boinccmd's arguments */
    bool is_stall;             /* it is about one failed transfer */
};

/* Appends one argument, quoted for a POSIX shell if it needs that. */
static void add_word(struct buf *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/@+=";
    bool quoted = word[strspn(word, plain)];
    buf_add(out, " '", 1U + quoted);
    for (; *word; word++)
        buf_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buf_add(out, "'", quoted);
}

/* What a project is called on a command line: its name, or its URL if the name would not do. */
static const char *project_argument(const struct client *client, const struct project *project)
{
    const char *title = project_title(project);
    size_t namesakes = 0;
    EACH_PROJECT (each, client)
        namesakes += text_compare_folded(project_title(each), title) == 0;
    return namesakes > 1 || *title == '-' ? project->url : title;
}

/* The remedy is "COMMAND PROJECT ITEM VERB", where the item is a task, a file or NULL. */
static void set_remedy(struct reason *reason, const struct client *client, const char *command,
                       const struct project *project, const char *item, const char *verb)
{
    buf_puts(&reason->remedy, command);
    add_word(&reason->remedy, project_argument(client, project));
    if (item)
        add_word(&reason->remedy, item);
    add_word(&reason->remedy, verb);
}

static struct reason with_remedy(const char *text, const char *remedy)
{
    struct reason reason = { .text = text };
    buf_puts(&reason.remedy, text_or_empty(remedy));
    return reason;
}

/* Frees the reason's remedy. `more` is XML to put at the end of the element, or NULL. */
static void write_reason(const struct call *call, const char *kind, const char *subject,
                         const struct project *project, struct reason *reason, const char *more,
                         struct buf *out)
{
    char *text = text_format("%s%s%s%s%s%s%s", message_of(reason->text).text,
                             reason->detail ? ": " : "", message_of(reason->detail).text,
                             reason->name ? ": " : "", text_or_empty(reason->name),
                             reason->failure ? ": " : "", text_or_empty(reason->failure));
    xml_open(out, "reason");
    xml_text(out, "kind", kind);
    xml_text(out, "subject", subject);
    xml_text(out, "project", project ? project_title(project) : NULL);
    xml_text(out, "project_url", project ? project->url : NULL);
    call_write_message(call, out, "text", text);
    if (reason->failure)
        xml_real(out, "failure_time", reason->failure_time);
    if (reason->setting)
        xml_text(out, "setting", reason->setting);
    xml_flag(out, "lacks_work", reason->lacks_work);
    if (reason->until > 0 && isfinite(reason->until))
        xml_real(out, "until", client_wall_time(call->client, reason->until));
    xml_text(out, "command", reason->remedy.data);
    buf_puts(out, text_or_empty(more));
    xml_close(out, "reason");
    buf_free(&reason->remedy);
    free(text);
}

static bool is_suspended(const struct client *client, enum activity activity)
{
    return client->limits.verdict.of[activity].cause != NULL;
}

/* The verdict's reason to suspend an activity, if it has one. */
static struct reason suspension(const struct client *client, enum activity activity)
{
    static const char *const texts[] = { N_("computing is suspended"), N_("GPUs are suspended"),
                                         N_("the network is suspended") };
    const struct suspension *why = &client->limits.verdict.of[activity];
    if (!why->cause)
        return (struct reason){ 0 };
    struct reason reason = with_remedy(texts[why->cause->activity], why->cause->remedy);
    reason.detail = why->cause->text;
    reason.name = why->detail;
    reason.until = why->until;
    return reason;
}

/* The first of these cards that the user has suspended, if any is. */
static struct reason card_suspension(const struct client *client, int resource, uint64_t devices)
{
    const struct resource *kind = &client->workload.resources[resource];
    struct reason reason = { 0 };
    for (int i = 0; resource != CPU && i < kind->count && !reason.text; i++)
        if (devices & device_bit(i) && kind->cards[i].suspended) {
            char *name =
                text_format("%s:%d", kind->name,
                            devices_instance(&client->machine.devices, kind->name, i)->number);
            reason = with_remedy(N_("the GPU is suspended"), "--gpu");
            add_word(&reason.remedy, name);
            add_word(&reason.remedy, "resume");
            free(name);
        }
    return reason;
}

static struct reason unless_cards_are_suspended(const struct client *client, int resource,
                                                struct reason otherwise)
{
    struct reason reason = card_suspension(client, resource, UINT64_MAX);
    return reason.text ? reason : otherwise;
}

static struct reason stall(const struct client *client, const struct transfer *transfer)
{
    struct reason reason = { .text = transfer_is_upload(transfer) ? N_("an upload has failed")
                                                                  : N_("a download has failed"),
                             .name = transfer->file->name,
                             .failure = transfer->file->failure,
                             .failure_time = transfer->file->failure_time,
                             .until = transfer->retry.key,
                             .is_stall = true };
    set_remedy(&reason, client, "--file_transfer", transfer->file->project, transfer->file->name,
               "retry");
    return reason;
}

static const struct transfer *stalled_transfer(const struct client *client,
                                               const struct project *project, bool upload)
{
    LIST_EACH (transfer, &client->transfers, struct transfer, link)
        if (transfer->file->project == project && transfer->state == TRANSFER_WAITING &&
            transfer_is_upload(transfer) == upload)
            return transfer;
    return NULL;
}

/* The remedy is the smallest work buffer at which the project would be asked now. */
static struct reason full_queue(const struct client *client, const struct project *project,
                                const char *text)
{
    const struct workload *workload = &client->workload;
    struct reason reason = { .text = text,
                             .until = fetch_expected(workload, &project->sched, client->now) };
    if (isfinite(reason.until))
        buf_printf(&reason.remedy, "--set work_buf_min_days=%.1f",
                   ceil((workload->buffer_min + reason.until - client->now) / DAY * 10) / 10);
    return reason;
}

/* The command that lifts the disk preference that binds. None helps if the disk itself is full. */
static const char *disk_remedy(const struct client *client)
{
    const struct prefs *prefs = &client->settings.prefs;
    double allowed = client_disk_allowed(client);
    if (prefs->disk_max_used_gb > 0 && allowed >= prefs->disk_max_used_gb * (1 << 30))
        return "--set disk_max_used_gb=0";
    if (prefs->disk_max_used_pct > 0 &&
        allowed >= client->machine.info.d_total * prefs->disk_max_used_pct / 100)
        return "--set disk_max_used_pct=100";
    return prefs->disk_min_free_gb > 0 ? "--set disk_min_free_gb=0" : "";
}

/* A project that is left alone after a failure gives that failure as the reason. */
static void name_failure(struct reason *reason, const struct project *project)
{
    reason->failure = project->failure;
    reason->failure_time = project->failure_time;
    if (project->failure)
        *(reason->detail ? &reason->detail : &reason->text) = N_("the last contact failed");
}

/* The reason with all but its end and its command. */
static struct reason describe_fetch(const struct client *client, const struct project *project,
                                    enum fetch_reason why)
{
    bool is_limited = (why == FETCH_NO_FIT || why == FETCH_APP_FULL) &&
                      overrides_find(&client->settings.overrides, project->url);
    struct reason reason = { .text = fetch_reason_text(why) };
    reason.setting = why == FETCH_EXCLUDED      ? "exclude_gpu"
                     : why == FETCH_PREFERENCES ? "project_preferences"
                     : is_limited               ? "app_config"
                                                : NULL;
    reason.lacks_work = why == FETCH_NO_APPS || why == FETCH_PREFERENCES ||
                        why == FETCH_RESOURCE_BACKOFF || why == FETCH_TOO_SLOW ||
                        (why == FETCH_CONTACT_BACKOFF && project->sched.out_of_work);
    if (why == FETCH_MASTER_PENDING || why == FETCH_CONTACT_BACKOFF)
        name_failure(&reason, project);
    return reason;
}

static struct reason fetch_reason(const struct client *client, const struct project *project,
                                  int resource)
{
    const struct project_sched *sched = &project->sched;
    enum fetch_reason why = sched->why ? sched->why : sched->rsc[resource].why;
    struct reason reason = describe_fetch(client, project, why);
    const struct transfer *transfer = NULL;
    const char *verb = NULL;
    switch (why) {
    case FETCH_SUSPENDED:
        verb = "resume";
        break;
    case FETCH_NO_NEW_WORK:
        verb = project->detach_when_done ? "dont_detach_when_done" : "allowmorework";
        break;
    case FETCH_MASTER_PENDING:
    case FETCH_CONTACT_BACKOFF:
    case FETCH_JOBS_FAILING:
    case FETCH_RESOURCE_BACKOFF:
        reason.until = why == FETCH_JOBS_FAILING       ? sched->failing_until
                       : why == FETCH_RESOURCE_BACKOFF ? sched->rsc[resource].backoff_until
                                                       : sched->contact_after;
        verb = "update";
        break;
    case FETCH_DOWNLOAD_STALLED:
    case FETCH_TOO_MANY_UPLOADS:
        if ((transfer = stalled_transfer(client, project, why == FETCH_TOO_MANY_UPLOADS))) {
            reason = stall(client, transfer);
            reason.text = fetch_reason_text(why);
        }
        break;
    case FETCH_JOB_SUSPENDED:
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->suspended && !reason.remedy.size)
                set_remedy(&reason, client, "--task", project, task->name, "resume");
        break;
    case FETCH_DISK_FULL:
        return with_remedy(reason.text, disk_remedy(client));
    case FETCH_MINIMAL:
        return with_remedy(reason.text, "--set fetch_minimal_work=0");
    case FETCH_EXCLUDED:
        return unless_cards_are_suspended(client, resource, reason);
    case FETCH_FINISHING:
        return with_remedy(fetch_reason_text(FETCH_FINISHING), "--set_run_mode auto");
    case FETCH_BUFFER_FULL:
        return full_queue(client, project, reason.text);
    case FETCH_RESOURCE_SUSPENDED:
        return suspension(client, client_activity_of(client, resource));
    default:
        break;
    }
    if (reason.failure && project->key_refused)
        buf_puts(&reason.remedy, ATTACH_COMMAND);
    else if (verb)
        set_remedy(&reason, client, "--project", project, NULL, verb);
    return reason;
}

/* For a project that could be asked for work, and still is not. */
static struct reason reason_not_asked(const struct client *client, const struct project *project)
{
    if (project->contact.state != CONTACT_IDLE)
        return (struct reason){ .text = N_("it is being contacted now") };
    double due = fetch_expected(&client->workload, &project->sched, client->now);
    if (due > client->now + SLACK)
        return full_queue(client, project, N_("the queue is not yet short of work"));
    return is_suspended(client, ACTIVITY_NETWORK)
               ? suspension(client, ACTIVITY_NETWORK)
               : (struct reason){ .text = N_("another project is asked first") };
}

static struct reason resource_reason(const struct client *client, const struct project *project,
                                     int resource)
{
    const struct project_sched *sched = &project->sched;
    return sched->why || sched->rsc[resource].why ? fetch_reason(client, project, resource)
                                                  : reason_not_asked(client, project);
}

void reasons_for_project(const struct call *call, const struct project *project, struct buf *out)
{
    const struct client *client = call->client;
    const struct project_sched *sched = &project->sched;
    for (int r = 0; r < (sched->why ? 1 : client->workload.resource_count); r++) {
        if (!client->workload.resources[r].count)
            continue;
        struct reason reason = resource_reason(client, project, r);
        write_reason(call, "project", sched->why ? NULL : client->workload.resources[r].name,
                     project, &reason, NULL, out);
    }
}

static struct reason transfer_reason(const struct client *client, const struct task *task)
{
    if (is_suspended(client, ACTIVITY_NETWORK))
        return suspension(client, ACTIVITY_NETWORK);
    size_t place = 0;
    for (const struct transfer *transfer; (transfer = task_awaited(task, &place));)
        if (transfer->state == TRANSFER_WAITING)
            return stall(client, transfer);
    return (struct reason){ .text = task->state == TASK_UPLOADING
                                        ? N_("its results are being uploaded")
                                        : N_("its files are being downloaded") };
}

static struct reason report_reason(const struct client *client, const struct project *project)
{
    if (is_suspended(client, ACTIVITY_NETWORK))
        return suspension(client, ACTIVITY_NETWORK);
    struct report_time report = report_time(&client->workload, &project->sched, client->now);
    double due = report.due, barred_until = project->sched.contact_after;
    struct reason reason = { .text = N_("it is finished, and waits to be reported"),
                             .detail = barred_until > fmax(due, client->now)
                                           ? fetch_reason_text(FETCH_CONTACT_BACKOFF)
                                           : report_reason_text(report.why),
                             .until = fmax(due, barred_until) };
    if (barred_until > fmax(due, client->now))
        name_failure(&reason, project);
    set_remedy(&reason, client, "--project", project, NULL, "update");
    return reason;
}

static struct reason policy_reason(const struct client *client, const struct task *task)
{
    enum wait_reason why = run_wait_reason(&client->workload, &task->job);
    if (why == WAIT_SUSPENDED)
        return suspension(client, client_activity_of(client, task->job.queue->resource));
    struct reason reason = { .text = wait_reason_text(why) };
    if (why == WAIT_NO_DEVICE && client->settings.overrides.exclusion_count)
        reason.setting = "exclude_gpu";
    if (why == WAIT_NO_DEVICE)
        return unless_cards_are_suspended(client, task->job.queue->resource, reason);
    const struct allowance *allowance = &client->limits.verdict.allowance;
    if (why == WAIT_MEMORY && task->job.memory > client->machine.info.m_nbytes)
        reason.text = N_("it needs more memory than the host has");
    else if (why == WAIT_MEMORY && client->memory_shortage.holds)
        reason = with_remedy(N_("the host is short of memory"), "--set min_free_memory_pct=0");
    else if (why == WAIT_MEMORY && allowance->memory < 1)
        buf_printf(&reason.remedy, "--set %s=100", allowance->memory_setting);
    else if (why == WAIT_CPUS && allowance->cpus < 1)
        buf_printf(&reason.remedy, "--set %s=100", allowance->cpus_setting);
    else if (why == WAIT_APP_LIMIT || why == WAIT_PROJECT_LIMIT)
        set_remedy(&reason, client, "--set_app_config", task->project, NULL, "FILE");
    return reason;
}

static struct reason runtime_reason(struct runtime_fault fault)
{
    struct reason reason = with_remedy(fault.what, fault.remedy);
    reason.detail = fault.cause;
    return reason;
}

/* A runtime that is not installed is mentioned only once a server has asked for it. */
void reasons_for_runtimes(const struct call *call, struct buf *out)
{
    const struct client *client = call->client;
    for (enum runtime_kind kind = RUNTIME_CONTAINER; kind < RUNTIME_KINDS; kind++) {
        const struct runtime_status *status = &client->runtimes.of[kind];
        bool is_wanted = status->is_installed || client->runtimes.is_missed[kind] ||
                         (kind == RUNTIME_VM && client_allows_runtime(client, kind));
        if (!is_wanted || client_runtime_version(client, kind))
            continue;
        struct reason reason = runtime_reason(client_runtime_fault(client, kind));
        write_reason(call, "runtime", NULL, NULL, &reason, NULL, out);
    }
}

void reasons_for_tuning(const struct call *call, struct buf *out)
{
    EACH_QUEUE (queue, &call->client->workload) {
        const struct version *version = OWNER(queue, struct version, queue);
        LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link) {
            if (!tuning_is_shown(version, tuning) || !(tuning->choice.tasks || tuning->trial.is_on))
                continue;
            struct buf text = { 0 };
            struct strings notes = tuning_notes(version, tuning);
            tuning_describe(version, tuning, &text);
            for (size_t i = 0; i < notes.count; i++)
                buf_printf(&text, "; %s", notes.items[i]);
            write_reason(call, "tuning", NULL, version->project,
                         &(struct reason){ .text = text.data }, NULL, out);
            strings_free(&notes);
            buf_free(&text);
        }
    }
}

/* Why a task waits, if it does. */
static struct reason task_reason(const struct client *client, const struct task *task)
{
    const struct project *project = task->project;
    struct reason reason = { 0 };
    if (task->job.running || (view_has_ended(task) && task->state < TASK_UPLOADING))
        return reason;
    if (task->state == TASK_REPORTABLE)
        return report_reason(client, project);
    if (task->suspended) {
        reason.text = N_("it is suspended");
        set_remedy(&reason, client, "--task", project, task->name, "resume");
    } else if (task->state == TASK_DOWNLOADING || task->state == TASK_UPLOADING) {
        reason = transfer_reason(client, task);
    } else if (project->sched.suspended) {
        reason.text = fetch_reason_text(FETCH_SUSPENDED);
        set_remedy(&reason, client, "--project", project, NULL, "resume");
    } else if (client->machine.finish && !task->finishes) {
        reason = with_remedy(fetch_reason_text(FETCH_FINISHING), "--set_run_mode auto");
    } else if (!task_can_run(task)) {
        reason = runtime_reason(client_task_fault(client, task));
    } else if (task->deferral) {
        reason = (struct reason){ .text = N_("it is postponed"),
                                  .name = task->deferral,
                                  .until = task->timer.key };
        if (task_runtime(task) != RUNTIME_NATIVE && task->early_exits)
            set_remedy(&reason, client, "--project", project, NULL, "update");
    } else if (task->version->paused_until > client->now) {
        reason = (struct reason){ .text = N_("its app keeps failing"),
                                  .until = task->version->paused_until };
        set_remedy(&reason, client, "--project", project, NULL, "update");
    } else {
        reason = policy_reason(client, task);
    }
    return reason;
}

void reason_for_task(const struct call *call, const struct task *task, struct buf *out)
{
    struct reason reason = task_reason(call->client, task);
    if (reason.text)
        write_reason(call, "task", NULL, task->project, &reason, NULL, out);
}

/* The tasks that wait for one reason. */
struct group {
    struct entry entry;
    char *key;
    struct reason reason;
    struct buf names;
};

/* The group with the same reason, or NULL. `key` is left holding the text by which groups are
 * found. */
static struct group *find_group(const struct index *groups, const struct reason *reason,
                                struct buf *key)
{
    buf_truncate(key, 0);
    buf_printf(key, "%s%s%s%s%a", reason->text, text_or_empty(reason->detail),
               text_or_empty(reason->name), buf_text(&reason->remedy), reason->until);
    return INDEX_FIND(groups, key->data, struct group);
}

void reasons_for_tasks(const struct call *call, const struct project *project, struct buf *out)
{
    const struct client *client = call->client;
    struct index groups = { 0 };
    struct buf key = { 0 };
    size_t stalls = 0;
    INDEX_EACH (task, &project->tasks, struct task) {
        struct reason reason = task_reason(client, task);
        if (!reason.text)
            continue;
        struct group *group = find_group(&groups, &reason, &key);
        if (!group && reason.is_stall && stalls >= STALLS_NAMED) {
            /* An outage fails every file of a long queue, so the rest share one reason. */
            buf_free(&reason.remedy);
            reason = with_remedy(reason.text, "--network_available");
            group = find_group(&groups, &reason, &key);
        }
        if (group) {
            buf_free(&reason.remedy);
        } else {
            group = NEW(struct group);
            *group = (struct group){ .key = xstrdup(key.data), .reason = reason };
            index_add(&groups, &group->entry, group->key);
            stalls += reason.is_stall;
        }
        xml_text(&group->names, "task", task->name);
    }
    INDEX_EACH (group, &groups, struct group) {
        write_reason(call, "task", NULL, project, &group->reason, group->names.data, out);
        index_remove(&groups, &group->entry);
        buf_free(&group->names);
        free(group->key);
        free(group);
    }
    buf_free(&key);
}

/* A task that the device could run, but that waits. */
static const struct task *waiting_task(const struct project *project, int resource, int instance)
{
    INDEX_EACH (task, &project->tasks, struct task) {
        const struct version_queue *queue = task->job.queue;
        if (queue->resource == resource && !task->job.running && !view_has_ended(task) &&
            (resource == CPU || !queue->devices || queue->devices & device_bit(instance)))
            return task;
    }
    return NULL;
}

/* If the device is suspended, that is the one reason. Otherwise each project gives one: what holds
 * up its next task, or else why it is not asked for work. */
void reasons_for_device(const struct call *call, int resource, int instance, const char *name,
                        struct buf *out)
{
    const struct client *client = call->client;
    struct reason reason = suspension(client, client_activity_of(client, resource));
    if (!reason.text)
        reason = card_suspension(client, resource, device_bit(instance));
    if (!reason.text && !client_project_count(client))
        reason = with_remedy(N_("no project is attached"), ATTACH_COMMAND);
    if (reason.text) {
        write_reason(call, "device", name, NULL, &reason, NULL, out);
        return;
    }
    EACH_PROJECT (project, client) {
        const struct task *task = waiting_task(project, resource, instance);
        reason = task ? task_reason(client, task) : resource_reason(client, project, resource);
        struct buf names = { 0 };
        if (task)
            xml_text(&names, "task", task->name);
        write_reason(call, "device", name, project, &reason, names.data, out);
        buf_free(&names);
    }
}

/* Why a busy device is used only in part, if it is. */
void reasons_for_throttling(const struct call *call, const struct device *card, const char *name,
                            struct buf *out)
{
    const struct client *client = call->client;
    const struct allowance *allowance = &client->limits.verdict.allowance;
    if (!card && text_equal(allowance->cpus_setting, QUIET_CPUS_SETTING)) {
        struct reason quiet = { .text = N_("fewer CPUs are used in the quiet hours"),
                                .until = client->limits.prices.quiet_until };
        buf_puts(&quiet.remedy, "--set " QUIET_CPUS_SETTING "=100");
        write_reason(call, "device", name, NULL, &quiet, NULL, out);
    }
    struct restraint restraint = limits_restraint(&client->limits, &client->machine.devices, card);
    if (!card && allowance->cpu_time < restraint.part)
        restraint = (struct restraint){ allowance->cpu_time_setting, allowance->cpu_time };
    if (!restraint.setting)
        return;
    char *text = xstrdup(M_("its tasks run for %.0f%% of the time, to keep to %s",
                            100 * restraint.part, restraint.setting));
    struct reason reason = { .text = text };
    buf_printf(&reason.remedy, "--set %s=0", restraint.setting);
    write_reason(call, "device", name, NULL, &reason, NULL, out);
    free(text);
}
