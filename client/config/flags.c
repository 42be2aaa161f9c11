/* The daemon's command line. One table drives parsing, --help and the man page. */
#include "client/config/config.h"

/* clang-format off */
#define HEADING(title) { .help = (title) }
#define FLAG(member, arguments, ...) { FIELD(struct flags, member, 0), arguments, .help = __VA_ARGS__ }
#define OPTION(member, arguments, text) \
    { FIELD_AS(#member, struct flags, options.member, IN_FILE), arguments, .help = (text) }
#define RETRY(member, arguments, ...) \
    { FIELD_AS(#member, struct flags, options.retries.member, 0), arguments, .help = __VA_ARGS__ }
#define TERM(name, member, arguments, ...) \
    { FIELD_AS(name, struct flags, allotment.member, 0), arguments, .help = __VA_ARGS__ }
#define IGNORED(name, text) { FIELD_AS(name, struct flags, ignored, 0), .help = (text) }

static const struct flag table[] = {
    HEADING(N_("The process")),
    FLAG(dir, "PATH", N_("use this data directory, and not the current one")),
    FLAG(daemon, NULL, N_("go to the background once started, with output as for --redirectio")),
    FLAG(redirectio, NULL, N_("write output to stdoutdae.txt and stderrdae.txt")),
    OPTION(allow_multiple_clients, NULL, N_("tell servers that this host runs several clients")),
    FLAG(check_config, NULL, N_("print the mistakes in the configuration files, and exit")),
    FLAG(export_state, NULL, N_("write client_state.xml for BOINC to take over, and exit")),
    IGNORED("detect_gpus", N_("print what the GPU drivers say, and exit; it must come first")),
    FLAG(help, NULL, N_("print this text")),
    FLAG(man, NULL, N_("print it as a man page")),
    FLAG(version, NULL, N_("print the version")),

    HEADING(N_("On Windows")),
    FLAG(install_service, NULL, N_("install or upgrade the service, with the other options, and start it")),
    FLAG(remove_service, NULL, N_("stop and remove the service, and keep its data")),
    FLAG(service, NULL, N_("how the service manager starts the daemon")),
    FLAG(detach_phase_two, NULL, N_("how --daemon starts it")),

    HEADING(N_("The control port")),
    FLAG(gui_rpc_port, "N", N_("listen on this port, and not on 31416"), .least = 1, .most = UINT16_MAX),
    FLAG(gui_rpc_address, "ADDRESS", N_("listen on this IPv4 or IPv6 address alone; it may be repeated")),
    FLAG(gui_rpc_unix_domain, NULL, N_("listen on boinc_socket in the data directory, and on no port")),
    OPTION(allow_remote_gui_rpc, NULL, N_("let any host that has the password connect")),
    FLAG(no_gui_rpc, NULL, N_("open no control port")),

    HEADING(N_("Projects")),
    FLAG(attach_project, "URL KEY", N_("attach this project")),
    FLAG(attach_file, "FILE", N_("stay attached to what this file names, with a line \"URL KEY\" for each")),
    FLAG(update_prefs, "URL", N_("contact this project, for its preferences")),
    FLAG(detach_project, "URL", N_("detach this project, and exit")),
    FLAG(reset_project, "URL", N_("drop this project's tasks and files, and exit")),
    FLAG(show_projects, NULL, N_("list the projects, and exit")),
    OPTION(fetch_minimal_work, NULL, N_("fetch only one task for each device")),
    OPTION(no_info_fetch, NULL, N_("fetch no project list or news")),
    OPTION(device_name, "NAME", N_("give servers this as the host's name")),
    OPTION(suppress_net_info, NULL, N_("keep the host's name and address from servers")),
    OPTION(unsigned_apps_ok, NULL, N_("run apps that have no signature")),

    HEADING(N_("Tasks")),
    OPTION(no_gpus, NULL, N_("use no GPU")),
    OPTION(no_priority_change, NULL, N_("run tasks at the daemon's own priority")),
    OPTION(start_delay, "DURATION", N_("run no task for this long")),
    FLAG(run_cpu_benchmarks, NULL, N_("measure the CPU's speed now")),
    OPTION(skip_cpu_benchmarks, NULL, N_("do not measure the CPU's speed")),

    HEADING(N_("An allotment, as in a container or a batch job")),
    FLAG(allotted, NULL, N_("give no way to the machine's other users; the next four imply it")),
    TERM("cpus", cpus, "N", N_("act as if the host had at most this many CPUs"), .least = 1),
    TERM("memory", memory, "SIZE", N_("and at most this much memory, such as 512M or 32G")),
    FLAG(wall_time, "LIMIT", N_("compute what fits in this time, report it and exit: 12:00:00, 2-12, 90 minutes")),
    TERM("end_time", end, "TIME", N_("likewise up to this local time, or these Unix seconds")),
    TERM("keep_tasks", keep_tasks, NULL, N_("keep unfinished tasks for a later job, and give none back")),
    TERM("grace", grace, "DURATION", N_("when told to stop, send what is finished and exit within this time")),

    HEADING(N_("Exiting")),
    OPTION(exit_when_idle, NULL, N_("report at once, and exit when the work runs out")),
    OPTION(exit_before_start, NULL, N_("exit when a task's slot is ready, before its app starts")),
    FLAG(exit_after_app_start, "DURATION", N_("exit this long after the first app starts")),
    OPTION(exit_after_finish, NULL, N_("exit when a task finishes")),
    FLAG(exit_before_upload, NULL, N_("exit when there is a result to upload")),
    OPTION(abort_jobs_on_exit, NULL, N_("at exit, abort unfinished tasks and report all")),

    HEADING(N_("Trying again")),
    RETRY(sched_retry_delay_min, "DURATION", N_("the wait that doubles with each failed scheduler request (60s)")),
    RETRY(sched_retry_delay_max, "DURATION", N_("its limit (4h)")),
    RETRY(retry_cap, "N", N_("the most times that it doubles (10)"), .least = 1),
    RETRY(master_fetch_period, "N", N_("read the project's page again after this many failed requests (10)"), .least = 1),
    RETRY(master_fetch_retry_cap, "N", N_("after this many failures to read it (3) ..."), .least = 1),
    RETRY(master_fetch_interval, "DURATION", N_("... wait this long (1d)")),
    RETRY(pers_retry_delay_min, "DURATION", N_("the wait that doubles with each failed transfer (2m)")),
    RETRY(pers_retry_delay_max, "DURATION", N_("its limit (6h)")),
    RETRY(file_xfer_giveup_period, "DURATION", N_("give up a transfer that has failed for this long (90d)")),

    HEADING(N_("Accepted, with no effect")),
    IGNORED("check_all_logins", N_("typing in any terminal counts as use already")),
    { FIELD_AS("pers_giveup", struct flags, ignored_number, 0), "DURATION", .help = N_("BOINC does not use it either") },
    IGNORED("launched_by_manager", N_("for Windows and macOS, where the daemon ends with its manager")),
    IGNORED("saver", N_("for the screen saver of Windows and macOS")),
    IGNORED("run_by_updater", N_("for BOINC's updater on Windows")),
    IGNORED("insecure", N_("for the account sandbox of macOS; apps stay confined")),
    IGNORED("detach_console", N_("for the Windows console")),
    IGNORED("detach", N_("likewise")),
    { .help = NULL },
};
/* clang-format on */

static bool check_urls(const struct strings *pairs, struct error *error)
{
    for (size_t i = 0; i < pairs->count; i += 2) {
        char *url = url_canonical(pairs->items[i], error);
        if (!url)
            return false;
        free(url);
    }
    return true;
}

/* The daemon changes to its data directory, so a relative path must be fixed first. Symbolic links
 * are not resolved, since they may be pointed elsewhere later. */
static void make_absolute(char **path)
{
    char directory[4096];
    size_t size = sizeof directory;
    if (!*path || strchr("/\\", **path) || (*path)[1] == ':' || uv_cwd(directory, &size) != 0)
        return;
    char *whole = text_format("%s/%s", directory, *path);
    free(*path);
    *path = whole;
}

bool flags_parse(struct flags *flags, int argc, char **argv, struct error *error)
{
    *flags = (struct flags){ .gui_rpc_port = CONTROL_PORT,
                             .exit_after_app_start = -1,
                             .options.retries = retries_default };
    if (!flag_table_parse(table, flags, argv + (argc > 0), error))
        return false;
    const struct allotment_terms *terms = &flags->allotment;
    flags->allotted |= terms->cpus || terms->memory > 0 || terms->end > 0 || flags->wall_time > 0;
    /* Otherwise a server would take two allotments on one machine for one host that lost its tasks.
     */
    flags->options.allow_multiple_clients |= flags->allotted;
    make_absolute(&flags->attach_file);
    return check_urls(&flags->attach_project, error);
}

bool flags_set_option(const struct flags *flags, const char *name)
{
    const struct flag *flag = flag_find(table, name);
    if (!flag || !(flag->field.flags & IN_FILE))
        return false;
    if (flag->field.type == FIELD_TEXT)
        return FIELD_VALUE(char *, &flag->field, flags);
    return flag->arguments ? FIELD_VALUE(double, &flag->field, flags) > 0
                           : FIELD_VALUE(bool, &flag->field, flags);
}

bool flags_ask_one_action(const struct flags *flags)
{
    return flags->detach_project || flags->reset_project || flags->show_projects;
}

/* In an allotment, the machine's load, free memory and terminals reflect other people's jobs, so
 * the preferences that depend on them are turned off. */
static void ignore_other_users(struct settings *settings)
{
    struct prefs *prefs = &settings->prefs;
    prefs->suspend_cpu_usage = prefs->niu_suspend_cpu_usage = 0;
    prefs->idle_time_to_run = prefs->suspend_if_no_recent_input = 0;
    prefs->run_if_user_active = prefs->run_gpu_if_user_active = true;
    prefs->ram_max_used_busy_pct = prefs->ram_max_used_idle_pct;
    prefs->max_ncpus_pct = prefs->niu_max_ncpus_pct;
    prefs->cpu_usage_limit = prefs->niu_cpu_usage_limit;
    settings->own.min_free_memory_pct = 0;
}

void flags_apply(const struct flags *flags, struct settings *settings)
{
    struct options *options = &settings->options;
    if (flags->allotted)
        ignore_other_users(settings);
    if (flags->allotment.cpus && options->ncpus > flags->allotment.cpus)
        options->ncpus = flags->allotment.cpus;
    for (const struct field *field = options_fields; field->name; field++)
        if (flags_set_option(flags, field->name))
            fields_copy((struct field[2]){ *field }, EVERYWHERE, options, &flags->options);
    options->retries = flags->options.retries;
    options->report_results_immediately |= options->exit_when_idle;
    options->skip_cpu_benchmarks |= flags_ask_one_action(flags);
}

void flags_write_help(struct buf *out, bool man)
{
    struct usage usage = { out, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "gleaner",
                _("Computes for the BOINC projects that are attached in the data directory"),
                "[OPTION]...");
    flag_table_describe(table, &usage);
    usage_section(&usage, _("Arguments"));
    usage_paragraph(
        &usage,
        _("An option takes one dash or two. A DURATION is seconds, or such as 15m, 2h or 1d12h."));
}

void flags_free(struct flags *flags)
{
    flag_table_free(table, flags);
}
