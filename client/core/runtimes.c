#include <math.h>

#include "client/core/tasks/tasks.h"

#define NOTICE_SOURCE "runtimes"
#define VERDICT_PATIENCE 20.0
#define POSTPONEMENT_SHORTEST 60.0
#define POSTPONEMENT_LONGEST HOUR
#define VM_START 20.0 /* the time that a machine has the disk to itself while it starts */

bool client_allows_runtime(const struct client *client, enum runtime_kind kind)
{
    const struct settings *settings = &client->settings;
    return kind == RUNTIME_VM ? settings->own.allow_virtualbox && !settings->options.dont_use_vbox
                              : !settings->options.dont_use_docker;
}

const char *client_runtime_version(const struct client *client, enum runtime_kind kind)
{
    const char *version = client->runtimes.of[kind].version;
    return *version ? version : NULL;
}

static bool is_declined(const struct client *client, enum runtime_kind kind)
{
    const struct options *options = &client->settings.options;
    return kind == RUNTIME_VM ? options->dont_use_vbox : options->dont_use_docker;
}

struct runtime_fault client_runtime_fault(const struct client *client, enum runtime_kind kind)
{
    const struct runtime_status *status = &client->runtimes.of[kind];
    bool is_vm = kind == RUNTIME_VM;
    struct runtime_fault fault = { is_vm ? N_("VirtualBox tasks cannot run")
                                         : N_("Container tasks cannot run"),
                                   status->fault.text, NULL };
    if (is_declined(client, kind)) {
        fault.cause = N_("cc_config.xml rules them out");
        fault.remedy = is_vm ? "--set dont_use_vbox=0" : "--set dont_use_docker=0";
    } else if (status->on_trial) {
        fault.cause = N_("the trial is under way");
    } else if (!*fault.cause && !client_allows_runtime(client, kind)) {
        fault.cause = N_("they are off, since they cannot be confined. Such a task could read the "
                         "account keys and all else that the daemon's user can");
        fault.remedy = "--set allow_virtualbox=1";
    }
    return fault;
}

static struct message sentence_of(struct runtime_fault fault)
{
    struct message both =
        message_format("%s: %s", message_of(fault.what).text, message_of(fault.cause).text);
    return fault.remedy ? message_format(_("%s. To run them: boinccmd %s"), both.text, fault.remedy)
                        : both;
}

static bool is_gpu_container(const struct task *task)
{
    return task->version->gpu_type && task_runtime(task) == RUNTIME_CONTAINER;
}

struct runtime_fault client_task_fault(const struct client *client, const struct task *task)
{
    struct runtime_fault fault = client_runtime_fault(client, task_runtime(task));
    if (is_gpu_container(task))
        fault =
            (struct runtime_fault){ N_("Gleaner gives no container a GPU"),
                                    N_("abort the task, or go back to BOINC to finish it"), NULL };
    return fault;
}

void runtimes_judge_task(struct client *client, struct task *task)
{
    enum runtime_kind kind = task_runtime(task);
    task->lacks_runtime =
        kind != RUNTIME_NATIVE && (!client_runtime_version(client, kind) || is_gpu_container(task));
    client->runtimes.has_news |= task->lacks_runtime;
}

/* A trial can fail for a passing cause, such as a full disk or an upgrade under way. That says
 * nothing about a task that runs, which would lose its work. It is judged when it exits.
 *
 * A task that could not run has neither fetched its files nor looked at its slot. */
static void judge_again(struct client *client, struct task *task)
{
    if (task_has_process(task) && *client->runtimes.of[task_runtime(task)].fault.text)
        return;
    bool lacked = task->lacks_runtime;
    runtimes_judge_task(client, task);
    if (lacked == task->lacks_runtime || task->state >= TASK_COLLECTING)
        return;
    if (lacked && task->state == TASK_READY)
        task_take_up(client, task);
    task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
}

static void announce(struct client *client, enum runtime_kind kind)
{
    const struct runtime_status *status = &client->runtimes.of[kind];
    if (*status->version)
        say(client, NULL, LOG_INFO,
            kind == RUNTIME_VM   ? _("VirtualBox tasks can run, unconfined, with version %s")
            : status->is_offline ? _("Container tasks can run, with Podman %s. They have no "
                                     "network, which needs slirp4netns and /dev/net/tun")
                                 : _("Container tasks can run, with Podman %s"),
            status->version);
    else if (status->is_installed || (kind == RUNTIME_VM && *status->fault.text))
        say(client, NULL, LOG_INFO, "%s", sentence_of(client_runtime_fault(client, kind)).text);
}

void client_describe_runtime(struct client *client, enum runtime_kind kind,
                             const struct runtime_status *status)
{
    struct runtime_status *known = &client->runtimes.of[kind];
    if (text_equal(known->version, status->version) && known->on_trial == status->on_trial &&
        text_equal(known->fault.text, status->fault.text))
        return;
    bool is_new = *status->version && !*known->version;
    *known = *status;
    client->runtimes.has_news = true;
    if (status->on_trial)
        client->runtimes.awaited_until = client->now + VERDICT_PATIENCE;
    announce(client, kind);
    if (client->started <= 0 || client->quitting)
        return;
    EACH_PROJECT (project, client) {
        if (is_new && project->sched.answered_at >= client->started)
            backoff_clear_resources(&project->sched); /* it may have had only such work */
        INDEX_EACH (task, &project->tasks, struct task)
            judge_again(client, task);
    }
}

bool runtimes_are_awaited(const struct client *client)
{
    const struct runtimes *runtimes = &client->runtimes;
    return (runtimes->of[RUNTIME_CONTAINER].on_trial || runtimes->of[RUNTIME_VM].on_trial) &&
           client->now < runtimes->awaited_until;
}

static void tell_of_waiting_tasks(struct client *client, const struct project *project)
{
    size_t counts[RUNTIME_KINDS] = { 0 };
    const struct task *examples[RUNTIME_KINDS] = { 0 };
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->lacks_runtime && task->state < TASK_COLLECTING) {
            counts[task_runtime(task)]++;
            examples[task_runtime(task)] = task;
        }
    for (size_t kind = 0; kind < RUNTIME_KINDS; kind++)
        if (counts[kind] && !client->runtimes.of[kind].on_trial)
            say(client, project, LOG_ALERT, "%s. %s",
                message_plural("%zu task waits", "%zu tasks wait", counts[kind], counts[kind]).text,
                sentence_of(client_task_fault(client, examples[kind])).text);
}

double runtimes_review(struct client *client)
{
    struct runtimes *runtimes = &client->runtimes;
    if (runtimes_are_awaited(client))
        return runtimes->awaited_until;
    if (!runtimes->has_news)
        return INFINITY;
    runtimes->has_news = false;
    client->log->notices.alert_source = NOTICE_SOURCE;
    EACH_PROJECT (project, client) {
        notices_mark(&client->log->notices, project_title(project), NOTICE_SOURCE);
        tell_of_waiting_tasks(client, project);
    }
    client->log->notices.alert_source = NULL;
    notices_sweep(&client->log->notices);
    return INFINITY;
}

enum { CPU_BIT = 1U << CPU };

/* A server cannot be told that only the CPU takes containers. */
bool client_takes_containers(const struct client *client, const struct fetch_order *order)
{
    return client_runtime_version(client, RUNTIME_CONTAINER) && order_resources(order) <= CPU_BIT;
}

void runtimes_shape_order(const struct client *client, struct project *project,
                          struct fetch_order *order)
{
    if (!project->contact.wants_cpu_alone || !(order_resources(order) & CPU_BIT) ||
        project->sched.rsc[CPU].backoff_until > client->now)
        return;
    project->contact.wants_cpu_alone = false;
    *order = (struct fetch_order){ .resources[CPU] = order->resources[CPU] };
}

static bool mentions(const struct strings *texts, const char *word, const char *other)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strstr(texts->items[i], word) || strstr(texts->items[i], other))
            return true;
    return false;
}

/* A server that has nothing else to send names what the host lacks. */
static void offer_runtime(struct client *client, const struct project *project,
                          const struct reply *reply, enum runtime_kind kind)
{
    const char *word = kind == RUNTIME_VM ? "VirtualBox" : "Docker";
    const char *other = kind == RUNTIME_VM ? "Virtualbox" : "Podman";
    if (client_runtime_version(client, kind) || is_declined(client, kind) ||
        client->runtimes.of[kind].on_trial || client->runtimes.is_missed[kind] ||
        !(mentions(&reply->messages, word, other) || mentions(&reply->notices, word, other)))
        return;
    client->runtimes.is_missed[kind] = true;
    say(client, project, LOG_ALERT, _("The project has no other work for this host. %s"),
        sentence_of(client_runtime_fault(client, kind)).text);
}

/* A request that also asked for GPU work has ruled containers out. If it brought the CPU nothing,
 * the next asks for the CPU alone. */
unsigned runtimes_note_reply(struct client *client, struct project *project,
                             const struct reply *reply, unsigned asked, unsigned supplied)
{
    if (!(asked & CPU_BIT) || supplied & CPU_BIT)
        return asked;
    offer_runtime(client, project, reply, RUNTIME_CONTAINER);
    offer_runtime(client, project, reply, RUNTIME_VM);
    project->contact.wants_cpu_alone =
        asked > CPU_BIT && client_runtime_version(client, RUNTIME_CONTAINER);
    return project->contact.wants_cpu_alone ? asked & ~(unsigned)CPU_BIT : asked;
}

static bool has_machine(const struct task *task)
{
    return task_runtime(task) == RUNTIME_VM &&
           (task_has_process(task) || (task->state == TASK_STAGING && task->job.running));
}

bool runtimes_let_start(struct client *client, struct task *task)
{
    if (task_runtime(task) != RUNTIME_VM)
        return true;
    int machines = 0, most = client->settings.own.max_virtual_machines;
    double free_at = 0;
    LIST_EACH (other, &client->slotted, struct task, link)
        if (other != task && has_machine(other)) {
            machines++;
            double age = other->state == TASK_STAGING
                             ? 0
                             : job_elapsed(&other->job, client->now) - other->launch_elapsed;
            free_at = other->job.running ? fmax(free_at, client->now + VM_START - age) : free_at;
        }
    if (most && machines >= most)
        task_defer(client, task, POSTPONEMENT_LONGEST, M_("max_virtual_machines are running"));
    else if (free_at > client->now + SLACK)
        task_defer(client, task, free_at - client->now, M_("another virtual machine is starting"));
    return !task->deferral;
}

/* The run time so far stays in the task's total, but may have been lost. So it does not count
 * towards the task's time limit. */
void runtimes_on_launch(struct client *client, struct task *task)
{
    task->launch_elapsed = task->checkpoint.elapsed;
    if (task_runtime(task) != RUNTIME_CONTAINER || task->checkpoint.elapsed <= 0)
        return;
    task->cpu_wait = fmax(task->cpu_wait, task->checkpoint.elapsed);
    say(client, task->project, LOG_INFO,
        _("Task %s starts its container again. Of its %.0f seconds of work, it keeps only what it "
          "has saved itself"),
        task->name, task->checkpoint.elapsed);
}

/* Machines that only waited for their turn have another chance. */
void runtimes_on_exit(struct client *client, struct task *task)
{
    runtimes_judge_task(client, task);
    if (task_runtime(task) != RUNTIME_VM)
        return;
    EACH_PROJECT (project, client)
        INDEX_EACH (other, &project->tasks, struct task)
            if (!other->early_exits && task_runtime(other) == RUNTIME_VM)
                runtimes_retry_task(client, other);
}

/* Wrappers ask for a whole day, for trouble that often passes in minutes. */
double runtimes_postponement(const struct task *task, double seconds)
{
    double backoff = ldexp(POSTPONEMENT_SHORTEST, task->early_exits - 1);
    return task_runtime(task) == RUNTIME_NATIVE
               ? seconds
               : fmin(seconds, fmin(backoff, POSTPONEMENT_LONGEST));
}

void runtimes_retry_task(struct client *client, struct task *task)
{
    if (!task->deferral || task->state > TASK_READY || task_runtime(task) == RUNTIME_NATIVE)
        return;
    task_end_deferral(client, task);
    task_requeue(client, task);
    client->workload.rr_sim.outdated = true;
}

void runtimes_retry(struct client *client, struct project *project)
{
    INDEX_EACH (task, &project->tasks, struct task)
        runtimes_retry_task(client, task);
}
