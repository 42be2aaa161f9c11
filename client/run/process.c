/* Supervises running apps: their start, their messages, their status and their end. Writing to
 * shared memory does not wake the daemon, so one slow timer (the tick) polls all apps. */
#include <math.h>

#include "client/proto/proto.h"
#include "client/run/process.h"

#define TICK 10.0         /* well inside the 30 s after which an old app gives up on heartbeats */
#define STATUS_PERIOD 1.0 /* an app refills an empty status channel this soon */
#define WATCH_LINGER 3.0
#define SHUTDOWN_GRACE 0.3 /* how long after an app the daemon may get a shutdown's signal */
#define MESSAGE_RETRY 0.1
#define YIELD_RETRY 0.2
#define HOLD_AFTER 1.5      /* a wrapper has had time to suspend its children by then */
#define HOLD_ROOT_AFTER 5.0 /* after this much more, a root that still computes is stopped too */
enum { PATH_LONGEST = 4096 };

static void on_timer(uv_timer_t *timer);

void process_post_progress(const struct process *process, const struct progress *progress)
{
    client_post(
        process->run->client,
        &(struct event){ .kind = EVENT_PROGRESS, .task = process->task, .progress = *progress });
}

/* Logs a message to or from the app if its log flag is set. */
static void trace_message(const struct process *process, bool wanted, const char *flag,
                          const char *text)
{
    if (wanted)
        log_say(process->run->client->log, LOG_INFO, project_title(process->task->project),
                "[%s] %s: %s", flag, process->task->name, text);
}

/* The channel holds the first status that the app wrote after it was last emptied. */
static void read_status(struct process *process, double now, bool has_ended)
{
    char text[CHANNEL_SIZE];
    struct progress progress = { 0 };
    if ((process->health.has_timer = channel_receive(process->segment, CHANNEL_STATUS, text))) {
        trace_message(process, process->run->client->log->flags.app_msg_receive, "app_msg_receive",
                      text);
        progress = app_status_read(text);
        progress.age = fmax(now - process->status_read - STATUS_PERIOD / 2, 0);
        if (process->runtime->is_ruled_from_outside)
            progress.cpu_time = progress.checkpoint_cpu_time = 0;
    }
    progress.is_aside = has_ended;
    process->status_read = now;
    sampling_note_status(process, &progress, now);
    process_post_progress(process, &progress);
}

void process_send_heartbeat(struct process *process, double memory, bool always)
{
    struct buf text = { 0 };
    heartbeat_write(process->run->client, process->task, memory, &text);
    struct hex128 digest = md5_of(text.data, text.size);
    if ((always || !text_equal(digest.text, process->heartbeat.text)) &&
        channel_send(process->segment, CHANNEL_HEARTBEAT, text.data)) {
        process->heartbeat = digest;
        trace_message(process, process->run->client->log->flags.heartbeat_debug, "heartbeat",
                      text.data);
    }
    buf_free(&text);
}

static void set_hold(struct process *process, enum hold hold, double now)
{
    process->has_descendants |= process->runtime->pause(process->pid, hold);
    if (hold == HOLD_NONE)
        child_was_stopped(process->child); /* discards the stop that the daemon itself caused */
    else
        process->held_cpu_time = process->runtime->cpu_time(process->pid);
    process->hold = hold;
    process->held_at = now;
}

/* The BOINC API suspends only one thread, or a wrapper's own child. So a suspended app's other
 * processes are stopped by signal, and later its root too if that still computes. Returns when to
 * check again. */
static double review_hold(struct process *process, double now)
{
    if (process->wanted != SIGNAL_PAUSE || !process->may_hold) {
        if (process->hold)
            set_hold(process, HOLD_NONE, now);
        return INFINITY;
    }
    double due = !process->hold
                     ? process->wanted_since + (process->has_descendants ? 0 : HOLD_AFTER)
                     : process->held_at + HOLD_ROOT_AFTER;
    if (now < due || process->hold == HOLD_ALL)
        return process->hold == HOLD_ALL ? INFINITY : due;
    if (process->hold && process->runtime->cpu_time(process->pid) - process->held_cpu_time <
                             10 * TIMER_LOAD * (now - process->held_at)) {
        process->held_at = INFINITY; /* the root has suspended itself */
        return INFINITY;
    }
    set_hold(process, process->hold ? HOLD_ALL : HOLD_DESCENDANTS, now);
    return now + HOLD_ROOT_AFTER;
}

/* Machines that are saved together make the host crawl. So they take turns, and are paused until
 * then, unless the daemon is about to exit. */
static bool awaits_turn_to_save(const struct process *process)
{
    const struct run *run = process->run;
    if (process->runtime->saving_grace <= 0 || process->wanted != SIGNAL_QUIT ||
        process->told == SIGNAL_QUIT || process->stopping.force != STOP_ASKED ||
        run->client->quitting || allotment_is_leaving(&run->client->allotment))
        return false;
    LIST_EACH (other, &run->processes, struct process, link)
        if (other->runtime->saving_grace > 0 && other->told == SIGNAL_QUIT)
            return true;
    return false;
}

static void begin_stopping(struct process *process, double now)
{
    process->stopping = stopping_begin(now);
    process->stopping.may_work_unseen =
        process->task->version->gpu_type && process->health.deadlocked_since <= 0;
    stopping_suit(&process->stopping, process->runtime);
}

/* Sends the app the core's latest request, and uses more force if it does not exit. Returns when
 * to check again. */
static double apply_signal(struct process *process, double now)
{
    /* A suspended app takes a quit or an abort, but does not exit until it is resumed. */
    static const char *const messages[] = { [SIGNAL_PAUSE] = "<suspend/>",
                                            [SIGNAL_RESUME] = "<resume/>",
                                            [SIGNAL_QUIT] = "<resume/><quit/>",
                                            [SIGNAL_ABORT] = "<resume/><abort/>" };
    double waited = now - process->wanted_since, due = review_hold(process, now);
    bool awaits_turn = awaits_turn_to_save(process);
    enum task_signal signal = awaits_turn ? SIGNAL_PAUSE : process->wanted;
    if (awaits_turn)
        begin_stopping(process, now);
    if (process->runtime->is_ruled_from_outside && process->wanted < SIGNAL_QUIT)
        process->told = process->wanted;
    if (process->told != signal) {
        if (channel_send(process->segment, CHANNEL_CONTROL, messages[signal])) {
            process->told = signal;
            trace_message(process, process->run->client->log->flags.app_msg_send, "app_msg_send",
                          messages[process->told]);
        } else {
            due = fmin(due, now + fmax(MESSAGE_RETRY, waited));
        }
    }
    if (awaits_turn)
        return now + STATUS_PERIOD;
    return process->wanted < SIGNAL_QUIT
               ? due
               : fmin(due,
                      stopping_escalate(&process->stopping, process->runtime, process->pid, now));
}

/* Lowers the session's priority only while an app of idle priority is computing, since on a busy
 * host that slows the daemon too. */
static double review_yielding(struct run *run, double now)
{
    bool wanted = false;
    LIST_EACH (process, &run->processes, struct process, link)
        wanted |= process->launch.priority == PRIORITY_IDLE && process->wanted == SIGNAL_RESUME;
    if (wanted != run->yielding && !children_yield(wanted))
        return now + YIELD_RETRY;
    run->yielding = wanted;
    return INFINITY;
}

void process_schedule(struct run *run)
{
    double now = monotonic_now(), due = run->processes.count ? run->next_tick : INFINITY;
    absence_review(run, now);
    LIST_EACH (process, &run->processes, struct process, link)
        due = fmin(due, fmin(apply_signal(process, now), ending_review(process, now)));
    run->timer_set = now;
    run->timer_due = fmax(fmin(due, review_yielding(run, now)), now);
    timer_after(&run->timer, on_timer, run->timer_due - now);
}

static void tick(struct run *run, double now)
{
    absence_review(run, now);
    children_parent_was_continued(); /* a brief stop must not count for a later one */
    bool tick_fast = now < run->watched_until || run->client->machine.finish == FINISH_CHECKPOINT;
    LIST_EACH (process, &run->processes, struct process, link) {
        read_status(process, now, false);
        ending_watch_start(process);
        app_messages_tick(process);
        graphics_tick(process);
        bool sporadic = process->task->version->app->sporadic;
        tick_fast |= sporadic;
        process_send_heartbeat(process, process->task->memory,
                               process->needs_heartbeats || sporadic);
    }
    strays_reap();
    sampling_start(run, now);
    run->next_tick = now + (tick_fast ? STATUS_PERIOD : TICK);
}

static void on_timer(uv_timer_t *timer)
{
    struct run *run = timer->data;
    double now = monotonic_now();
    if (now >= run->next_tick)
        tick(run, now);
    process_schedule(run);
}

double run_tick(const struct run *run)
{
    return run->processes.count ? TICK : INFINITY;
}

double run_longest_save(const struct run *run)
{
    double longest = 0;
    LIST_EACH (process, &run->processes, struct process, link)
        longest = fmax(longest, process->runtime->saving_grace);
    return longest;
}

void run_watch(struct run *run)
{
    double now = monotonic_now();
    run->watched_until = now + WATCH_LINGER;
    if (run->processes.count && run->next_tick > now + STATUS_PERIOD) {
        tick(run, now);
        process_schedule(run);
    }
}

static void suggest_grant(const struct process *process)
{
    const struct project *project = process->task->project;
    struct buf element = { 0 };
    buf_puts(&element, "<project><url>");
    xml_escape(&element, project->url);
    buf_printf(&element, "</url>%s</project>", process->wanted_grant);
    log_say(process->run->client->log, LOG_ALERT, project_title(project),
            _("App %s was denied something, and has failed. If you trust it with that, add this to "
              "gleaner.xml: %s"),
            process->task->version->app_name, element.data);
    buf_free(&element);
}

static void report_exit(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    process->task->process = NULL;
    if (process->doubts_runtime)
        runtime_trials_doubt(process->run->runtime_trials, task_runtime(process->task));
    if (process->wanted_grant)
        suggest_grant(process);
    app_messages_post(process);
    app_messages_free(process);
    client_post(process->run->client, &process->exit);
    segment_close(process->segment);
    launch_free(&process->launch);
    free(process->wanted_grant);
    free(process->ending.stderr_path);
    buf_free(&process->kept_addresses);
    free(process->graphics.web_url);
    free(process->graphics.remote_desktop);
    process->run->apps--;
    free(process);
}

static void read_ending(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    struct ending *ending = &process->exit.ending;
    slot_read_ending(process->launch.directory, process->was_told_to_quit, ending);
    if (process->runtime->conclude)
        process->doubts_runtime = process->runtime->conclude(&process->launch, ending);
    bool failed = process->exit.error.code || ending->finish_status ||
                  (!ending->finished && !ending->postponed && !process->was_told_to_quit);
    if (process->plan.path && failed && process->launch.sandbox &&
        process->plan.runtime == RUNTIME_NATIVE)
        process->wanted_grant = denial_find_grant(&process->launch, process->ending.stderr_path);
    if (process->plan.path && failed)
        slot_find_cause(&process->plan, ending);
    else if (process->plan.verify)
        slot_find_damage(&process->plan, CHECK_CHANGED, ending);
    if (process->plan.path && !ending->finished && !ending->slot_lost && !ending->bad.is_damaged)
        slot_note_stop(&process->plan);
    slot_plan_free(&process->plan);
    app_messages_take_trickle(process, false);
}

static void start_reading_ending(struct process *process)
{
    const struct task *task = process->task;
    const struct event *exit = &process->exit;
    bool may_have_failed = exit->error.code || (exit->ending.code && process->wanted < SIGNAL_QUIT);
    if (!task->failure &&
        (may_have_failed || task->project->verify_files || process->was_told_to_quit))
        process->plan = run_slot_plan(process->run, task);
    work_start(process->run->loop, &process->work, read_ending, report_exit);
}

static void finish_ending(struct process *process)
{
    process->was_told_to_quit =
        process->wanted == SIGNAL_QUIT || allotment_is_leaving(&process->run->client->allotment);
    app_messages_finish(process, start_reading_ending);
}

static void on_grace_over(uv_timer_t *timer)
{
    finish_ending(timer->data);
    timer->data = timer;
    handle_close_and_free(timer);
}

/* A batch system or a shutdown signals every process, and an app may answer with any status. It
 * has not failed if the daemon turns out to be stopping too. */
static void await_shutdown(struct process *process)
{
    uv_timer_t *timer = NEW(uv_timer_t);
    timer->data = process;
    uv_timer_init(process->run->loop, timer);
    timer_after(timer, on_grace_over, SHUTDOWN_GRACE);
}

static void on_child_ended(void *context, struct ending *ending)
{
    struct process *process = context;
    struct run *run = process->run;
    absence_review(run, monotonic_now());
    read_status(process, monotonic_now(), true);
    list_remove(&run->processes, &process->link);
    ending_watch_stop(process);
    strays_kill(run->apps > 1 ? process->launch.directory : NULL);
    process_schedule(run);
    process->exit.ending = *ending;
    bool is_clean = ending->kind == ENDED_BY_ITSELF && !ending->code;
    (is_clean || process->wanted >= SIGNAL_QUIT ? finish_ending : await_shutdown)(process);
}

static void start_app(struct process *process, struct error *error)
{
    app_messages_write_links(process);
    graphics_read_kept(process);
    app_messages_take_trickle(process, true);
    process->launch.stderr_file = fs_open(process->ending.stderr_path, FS_APPEND, error);
    if (process->launch.stderr_file) {
        process->ending.stderr_size = fs_size(process->ending.stderr_path);
        sandbox_vet_grants(&process->launch, &process->refused_grant);
        process->child = process->runtime->launch(&process->launch, &process->pid, error);
        fclose(process->launch.stderr_file);
    }
}

static void launch(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    struct error *error = &process->exit.error;
    char *path = text_format("%s/init_data.xml", process->launch.directory);
    if (!error->code &&
        fs_write_private(path, process->init_data.data, process->init_data.size, error))
        process->segment = segment_create(process->launch.directory, process->segment_key, error);
    if (process->segment)
        start_app(process, error);
    free(path);
    buf_free(&process->init_data);
}

static void on_launched(struct work *work)
{
    struct process *process = OWNER(work, struct process, work);
    struct run *run = process->run;
    if (process->refused_grant.code)
        log_say(run->client->log, LOG_ALERT, project_title(process->task->project), "%s",
                process->refused_grant.message);
    if (!process->child) {
        process->doubts_runtime = task_runtime(process->task) != RUNTIME_NATIVE;
        if (process->exit.error.code == ERR_EXEC)
            start_reading_ending(process);
        else
            report_exit(work);
        return;
    }
    double now = monotonic_now();
    if (!run->processes.count)
        run->next_tick = now + TICK;
    if (process->task->version->app->sporadic)
        run->next_tick = now + STATUS_PERIOD;
    app_messages_post(process);
    sampling_begin(process, now);
    list_append(&run->processes, &process->link);
    child_watch(process->child, run->loop, on_child_ended, process);
    caps_review(run);
    app_messages_review_settings(process); /* they may have changed while it was launched */
    client_post(
        run->client,
        &(struct event){ .kind = EVENT_STARTED, .task = process->task, .pid = process->pid });
    process_send_heartbeat(process, process->task->memory, true);
    ending_watch_start(process);
    process->status_read = now;
    process_schedule(run);
}

/* The shared memory key of a slot. It is the same at each start, so a segment that a crash has
 * left behind gets replaced. */
static int key_for_slot(int slot)
{
    char directory[PATH_LONGEST] = "";
    uv_cwd(directory, &(size_t){ sizeof directory });
    char *name = text_format("%s/%d", directory, slot);
    struct hex128 digest = md5_of(name, strlen(name));
    free(name);
    digest.text[7] = '\0';
    return (int)strtol(digest.text, NULL, 16) + 1;
}

void process_write_init_data(const struct process *process, struct buf *out)
{
    const struct run *run = process->run;
    /* An app exits when its client is gone. In a cell, the first process lives as long. */
    int client_pid = process->runtime->hides_daemon ? 1 : (int)uv_os_getpid();
    (process->shows_graphics ? init_data_write_public : init_data_write)(
        run->client, process->task, run->directory, client_pid, process->segment_key, out);
}

void process_start(void *self, struct task *task)
{
    struct run *run = self;
    struct process *process = task->process = NEW(struct process);
    process->run = run;
    process->task = task;
    process->runtime = launch_plan(&process->launch, run, task);
    process->exit.kind = EVENT_EXITED;
    process->exit.task = task;
    process->wanted = process->told = SIGNAL_RESUME;
    process->cap = process->cap_given = INFINITY;
    process->needs_heartbeats =
        !version_api_from(task->version, 7, 2); /* later APIs watch the daemon's process id */
    process->ending.stderr_path = text_format("%s/stderr.txt", process->launch.directory);
    /* The other processes of a machine's wrapper, or of an unconfined app, may be what suspends a
     * virtual machine. So they are never stopped by signal. */
    process->may_hold = process->launch.sandbox ||
                        (task_runtime(task) == RUNTIME_NATIVE &&
                         !project_is_listed(task->project, &run->client->settings.unconfined));
    process->has_descendants = process->runtime->is_ruled_from_outside;
    run->apps++;
    app_command(run->client, task, &process->launch.words, &process->exit.error);
    process->launch.arguments = app_arguments(run->client, task);
    process->segment_key =
        segment_needs_key(!version_api_from(task->version, 6, 0)) ? key_for_slot(task->slot) : -1;
    process_write_init_data(process, &process->init_data);
    app_messages_prepare(process);
    work_start(run->loop, &process->work, launch, on_launched);
}

void process_signal(void *self, struct task *task, enum task_signal signal)
{
    struct process *process = task->process;
    if (!process)
        return;
    if (signal == SIGNAL_KILL) {
        stopping_kill(&process->stopping);
        timer_after(&((struct run *)self)->timer, on_timer, 0);
        return;
    }
    process->wanted_since = monotonic_now();
    if (process->wanted < SIGNAL_QUIT)
        begin_stopping(process, process->wanted_since);
    if (signal == SIGNAL_ABORT)
        stopping_hurry(&process->stopping, process->wanted_since);
    process->wanted = signal;
    if (!link_is_listed(&process->link))
        return;
    apply_signal(process, process->wanted_since);
    timer_after(&((struct run *)self)->timer, on_timer, 0);
}
