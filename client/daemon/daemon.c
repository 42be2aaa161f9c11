/* The daemon's start, its loop and its exit. */
#include "client/daemon/daemon.h"

#include <errno.h>
#include <math.h>

#include "client/control/control.h"
#include "client/daemon/background.h"
#include "client/handover/handover.h"
#include "client/host/host.h"
#include "client/monitor/monitor.h"
#include "client/net/net.h"
#include "client/run/run.h"
#include "client/store/store.h"
#include "config.h"

#define LOCK_TIMEOUT 2.0     /* a daemon that is being restarted may still be closing */
#define CLOCK_STEP_LEAST 1.0 /* a smaller difference between the two clocks is drift */
#define SLEEP_LEAST 2.0
#define REPLY_TIMEOUT 3.0   /* at exit, for a scheduler's answer */
#define LONGEST_SLEEP 600.0 /* timers stand still while the host is suspended */
#define EXIT_TIMEOUT 70.0   /* after that, for everything else: an app may take 63 seconds */
enum { THREADS_NEEDED = WORKERS + 4, DESCRIPTORS_NEEDED = 32 };

struct daemon {
    const struct flags *flags;
    char directory[4096];
    struct log log;
    struct output_queue output;
    struct client *client;
    struct config config;
    struct watch *watch;
    size_t projects_configured;
    struct store *store;
    struct net *net;
    struct manager manager;
    struct attach_file attach_file;
    struct feeds feeds;
    struct run *run;
    struct host *host;
    struct monitor monitor;
    struct control *control;
    struct statistics statistics;
    struct past_messages past_messages;
    struct state_keeper keeper;
    struct flag_actions actions;

    uv_loop_t loop;
    uv_prepare_t before_sleep;
    uv_timer_t alarm, exit_timer;
    double epoch, time_asleep;
    bool was_damaged, was_missing, settings_stale, stuck;
};

static double wall_now(void)
{
    uv_timeval64_t time = { 0 };
    uv_gettimeofday(&time);
    return (double)time.tv_sec + time.tv_usec / 1e6;
}

static void configure(struct daemon *daemon)
{
    daemon->projects_configured = client_project_count(daemon->client);
    struct settings settings = config_read(&daemon->config, daemon->client);
    flags_apply(daemon->flags, &settings);
    client_configure(daemon->client, &settings);
    daemon->settings_stale = false;
    if (daemon->client->settings.options.lower_client_priority)
        system_lower_priority();
}

static void reconfigure(struct daemon *daemon)
{
    struct client *client = daemon->client;
    manager_configure(&daemon->manager);
    EACH_PROJECT (project, client) {
        config_review_account(&daemon->config, client, project);
        config_take_app_info(&daemon->config, client, project);
    }
    attach_file_review(&daemon->attach_file, &daemon->config, client);
    configure(daemon);
    net_configure(daemon->net);
    run_tell_settings(daemon->run);
    host_tell_settings(daemon->host);
    watch_renew(daemon->watch);
}

static void mark_settings_stale(void *context)
{
    ((struct daemon *)context)->settings_stale = true;
}

static void begin_exit(struct daemon *daemon);

/* Advances the core's clock, which is `epoch` plus the time since boot, including the time that
 * the host was asleep. It also tells the core if the host has slept or the wall clock was set. */
static void update_clock(struct daemon *daemon)
{
    struct client *client = daemon->client;
    double wall = wall_now(), asleep = clock_time_asleep();
    if (asleep - daemon->time_asleep > SLEEP_LEAST)
        client_note_sleep(client, asleep - daemon->time_asleep);
    daemon->time_asleep = asleep;
    client_advance(client, daemon->epoch + monotonic_now() + asleep);
    if (fabs(wall - client_wall_now(client)) > CLOCK_STEP_LEAST)
        client_note_clock_step(client, wall - client_wall_now(client));
    client_set_timezone(client, system_timezone(wall));
}

/* Steps the core until it has nothing left to do now, and returns when it next will. */
static double step(struct daemon *daemon)
{
    struct client *client = daemon->client;
    update_clock(daemon);
    double due = 0;
    do {
        if (daemon->settings_stale || daemon->manager.settings_stale ||
            daemon->projects_configured != client_project_count(client))
            reconfigure(daemon);
        run_review(daemon->run);
        due = client_step(client);
        if (!client->quitting && flag_actions_say_exit(&daemon->actions, &due)) {
            begin_exit(daemon);
            due = client->now;
        }
    } while (due <= client->now || daemon->settings_stale ||
             daemon->projects_configured != client_project_count(client));

    return fmin(due, feeds_review(&daemon->feeds, &client->manager.login));
}

static void catch_up(void *context, bool progress)
{
    struct daemon *daemon = context;
    if (progress)
        run_watch(daemon->run);
    step(daemon);
}

static void write_tasks(void *context, bool active_only, struct buf *out)
{
    const struct daemon *daemon = context;
    control_write_tasks(daemon->client, daemon->directory, active_only, out);
}

static void on_alarm(uv_timer_t *timer)
{
    (void)timer; /* it only wakes the loop, which steps the core before it sleeps again */
}

static void on_before_sleep(uv_prepare_t *handle)
{
    struct daemon *daemon = handle->data;
    double due = step(daemon);
    due = fmin(due, daemon->client->now + host_review(daemon->host, run_tick(daemon->run)));
    const struct options *options = &daemon->client->settings.options;
    statistics_review(&daemon->statistics, daemon->client);
    due = fmin(due, state_keeper_review(&daemon->keeper));
    due =
        fmin(due, daemon->client->now + past_messages_review(&daemon->past_messages, &daemon->log));
    double output_wait = output_flush(&daemon->output);
    background_rotate(options->max_stdout_file_size, options->max_stderr_file_size);
    double longest = fmin(fmin(supervisor_pulse(), output_wait), LONGEST_SLEEP);
    timer_after(&daemon->alarm, on_alarm, fmin(due - daemon->client->now, longest));
    if (client_has_quit(daemon->client) && !state_keeper_is_busy(&daemon->keeper))
        uv_stop(&daemon->loop);
}

static void on_exit_overdue(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    daemon->stuck = true;
    uv_stop(&daemon->loop);
}

static void on_replies_overdue(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    command_hang_up(daemon->client);
    timer_after(timer, on_exit_overdue, EXIT_TIMEOUT + run_longest_save(daemon->run));
}

static void say_device_time(const struct client *client)
{
    struct buf line = { 0 };
    duration_write(&line, client->device_time.elapsed);
    buf_puts(&line, "; ");
    device_time_describe(client, "; ", &line);
    if (client->device_time.elapsed > 0)
        log_say(client->log, LOG_INFO, NULL, _("Device time over %s"), line.data);
    buf_free(&line);
}

static void begin_exit(struct daemon *daemon)
{
    supervisor_stopping();
    say_device_time(daemon->client);
    log_say(&daemon->log, LOG_INFO, NULL, _("Exiting"));
    run_watch(daemon->run);
    command_quit(daemon->client);
    host_hurry(daemon->host);
    timer_after(&daemon->exit_timer, on_replies_overdue,
                allotment_is_leaving(&daemon->client->allotment) ? 0 : REPLY_TIMEOUT);
}

static void quit(void *context)
{
    struct daemon *daemon = context;
    step(daemon);
    if (!daemon->client->quitting && !flag_actions_delay_exit(&daemon->actions))
        begin_exit(daemon);
}

static void start_handles(struct daemon *daemon)
{
    uv_loop_init(&daemon->loop);
    work_prepare(&daemon->loop);
    daemon->before_sleep.data = daemon->exit_timer.data = daemon;
    uv_timer_init(&daemon->loop, &daemon->alarm);
    uv_timer_init(&daemon->loop, &daemon->exit_timer);
    uv_prepare_init(&daemon->loop, &daemon->before_sleep);
    background_on_stop(&daemon->loop, quit, daemon);
}

static bool claim_directory(struct daemon *daemon, struct error *error)
{
    size_t size = sizeof daemon->directory;
    if (uv_cwd(daemon->directory, &size) != 0)
        return error_set(error, ERR_OPEN, _("the data directory's path cannot be found"));
    int holder = 0;
    for (double began = monotonic_now(); !fs_lock("lockfile", &holder, error); uv_sleep(20)) {
        if (!holder)
            return error_wrap(error, "%s", daemon->directory);
        if (monotonic_now() > began + LOCK_TIMEOUT)
            return error_set(error, ERR_OPEN, _("another client (process %d) is using %.300s"),
                             holder, daemon->directory);
    }
    return background_exclude_boinc(error);
}

static void log_start(struct daemon *daemon)
{
    const struct host_info *info = &daemon->client->machine.info;
    log_say(&daemon->log, LOG_INFO, NULL, _("Starting Gleaner %s for %s in %s"), PACKAGE_VERSION,
            info->platforms.items[0], daemon->directory);
    log_say(&daemon->log, LOG_INFO, NULL, _("Processor: %d x %s; memory: %.1f GB"), info->p_ncpus,
            info->p_model, info->m_nbytes / (1 << 30));
}

static void describe_host(struct client *client)
{
    struct host_info info = system_describe();
    client_describe_host(client, &info);
}

static bool open_state(struct daemon *daemon, struct error *error)
{
    struct client *client = daemon->client;
    describe_host(client); /* adoption needs the platform */
    if (!claim_directory(daemon, error))
        return false;
    if (!daemon->flags->export_state)
        past_messages_restore(&daemon->past_messages, daemon->config.writer, &daemon->log);
    disk_review_reserve();
    if (remote_holds("."))
        remote_lock_databases();
    if (!store_mend(STORE_FILE, state_file_time(), &daemon->log, &daemon->was_damaged, error) ||
        !adopt_newer_state(client, &daemon->config, error))
        return false;
    daemon->store = store_open(&daemon->loop, client, STORE_FILE, error);
    bool is_empty = !client->machine.record.id && !client->machine.adopted;
    bool was_replaced = !client->machine.record.id && client->machine.adopted;
    if (!daemon->store || !adopt_any_state(client, &daemon->config, error))
        return false;
    /* What an edit has carried over is now only in memory, and this run may never commit. */
    if (was_replaced)
        store_save_adopted(daemon->store);
    state_keeper_open(&daemon->keeper, &daemon->loop, client);
    daemon->was_missing = is_empty && fs_exists(IDENTITY_FILE);
    describe_host(client); /* again, to replace the stored description */
    return true;
}

static bool open_control(struct daemon *daemon, struct error *error)
{
    if (daemon->flags->no_gui_rpc || flags_ask_one_action(daemon->flags))
        return true;
    struct control_hooks hooks = { .context = daemon,
                                   .catch_up = catch_up,
                                   .reconfigure = mark_settings_stale,
                                   .quit = quit,
                                   .directory = daemon->directory,
                                   .manager = &daemon->manager,
                                   .flags = daemon->flags,
                                   .config = &daemon->config,
                                   .net = daemon->net,
                                   .monitor = &daemon->monitor,
                                   .history = store_history(daemon->store),
                                   .statistics = &daemon->statistics };
    /* A daemon that was just killed gives up its lock a moment before its port. */
    for (double began = monotonic_now();
         !(daemon->control = control_open(&daemon->loop, daemon->client, &hooks, error));
         uv_sleep(20))
        if (error->cause != EADDRINUSE || monotonic_now() > began + LOCK_TIMEOUT)
            break;
    if (daemon->flags->gui_rpc_port == CONTROL_PORT)
        supervisor_take_boincs_name();
    return daemon->control != NULL;
}

static void review_identity(struct daemon *daemon)
{
    struct client *client = daemon->client;
    if (identity_review(client, daemon->was_damaged || daemon->was_missing) && !daemon->was_damaged)
        log_say(&daemon->log, LOG_ALERT, NULL,
                _("%s was missing or out of date. This is still the same host to its projects, "
                  "which can send again what it has lost"),
                STORE_FILE);
    if (client->machine.adopted && !fs_exists(IDENTITY_FILE))
        store_renew_identity(daemon->store);
}

static bool start(struct daemon *daemon, struct error *error)
{
    struct client *client = daemon->client;
    if (!flag_actions_allot(&daemon->actions, error) || !open_state(daemon, error))
        return false;
    log_start(daemon);
    configure(daemon);
    daemon->net = net_open(&daemon->loop, client, daemon->config.writer);
    if (!open_control(daemon, error))
        return false;
    daemon->run = run_open(&daemon->loop, client, daemon->directory, daemon->flags->attach_file);
    daemon->host = host_open(&daemon->loop, client, daemon->config.writer,
                             run_rehearsal_runner(daemon->run), mark_settings_stale, daemon);
    journal_open(client, daemon->config.writer);
    daemon->manager.write_tasks = write_tasks;
    daemon->manager.context = daemon;
    manager_open(&daemon->manager, daemon->net, &daemon->config, daemon->flags->gui_rpc_port);
    daemon->monitor.client = client;
    monitor_enable(&daemon->monitor);
    inspect_slots(client);
    client_start(client);
    daemon->epoch -= client->wall_offset; /* client_start advances the clock if it was set back */
    config_take_accounts(&daemon->config, client);
    review_identity(daemon);
    manager_configure(&daemon->manager);
    daemon->attach_file.path = daemon->flags->attach_file;
    attach_file_review(&daemon->attach_file, &daemon->config, client);
    daemon->feeds.net = daemon->net;
    daemon->watch = watch_open(&daemon->loop, &daemon->config, mark_settings_stale, daemon);
    daemon->settings_stale =
        client_project_count(client) > 0; /* to read the projects' own settings files */
    watch_renew(daemon->watch);

    statistics_review(&daemon->statistics, client);
    flag_actions_begin(&daemon->actions);
    supervisor_ready();
    double due = INFINITY;
    if (flags_ask_one_action(daemon->flags) || flag_actions_say_exit(&daemon->actions, &due))
        begin_exit(daemon);
    background_ready();
    if (!client_project_count(client) && !client->manager.login.url)
        log_say(&daemon->log, LOG_INFO, NULL,
                _("No project is attached yet. Add one with: boinccmd --project_attach URL KEY"));
    uv_prepare_start(&daemon->before_sleep, on_before_sleep);
    return true;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop(struct daemon *daemon)
{
    uv_prepare_stop(&daemon->before_sleep);
    if (daemon->control)
        control_close(daemon->control);
    monitor_free(&daemon->monitor);
    if (daemon->host) {
        journal_close(daemon->client);
        past_messages_save(&daemon->past_messages, &daemon->log);
        manager_close(&daemon->manager);
        feeds_close(&daemon->feeds);
        watch_close(daemon->watch);
        host_close(daemon->host);
        run_close(daemon->run);
    }
    if (daemon->net)
        net_close(daemon->net);
    secret_free(&daemon->attach_file.applied);
    statistics_free(&daemon->statistics);
    if (daemon->store)
        store_close(daemon->store);
    file_writer_free(daemon->config.writer);
    config_free(&daemon->config);
    background_ignore_stop();
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    client_free(daemon->client);
    log_free(&daemon->log);
    output_close(&daemon->output);
    free(daemon);
}

bool daemon_run(const struct flags *flags, struct error *error)
{
    system_prepare_process();
    if (!work_has_room(THREADS_NEEDED, DESCRIPTORS_NEEDED, error))
        return false;
    struct daemon *daemon = NEW(struct daemon);
    uint64_t seed = 0;
    supervisor_open();
    xml_init(); /* before there is a second thread */
    random_bytes(&seed, sizeof seed);
    daemon->flags = flags;
    daemon->log.sink = output_add;
    daemon->log.context = &daemon->output;
    daemon->time_asleep = clock_time_asleep();
    daemon->epoch = wall_now() - monotonic_now() - daemon->time_asleep;
    daemon->client = client_new(&daemon->log, seed, wall_now());
    start_handles(daemon);
    daemon->config.log = &daemon->log;
    daemon->actions = (struct flag_actions){ .flags = flags, .client = daemon->client };
    daemon->statistics.writer = daemon->config.writer =
        file_writer_new(&daemon->loop, &daemon->log);
    bool started = (flags->export_state ? open_state : start)(daemon, error);
    if (started && !flags->export_state)
        uv_run(&daemon->loop, UV_RUN_DEFAULT);
    if (daemon->stuck) {
        /* Workers may still be using anything, so nothing is freed. */
        log_say(&daemon->log, LOG_FAULT, NULL,
                _("Exiting with work on the disk unfinished; the next start will redo it"));
        output_close(&daemon->output);
        _Exit(EXIT_FAILURE);
    }
    if (started && flags->export_state)
        review_identity(daemon);
    bool ok = started && export_state(&daemon->keeper, error) &&
              flag_actions_conclude(&daemon->actions, error);
    output_flush(&daemon->output);
    stop(daemon);
    uv_library_shutdown(); /* ends the workers before exit cleans up the libraries that they used */
    return ok;
}
