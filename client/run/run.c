/* The run port's table, and its operations on slots. process.c has those on processes. */
#include "client/run/affinity.h"
#include "client/run/cap.h"
#include "client/run/process.h"
#include "client/run/stores.h"

struct slot_work {
    struct work work;
    struct client *client;
    struct slot_plan plan;
    bool fresh;
    struct event event;
};

static void do_slot_work(struct work *work)
{
    struct slot_work *job = OWNER(work, struct slot_work, work);
    struct event *event = &job->event;
    struct error error;
    bool ok = event->kind == EVENT_STAGED
                  ? slot_stage(&job->plan, job->fresh, &event->staged, &error)
              : event->kind == EVENT_COLLECTED ? slot_collect(&job->plan, &event->outputs, &error)
                                               : slot_clear(&job->plan, &error);
    if (!ok)
        event->error = error;
}

/* A pinned slot's directory must never be missing, or BOINC would fail the task that
 * client_state.xml puts in it. What cannot be removed now is left for when the pin has ended. */
static void vacate_slot(struct work *work)
{
    const char *slot = OWNER(work, struct slot_work, work)->plan.path;
    struct strings names = { 0 };
    struct error unused;
    fs_make_writable(slot, &unused);
    fs_list(slot, &names, &unused);
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format("%s/%s", slot, names.items[i]);
        stores_remove_tree(path, &unused);
        free(path);
    }
    strings_free(&names);
    char *temporary = slot_temporary_path(slot);
    fs_remove(temporary, &unused);
    stores_clear_slot(slot, &unused);
    free(temporary);
}

static void on_slot_work(struct work *work)
{
    struct slot_work *job = OWNER(work, struct slot_work, work);
    client_post(job->client, &job->event);
    slot_plan_free(&job->plan);
    free(job);
}

static struct slot_work *slot_work_new(const struct run *run, enum event_kind kind)
{
    struct slot_work *job = NEW(struct slot_work);
    job->client = run->client;
    job->event.kind = kind;
    return job;
}

struct slot_plan run_slot_plan(const struct run *run, const struct task *task)
{
    struct slot_plan plan = slot_plan_make(task);
    plan.stderr_head = run->client->settings.options.stderr_head;
    plan.any_size = run->client->settings.options.dont_check_file_sizes;
    plan.survivors = &run->survivors;
    return plan;
}

static void start_for_task(struct run *run, enum event_kind kind, struct task *task, bool fresh)
{
    struct slot_work *job = slot_work_new(run, kind);
    job->event.task = task;
    job->plan = run_slot_plan(run, task);
    job->fresh = fresh;
    work_start(run->loop, &job->work, do_slot_work, on_slot_work);
}

static void stage(void *self, struct task *task, bool fresh)
{
    start_for_task(self, EVENT_STAGED, task, fresh);
}

static void collect(void *self, struct task *task)
{
    start_for_task(self, EVENT_COLLECTED, task, false);
}

static void clear(void *self, int slot)
{
    struct run *run = self;
    struct slot_work *job = slot_work_new(run, EVENT_SLOT_CLEARED);
    job->event.slot = slot;
    job->plan.path = slot_path(slot);
    job->plan.survivors = &run->survivors;
    work_start(run->loop, &job->work,
               run->client->slots[slot].keeps_directory ? vacate_slot : do_slot_work, on_slot_work);
}

/* The whole data directory is hidden from apps. On Debian some of its files are links out of it,
 * so their targets are hidden too, except for the system's certificates, which apps that use the
 * network need. */
static struct sandbox *make_sandbox(struct log *log, const char *secret)
{
    enum confinement ability = confine_ability();
    if (ability == CONFINE_NOTHING) {
        log_say(log, LOG_ALERT, NULL,
                _("Apps are not confined, because this kernel has no Landlock (Linux 5.19). They "
                  "can use all that this user can"));
        return NULL;
    }
    if (ability == CONFINE_PRIVILEGES)
        log_say(
            log, LOG_ALERT, NULL,
            _("Apps can use all the files that this account can, since the data directory takes "
              "no access list or no program starts with a restricted token"));
    if (ability == CONFINE_FILES)
        log_say(log, LOG_INFO, NULL,
                _("Apps are confined to their files, but this kernel cannot keep them from "
                  "signalling this user's processes"));
    struct error ignored;
    struct strings names = { 0 }, secrets = { 0 };
    fs_list(".", &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        if (!text_equal(names.items[i], "ca-bundle.crt"))
            strings_add(&secrets, names.items[i]);
    if (secret)
        strings_add(&secrets, secret);
    struct sandbox *sandbox = sandbox_new(&secrets);
    strings_free(&names);
    strings_free(&secrets);
    return sandbox;
}

static void on_file_changed(void *context, int id, const char *name)
{
    (void)name;
    struct run *run = context;
    LIST_EACH (process, &run->processes, struct process, link)
        if (process->ending.stderr_watch == id) {
            ending_on_written(process);
            return;
        }
    app_messages_on_saved(run, id);
}

struct run *run_open(uv_loop_t *loop, struct client *client, const char *directory,
                     const char *secret)
{
    struct run *run = NEW(struct run);
    run->loop = loop;
    run->client = client;
    run->directory = child_data_directory(directory);
    run->sandbox = make_sandbox(client->log, secret);
    strays_adopt();
    if (fs_exists("slots"))
        run->survivors = survivors_find();
    run->watcher = file_watcher_new(loop, on_file_changed, run);
    run->cap_groups = cap_groups_find(&run->groups_apart);
    if (run->cap_groups)
        client_allow_caps(client);
    run->runtime_trials = runtime_trials_open(run);
    run->stores = stores_open(loop, client);
    run->timer.data = run;
    run->timer_due = INFINITY;
    uv_timer_init(loop, &run->timer);
    client->ports.run = (struct run_port){ .self = run,
                                           .stage = stage,
                                           .start = process_start,
                                           .signal = process_signal,
                                           .cap = caps_order,
                                           .place = affinity_move,
                                           .deliver = app_messages_deliver,
                                           .collect = collect,
                                           .clear = clear };
    return run;
}

void run_review(struct run *run)
{
    runtime_trials_review(run->runtime_trials);
    stores_review(run->stores);
}

void run_close(struct run *run)
{
    runtime_trials_close(run->runtime_trials);
    stores_close(run->stores);
    while (run->sampling || run->deliveries || run->capping)
        uv_run(run->loop, UV_RUN_ONCE);
    strays_kill(NULL);
    if (run->cap_groups)
        cap_groups_close(run->cap_groups);
    if (run->sandbox)
        sandbox_free(run->sandbox);
    file_watcher_free(run->watcher);
    strings_free(&run->survivors);
    free(run->directory);
    handle_close_and_free(&run->timer);
}
