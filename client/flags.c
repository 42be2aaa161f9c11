#include "client/flags.h"

#include "lib/url.h"
#include "lib/usage.h"
#include "lib/when.h"

struct flag {
    struct field field; /* with no name, the row is a heading */
    const char *arguments, *help;
};

/* clang-format off */
#define HEADING(title) { .help = (title) }
#define FLAG(member, arguments, help) { FIELD(struct flags, member, 0), arguments, help }
#define OPTION(member, arguments, help) \
    { FIELD_AS(#member, struct flags, options.member, IN_FILE), arguments, help }
#define RETRY(member, arguments, help) \
    { FIELD_AS(#member, struct flags, options.retries.member, 0), arguments, help }
#define IGNORED(name, help) { FIELD_AS(name, struct flags, ignored, 0), NULL, help }

static const struct flag table[] = {
    HEADING(N_("The process")),
    FLAG(dir, "PATH", N_("use this data directory, and not the current one")),
    FLAG(daemon, NULL, N_("go to the background once started, with output as for --redirectio")),
    FLAG(redirectio, NULL, N_("write output to stdoutdae.txt and stderrdae.txt")),
    OPTION(allow_multiple_clients, NULL, N_("tell servers that this host runs several clients")),
    FLAG(check_config, NULL, N_("print the mistakes in the configuration files, and exit")),
    FLAG(export_state, NULL, N_("write client_state.xml for BOINC to take over, and exit")),
    IGNORED("detect_gpus", N_("write the GPUs to coproc_info.xml, and exit; it must come first")),
    FLAG(help, NULL, N_("print this text")),
    FLAG(man, NULL, N_("print it as a man page")),
    FLAG(version, NULL, N_("print the version")),

    HEADING(N_("On Windows")),
    FLAG(install_service, NULL, N_("install or upgrade the service, with the other options, and start it")),
    FLAG(remove_service, NULL, N_("stop and remove the service, and keep its data")),
    FLAG(service, NULL, N_("how the service manager starts the daemon")),
    FLAG(detach_phase_two, NULL, N_("how --daemon starts it")),

    HEADING(N_("The control port")),
    FLAG(gui_rpc_port, "N", N_("listen on this port, and not on 31416")),
    FLAG(gui_rpc_address, "ADDRESS", N_("listen on this IPv4 or IPv6 address alone; it may be repeated")),
    FLAG(gui_rpc_unix_domain, NULL, N_("listen on boinc_socket in the data directory, and on no port")),
    OPTION(allow_remote_gui_rpc, NULL, N_("let any host that has the password connect")),
    FLAG(no_gui_rpc, NULL, N_("open no control port")),

    HEADING(N_("Projects")),
    FLAG(attach_project, "URL KEY", N_("attach this project")),
    FLAG(update_prefs, "URL", N_("contact this project, for its preferences")),
    FLAG(detach_project, "URL", N_("detach this project, and exit")),
    FLAG(reset_project, "URL", N_("drop this project's tasks and files, and exit")),
    FLAG(show_projects, NULL, N_("list the projects, and exit")),
    OPTION(fetch_minimal_work, NULL, N_("fetch only one task for each device")),
    OPTION(no_info_fetch, NULL, N_("fetch no project list or news")),
    OPTION(suppress_net_info, NULL, N_("keep the host's name and address from servers")),
    OPTION(unsigned_apps_ok, NULL, N_("run apps that have no signature")),

    HEADING(N_("Tasks")),
    OPTION(no_gpus, NULL, N_("use no GPU")),
    OPTION(no_priority_change, NULL, N_("run tasks at the daemon's own priority")),
    OPTION(start_delay, "DURATION", N_("run no task for this long")),
    FLAG(run_cpu_benchmarks, NULL, N_("measure the CPU's speed now")),
    OPTION(skip_cpu_benchmarks, NULL, N_("do not measure the CPU's speed")),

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
    RETRY(retry_cap, "N", N_("the most times that it doubles (10)")),
    RETRY(master_fetch_period, "N", N_("read the project's page again after this many failed requests (10)")),
    RETRY(master_fetch_retry_cap, "N", N_("after this many failures to read it (3) ...")),
    RETRY(master_fetch_interval, "DURATION", N_("... wait this long (1d)")),
    RETRY(pers_retry_delay_min, "DURATION", N_("the wait that doubles with each failed transfer (2m)")),
    RETRY(pers_retry_delay_max, "DURATION", N_("its limit (6h)")),
    RETRY(file_xfer_giveup_period, "DURATION", N_("give up a transfer that has failed for this long (90d)")),

    HEADING(N_("Accepted, with no effect")),
    IGNORED("check_all_logins", N_("typing in any terminal counts as use already")),
    { FIELD_AS("pers_giveup", struct flags, ignored_number, 0), "DURATION", N_("BOINC does not use it either") },
    IGNORED("launched_by_manager", N_("for Windows and macOS, where the daemon ends with its manager")),
    IGNORED("saver", N_("for the screen saver of Windows and macOS")),
    IGNORED("run_by_updater", N_("for BOINC's updater on Windows")),
    IGNORED("insecure", N_("for the account sandbox of macOS; apps stay confined")),
    IGNORED("detach_console", N_("for the Windows console")),
    IGNORED("detach", N_("likewise")),
};
/* clang-format on */

static const struct flag *find_flag(const char *name)
{
    for (size_t i = 0; i < COUNT(table); i++)
        if (table[i].field.name && text_equal(name, table[i].field.name))
            return &table[i];
    return NULL;
}

static bool take_value(struct flags *flags, const struct flag *flag, const char *word,
                       struct error *error)
{
    const struct field *field = &flag->field;
    if (text_is_empty(word))
        return error_set(error, ERR_INVALID, _("--%s needs %s"), field->name, flag->arguments);
    if (text_equal(flag->arguments, "DURATION"))
        return duration_parse(word, &FIELD_VALUE(double, field, flags), error) ||
               error_wrap(error, "--%s", field->name);
    return field_parse(field, flags, word, error) &&
           (field->type != FIELD_INT || FIELD_VALUE(int, field, flags) > 0 ||
            error_set(error, ERR_INVALID, _("%s must be at least 1"), field->name));
}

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

bool flags_parse(struct flags *flags, int argc, char **argv, struct error *error)
{
    *flags = (struct flags){ .gui_rpc_port = CONTROL_PORT,
                             .exit_after_app_start = -1,
                             .options.retries = retries_default };
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        const struct flag *flag = *word == '-' ? find_flag(word + 1 + (word[1] == '-')) : NULL;
        if (!flag)
            return error_set(error, ERR_INVALID, _("unknown option %.200s"), word);
        if (!flag->arguments)
            field_parse(&flag->field, flags, "", error);
        for (const char *left = flag->arguments; left; left = strchr(left + 1, ' '))
            if (!take_value(flags, flag, argv[++i], error))
                return false;
    }
    if (flags->gui_rpc_port > UINT16_MAX)
        return error_set(error, ERR_INVALID, _("gui_rpc_port must be from 1 to 65535"));
    return check_urls(&flags->attach_project, error);
}

bool flags_set_option(const struct flags *flags, const char *name)
{
    const struct flag *flag = find_flag(name);
    if (!flag || !(flag->field.flags & IN_FILE))
        return false;
    return flag->arguments ? FIELD_VALUE(double, &flag->field, flags) > 0
                           : FIELD_VALUE(bool, &flag->field, flags);
}

bool flags_ask_one_deed(const struct flags *flags)
{
    return flags->detach_project || flags->reset_project || flags->show_projects;
}

void flags_apply(const struct flags *flags, struct options *options)
{
    for (const struct field *field = options_fields; field->name; field++)
        if (flags_set_option(flags, field->name))
            fields_copy((struct field[2]){ *field }, EVERYWHERE, options, &flags->options);
    options->retries = flags->options.retries;
    options->report_results_immediately |= options->exit_when_idle;
    options->skip_cpu_benchmarks |= flags_ask_one_deed(flags);
}

void flags_write_help(struct buf *out, bool man)
{
    struct usage usage = { out, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "gleaner",
                _("Computes for the BOINC projects that are attached in the data directory"),
                "[OPTION]...");
    for (const struct flag *flag = table; flag < table + COUNT(table); flag++)
        if (flag->field.name)
            usage_option(&usage, flag->field.name, flag->arguments, _(flag->help));
        else
            usage_section(&usage, _(flag->help));
    usage_section(&usage, _("Arguments"));
    usage_paragraph(
        &usage,
        _("An option takes one dash or two. A DURATION is seconds, or such as 15m, 2h or 1d12h."));
}

void flags_free(struct flags *flags)
{
    for (size_t i = 0; i < COUNT(table); i++)
        fields_free((struct field[2]){ table[i].field }, flags);
}
