/* When a project is contacted and for what, and what follows when that fails. */
#include <math.h>

#include "client/core/projects/projects.h"
#include "client/core/tasks/tasks.h"

#define LONGEST_REQUEST_DELAY (2 * DAY)
#define HURRIED_PAUSE 600.0 /* a near deadline cuts the pause after a failure to no less */

static const char *purpose_text(enum purpose purpose)
{
    static const char *const texts[] = {
        [PURPOSE_USER] = N_("requested by user"),
        [PURPOSE_REPORT] = N_("to report completed tasks"),
        [PURPOSE_FETCH] = N_("to fetch work"),
        [PURPOSE_TRICKLE] = N_("to send trickle-up message"),
        [PURPOSE_MANAGER] = N_("requested by account manager"),
        [PURPOSE_FIRST_CONTACT] = N_("project initialization"),
        [PURPOSE_PROJECT] = N_("requested by project"),
    };
    return texts[purpose];
}

static void log_request(struct client *client, const struct project *project)
{
    const struct contact *contact = &project->contact;
    struct buf text = { 0 };
    buf_puts(&text, message_of(purpose_text(contact->purpose)).text);
    if (contact->reported) {
        buf_puts(&text, "; ");
        buf_puts(&text, message_plural("reporting %zu task", "reporting %zu tasks",
                                       contact->reported, contact->reported)
                            .text);
    }
    for (int r = 0; r < client->workload.resource_count; r++)
        if (contact->order.resources[r].seconds > 0) {
            buf_puts(&text, "; ");
            buf_puts(&text,
                     M_("asking for %.0f seconds of %s work", contact->order.resources[r].seconds,
                        client->workload.resources[r].name));
        }
    say(client, project, LOG_INFO, _("Sending scheduler request: %s"), text.data);
    buf_free(&text);
}

/* The sequence number, and the results to be reported, must be on disk before a request leaves. */
static void begin_request(struct client *client, struct project *project, enum purpose purpose,
                          const struct fetch_order *order)
{
    struct contact *contact = &project->contact;
    contact->state = CONTACT_SAVING;
    contact->purpose = purpose;
    contact->order = *order;
    runtimes_shape_order(client, project, &contact->order);
    contact->seqno = project->rpc_seqno++;
    size_t most = (size_t)client->settings.options.max_tasks_reported;
    contact->reported = most && most < project->reportable.count ? most : project->reportable.count;
    contact->batch = record_changed(client, &project->record);
    fetch_note_request(&project->sched, &contact->order, client->now);
    if (order_resources(order))
        disk_measure(client, project); /* a server sends what fits by these figures */
}

static void send_request(struct client *client, struct project *project)
{
    if (client->log->flags.sched_ops)
        log_request(client, project);
    project->contact.state = CONTACT_CALLING;
    project->fresh_trickles = false;
    project->contact.url %= project->schedulers.count;
    if (project->pending == (int)project->contact.purpose)
        project->pending = PURPOSE_NONE;
    operation_begin(client, project);
    client->ports.net.call_scheduler(client->ports.net.self, project);
}

static void become_idle(struct project *project)
{
    project->contact.state = CONTACT_IDLE;
    fetch_note_request(&project->sched, NULL, 0);
}

void contact_cancel(struct client *client, struct project *project)
{
    if (project->contact.state == CONTACT_SAVING)
        become_idle(project);
    else if (project->contact.state != CONTACT_IDLE)
        client->ports.net.cancel_contact(client->ports.net.self, project);
}

/* The earliest time at which a request is due for some purpose other than work, and that
 * purpose. */
static double owed_at(const struct client *client, struct project *project, enum purpose *purpose)
{
    double report = report_time(&client->workload, &project->sched, client->now).due;
    bool despite_suspension = project->pending == PURPOSE_USER ||
                              project->pending == PURPOSE_MANAGER ||
                              project->pending == PURPOSE_FIRST_CONTACT;
    if (project->sched.suspended && !despite_suspension)
        return INFINITY;
    /* A project that the user has let run dry gets none of the calls that it asks for. */
    bool is_wound_up = project->sched.no_new_work && !project->tasks.head;
    double asked = project->next_contact > 0 && !is_wound_up ? project->next_contact : INFINITY;
    *purpose = project->pending  ? (enum purpose)project->pending
               : report <= asked ? PURPOSE_REPORT
                                 : PURPOSE_PROJECT;
    return fmax(project->pending || project->sched.master_pending ? 0 : fmin(report, asked),
                project->sched.contact_after);
}

/* Runs the simulation again unless it is from this moment, and returns whether it did. An older one
 * is good enough to decide whether to ask, but not for the amounts in a request. */
static bool refresh_rr_sim(struct client *client)
{
    if (client->workload.rr_sim.at == client->now && !client->workload.rr_sim.outdated)
        return false;
    rr_sim_run(&client->workload, client->now);
    tasks_drop_overdue(client);
    fetch_survey(&client->workload, client->now);
    client->replan = true;
    return true;
}

static void begin_owed(struct client *client, struct project *project, enum purpose purpose)
{
    const struct workload *workload = &client->workload;
    struct fetch_order order = fetch_piggyback(workload, &project->sched, purpose, client->now);
    if (order_resources(&order) && refresh_rr_sim(client))
        order = fetch_piggyback(workload, &project->sched, purpose, client->now);
    begin_request(client, project, purpose, &order);
}

static double review_project(struct client *client, struct project *project, bool host_known)
{
    struct contact *contact = &project->contact;
    if (contact->state == CONTACT_SAVING && batch_is_durable(client, contact->batch) &&
        !(project->measuring && order_resources(&contact->order)))
        send_request(client, project);
    if (contact->state != CONTACT_IDLE || project->sched.resetting)
        return INFINITY;
    enum purpose purpose = PURPOSE_NONE;
    double due = owed_at(client, project, &purpose);
    if (due > client->now)
        return due;
    if (project->sched.master_pending) {
        contact->state = CONTACT_MASTER;
        operation_begin(client, project);
        client->ports.net.read_master(client->ports.net.self, project);
    } else if (host_known) {
        begin_owed(client, project, purpose);
    }
    return INFINITY;
}

static void fetch_work(struct client *client)
{
    struct fetch_order order;
    for (struct project_sched *chosen;
         (chosen = fetch_choose(&client->workload, client->now, &order));)
        if (!refresh_rr_sim(client))
            begin_request(client, OWNER(chosen, struct project, sched), PURPOSE_FETCH, &order);
}

/* While the network is suspended, only the requests that the user has asked for are sent. */
static double review_asked(struct client *client, bool host_known)
{
    double due = INFINITY;
    EACH_PROJECT (project, client)
        if (project->pending == PURPOSE_USER || project->pending == PURPOSE_FIRST_CONTACT)
            due = fmin(due, review_project(client, project, host_known));
    return due;
}

double contact_review(struct client *client)
{
    /* A server sizes work by the host's speed and devices, so a request waits for them. */
    bool host_known = !client->finding_devices && !runtimes_are_awaited(client) &&
                      !(client->benchmarking && client->machine.info.p_calculated <= 0);
    double due = INFINITY;
    fetch_survey(&client->workload, client->now);
    enum suspend_reason offline = client_suspend_reason(client, ACTIVITY_NETWORK);
    if (offline)
        return offline == SUSPEND_USER &&
                       (client->quitting || client->now >= client->contact_allowed_until)
                   ? due
                   : review_asked(client, host_known);
    EACH_PROJECT (project, client)
        due = fmin(due, review_project(client, project, host_known));
    if (host_known)
        fetch_work(client);
    if (client->log->flags.work_fetch_debug && client->workload.rr_sim.at == client->now)
        trace_work_fetch(client);
    return fmin(due, fetch_review_time(&client->workload, client->now));
}

bool contact_is_sending(const struct client *client, double patience, bool await_retries)
{
    if (client_suspend_reason(client, ACTIVITY_NETWORK))
        return false;
    EACH_PROJECT (project, client) {
        const struct project_sched *sched = &project->sched;
        bool reports_soon = !sched->suspended && (await_retries || !sched->contact_failing) &&
                            sched->contact_after < client->now + patience;
        if (sched->uploads.active || (sched->uploading && await_retries) ||
            project->contact.state > CONTACT_MASTER ||
            (project->reportable.count && (reports_soon || project->contact.state != CONTACT_IDLE)))
            return true;
    }
    return false;
}

static double pause_after(struct client *client, int failures)
{
    const struct retries *retries = &client->settings.options.retries;
    return backoff_doubling(&client->rng,
                            failures < retries->retry_cap ? failures : retries->retry_cap,
                            retries->sched_retry_delay_min, retries->sched_retry_delay_max);
}

/* A NULL cause means that the contact has worked. */
static void note_failure(const struct client *client, struct project *project, const char *cause)
{
    text_set(&project->failure, cause);
    project->failure_time = cause ? client_wall_now(client) : 0;
}

static void hold_off(struct client *client, struct project *project, double seconds, int failures,
                     const char *cause)
{
    project->sched.contact_after = client->now + seconds;
    project->sched.contact_failing = true;
    client->log->notices.alert_source = NOTICE_SCHEDULER; /* the next reply withdraws it */
    client->log->notices.alert_message = cause;
    say(client, project, failures == 1 ? LOG_ALERT : LOG_INFO, _("%s; next try in %.0f seconds"),
        cause, seconds);
    client->log->notices.alert_source = client->log->notices.alert_message = NULL;
    note_failure(client, project, cause);
}

void contact_on_master(struct client *client, struct project *project, struct strings *schedulers,
                       const struct error *error)
{
    operation_end(client, project);
    become_idle(project);
    if (error->code == ERR_CANCELLED)
        return;
    record_touched(client, &project->record);
    if (!error->code) {
        strings_move(&project->schedulers, schedulers);
        project->contact.url = (size_t)rng_next(&client->rng) % project->schedulers.count;
        project->sched.master_pending = false;
        project->master_failures = 0;
        return;
    }
    const struct retries *retries = &client->settings.options.retries;
    int failures = ++project->master_failures;
    /* The schedulers that are already known may come back before the page does. */
    project->sched.master_pending = !project->schedulers.count;
    /* The long wait is for a site that is gone. With no answer at all, the fault may be the host's
     * own network. */
    bool was_answered = error->code != ERR_CONNECT && error->code != ERR_NAME_LOOKUP;
    hold_off(client, project,
             !was_answered || failures % retries->master_fetch_retry_cap
                 ? pause_after(client, failures)
                 : retries->master_fetch_interval,
             failures, error->message);
}

/* The closer the deadline of a waiting result, the shorter the pause. Once the deadline has passed,
 * the pauses grow again. */
static void fail(struct client *client, struct project *project, double least, const char *cause)
{
    int failures = ++project->contact_failures;
    double pause = pause_after(client, failures);
    LIST_EACH (task, &project->reportable, struct task, link)
        pause = fmin(pause, fmax(fabs(task->job.deadline - client->now) / 2, HURRIED_PAUSE));
    project->contact.urls_tried = 0;
    project->sched.master_pending |=
        failures % client->settings.options.retries.master_fetch_period == 0;
    hold_off(client, project, fmax(pause, least), failures, cause);
}

/* A pending request that did not get through is pending again. */
static void owe_again(struct project *project)
{
    enum purpose purpose = project->contact.purpose;
    /* The other purposes come up again by themselves, for as long as they hold. */
    if (!project->pending && purpose != PURPOSE_FETCH && purpose != PURPOSE_REPORT &&
        purpose != PURPOSE_PROJECT)
        project->pending = (int)purpose;
}

static void relay(struct client *client, const struct project *project, const struct strings *texts,
                  enum log_priority priority)
{
    for (size_t i = 0; i < texts->count; i++)
        say(client, project, priority, "%s", texts->items[i]);
}

/* A reply's notices take the place of the last one's. */
static void relay_notices(struct client *client, const struct project *project,
                          const struct strings *texts)
{
    struct notices *notices = &client->log->notices;
    notices_mark(notices, project->url, NOTICE_SCHEDULER); /* from before it had a name */
    notices_mark(notices, project_title(project), NOTICE_SCHEDULER);
    notices->alert_source = NOTICE_SCHEDULER;
    relay(client, project, texts, LOG_ALERT);
    notices->alert_source = NULL;
    notices_sweep(notices);
}

/* Remembers, for the account manager, the resources that were asked for in vain. */
static void note_supply(const struct client *client, struct project *project, unsigned asked,
                        unsigned supplied)
{
    struct strings no_work = { 0 };
    for (int r = 0; r < client->workload.resource_count; r++) {
        const char *name = client->workload.resources[r].name;
        if (!(supplied >> r & 1) && (asked >> r & 1 || strings_contain(&project->no_work, name)))
            strings_add(&no_work, name);
    }
    strings_move(&project->no_work, &no_work);
}

static bool refuses_key(const struct project *project, const struct strings *texts)
{
    for (size_t i = 0; !project->hostid && !project->account.userid && i < texts->count; i++)
        if (message_refuses_key(texts->items[i]))
            return true;
    return false;
}

static void take_reply(struct client *client, struct project *project, struct reply *reply,
                       double delay)
{
    struct contact *contact = &project->contact;
    unsigned asked = order_resources(&contact->order);
    size_t held = project->reportable.count;
    struct intake intake = intake_reply(client, project, reply);
    if (client->log->flags.sched_ops && asked)
        say(client, project, LOG_INFO, "%s",
            message_plural("Scheduler request completed: got %zu new task",
                           "Scheduler request completed: got %zu new tasks", intake.tasks,
                           intake.tasks)
                .text);
    TRACE(client, sched_op_debug, project,
          "[sched_op] server %d: %zu tasks, %zu acknowledged, wait %.0f s",
          project->account.scheduler_version, intake.tasks, intake.acknowledged, delay);
    relay(client, project, &reply->messages, LOG_INFO);
    relay_notices(client, project, &reply->notices);
    relay(client, project, &reply->problems, LOG_FAULT);
    unsigned counted = runtimes_note_reply(client, project, reply, asked, intake.resources);
    fetch_note_reply(&project->sched, contact->purpose, counted, intake.resources, &client->rng,
                     client->now);
    note_supply(client, project, reply->too_recent ? 0 : asked, intake.resources);
    project->next_contact = reply->next_rpc_delay > 0 ? client->now + reply->next_rpc_delay : 0;
    project->sched.contact_after = delay > 0 ? client->now + delay : 0;
    project->sched.answered_at = client->now;
    project->sched.contact_failing = false;
    project->key_refused =
        refuses_key(project, &reply->notices) || refuses_key(project, &reply->messages);
    note_failure(client, project,
                 project->key_refused ? M_("The project does not know this account key") : NULL);
    if (intake.tasks)
        project->sched.request_delay = delay;
    if (intake.tasks || (asked && intake.acknowledged))
        project->sched.out_of_work = !intake.tasks;
    if (contact->reported && held && !intake.acknowledged) {
        fail(client, project, delay, M_("The scheduler did not accept the reported tasks"));
    } else {
        project->contact_failures = 0;
        contact->urls_tried = 0;
    }
    disk_measure(client, project);
}

/* The reply's last message is given as the cause of the wait. */
static void take_outage(struct client *client, struct project *project, struct reply *reply,
                        double delay)
{
    struct strings earlier = reply->messages;
    const char *cause = earlier.count ? earlier.items[--earlier.count] : NULL;
    intake_outage(client, project, reply);
    relay(client, project, &earlier, LOG_INFO);
    if (reply->notices.count)
        relay_notices(client, project, &reply->notices);
    owe_again(project);
    fail(client, project, delay, cause ? cause : M_("The project is down"));
}

void contact_on_reply(struct client *client, struct project *project, struct reply *reply,
                      const struct error *error)
{
    struct contact *contact = &project->contact;
    operation_end(client, project);
    become_idle(project);
    if (project->sched.resetting)
        return;
    record_touched(client, &project->record);
    if (error->code) {
        owe_again(project);
        if (error->code == ERR_CANCELLED)
            return;
        contact->url++;
        if (++contact->urls_tried >= project->schedulers.count)
            fail(client, project, 0, error->message);
        return;
    }
    double delay = fmin(reply->request_delay, LONGEST_REQUEST_DELAY);
    project->last_contact = client_wall_now(client);
    overdue_note_server_time(client, reply->server_time);
    if (reply->project_is_down) {
        take_outage(client, project, reply, delay);
    } else {
        take_reply(client, project, reply, delay);
    }
}
