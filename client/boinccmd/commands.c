/* Every command and option. */
#include "client/boinccmd/command.h"
#include "client/boinccmd/print.h"

/* clang-format off */
#define OPTION(member, argument, help) { FIELD(struct invocation, member, 0), argument, help }
#define HEADING(title) { .name = "", .help = (title) }
#define QUERY(name, help, operation, element, view) \
    { name, NULL, help, perform_query, operation, element, print_##view, view##_shape }
#define ACTION(name, arguments, help, perform, operation) \
    { name, arguments, help, perform, operation, NULL, NULL, NULL }
#define PLAIN(name, help) ACTION(name, NULL, help, perform_plain, name)
#define MODE(name, help) ACTION(name, "always|auto|never|restore [DURATION]", help, perform_mode, name)

const struct option options[] = {
    OPTION(host, "HOST[:PORT]", N_("the daemon's host; an IPv6 address with a port is [ADDRESS]:PORT")),
    OPTION(hosts, "FILE", N_("run the command at once on each host of a file whose lines are HOST[:PORT] [PASSWORD]")),
    OPTION(unix_domain, NULL, N_("use the socket in the data directory")),
    OPTION(dir, "PATH", N_("the data directory, for its password and socket")),
    OPTION(passwd, "PASSWORD", N_("the daemon's password; other users can see it in the process list")),
    OPTION(passwd_file, "FILE", N_("read the password from this file")),
    OPTION(timeout, "DURATION", N_("give up on a daemon that is silent this long (30s; 5s with --hosts)")),
    OPTION(json, NULL, N_("print typed JSON")),
    OPTION(watch, NULL, N_("repeat a listing every second; alone, it is --status")),
    OPTION(since, "DATE", N_("from this date, such as 2027-01-31 or \"2027-01-31 18:00\", or this long ago")),
    OPTION(until, "DATE", N_("up to the end of this date")),
    OPTION(help, NULL, N_("print this text (also -h)")),
    OPTION(man, NULL, N_("print it as a man page")),
    OPTION(version, NULL, N_("print the version (also -V)")),
    { .help = NULL },
};

const struct command commands[] = {
    HEADING(N_("At a glance")),
    { "status", NULL, N_("each device and what it runs, the queue, and what needs attention"),
      perform_status, NULL, NULL, print_status, status_shape },
    { "why", NULL, N_("why each device idles, task waits or project is not asked, and what would change that"),
      perform_why, NULL, NULL, print_why, why_shape },
    ACTION("web", NULL, N_("open the daemon's web page, logged in"), perform_web, NULL),
    { "history", "[PROJECT]", N_("finished tasks, with times and outcomes; see --since and --until"),
      perform_history, NULL, NULL, print_history, history_shape },
    { "monitor", "[on|off]", N_("the daemon's calls on the network, processes and disk, counted; or switch the counting"),
      perform_monitor, NULL, NULL, print_monitor, monitor_shape },
    ACTION("get", "[SETTING]", N_("a preference or option, or all, and the file that it comes from"), perform_get, NULL),
    ACTION("set", "SETTING=VALUE", N_("check, store and apply one; an empty VALUE takes it out of its file"), perform_set, NULL),

    HEADING(N_("Listings")),
    QUERY("get_state", N_("projects, apps, workunits and tasks"), "get_state", "client_state", state),
    QUERY("get_tasks", N_("all tasks"), "get_results", "results", tasks),
    { "get_task_summary", "[COLUMNS]",
      N_("a line a task; COLUMNS are letters from pcedsrw: project, completion, elapsed, deadline, status, resources, workunit"),
      perform_task_summary, NULL, NULL, NULL, NULL },
    QUERY("get_old_tasks", N_("the tasks reported in the last hour"), "get_old_results", "old_results", old_tasks),
    QUERY("get_project_status", N_("all projects"), "get_project_status", "projects", projects),
    QUERY("get_project_urls", N_("their URLs"), "get_project_status", "projects", urls),
    QUERY("get_simple_gui_info", N_("projects and started tasks"), "get_simple_gui_info", "simple_gui_info", simple),
    QUERY("get_file_transfers", N_("uploads and downloads"), "get_file_transfers", "file_transfers", transfers),
    QUERY("get_cc_status", N_("the modes, and what is suspended"), "get_cc_status", "cc_status", modes),
    QUERY("get_host_info", N_("the CPU, memory, disk and GPUs"), "get_host_info", "host_info", host),
    QUERY("get_disk_usage", N_("each project's use of the disk"), "get_disk_usage", "disk_usage_summary", disk),
    QUERY("get_daily_xfer_history", N_("each day's network traffic"), "get_daily_xfer_history", "daily_xfers", traffic),
    { "get_messages", "[SEQNO]", N_("the event log, after that number"),
      perform_query_after, "get_messages", "msgs", print_messages, messages_shape },
    QUERY("get_message_count", N_("the number of the last message"), "get_message_count", NULL, count),
    { "get_notices", "[SEQNO]", N_("notices, after that number"),
      perform_query_after, "get_notices", "notices", print_notices, notices_shape },
    QUERY("client_version", N_("the BOINC version that the daemon speaks"), "exchange_versions", "server_version", version),

    HEADING(N_("Projects and tasks")),
    ACTION("project_attach", "URL KEY", N_("attach a project, and wait until it has accepted the key"), perform_attach, NULL),
    ACTION("project", "PROJECT update|suspend|resume|nomorework|allowmorework|reset|detach|detach_when_done|dont_detach_when_done",
           N_("act on a project"), perform_project, NULL),
    ACTION("set_share", "PROJECT SHARE", N_("set a project's resource share on this host; \"default\" undoes that"), perform_set_share, NULL),
    ACTION("task", "PROJECT TASK suspend|resume|abort", N_("act on a task"), perform_task, NULL),
    ACTION("file_transfer", "PROJECT TRANSFER retry|abort", N_("act on a transfer"), perform_transfer, NULL),
    { "get_app_config", "PROJECT", N_("print the project's app_config.xml"),
      perform_get_app_config, NULL, NULL, print_app_config, app_config_shape },
    ACTION("set_app_config", "PROJECT FILE", N_("make FILE the project's app_config.xml; --read_cc_config applies it"),
           perform_set_app_config, NULL),

    HEADING(N_("Accounts")),
    { "get_project_config", "URL", N_("what a project asks of new accounts"),
      perform_project_config, NULL, NULL, print_project_config, project_config_shape },
    { "lookup_account", "URL EMAIL PASSWORD", N_("print an account's key"),
      perform_account, "lookup_account", NULL, print_account, account_shape },
    { "create_account", "URL EMAIL PASSWORD NAME", N_("make an account, and print its key"),
      perform_account, "create_account", NULL, print_account, account_shape },
    { "acct_mgr", "attach|info|sync|detach [URL] [NAME] [PASSWORD]", N_("use an account manager; attach takes the three arguments"),
      perform_manager, "acct_mgr_info", "acct_mgr_info", print_manager, manager_shape },
    ACTION("join_acct_mgr", "URL NAME PASSWORD", N_("the same as --acct_mgr attach"), perform_join_manager, NULL),
    ACTION("quit_acct_mgr", NULL, N_("the same as --acct_mgr detach"), perform_quit_manager, NULL),

    HEADING(N_("The daemon")),
    MODE("set_run_mode", N_("whether tasks run: from now on, or for that long")),
    MODE("set_gpu_mode", N_("likewise for GPUs")),
    ACTION("gpu", "GPU suspend|resume|tasks [COUNT]", N_("act on one card, such as 0 or NVIDIA:0; tasks sets how many run on it at once, or with 0 leaves that to each app"),
           perform_gpu, NULL),
    MODE("set_network_mode", N_("likewise for the network")),
    ACTION("finish", "[checkpoint|quit] [quit]", N_("start no more tasks until --set_run_mode, and let those that run end or reach a checkpoint; then perhaps quit"),
           perform_finish, NULL),
    ACTION("read_cc_config", NULL, N_("read cc_config.xml and each app_config.xml again"), perform_read_cc_config, "read_cc_config"),
    ACTION("read_global_prefs_override", NULL, N_("read the preferences again"), perform_read_override, "read_global_prefs_override"),
    QUERY("get_proxy_settings", N_("the proxy in use"), "get_proxy_settings", "proxy_info", proxy),
    ACTION("set_proxy_settings", "HTTP_HOST PORT USER PASSWORD SOCKS_HOST PORT USER PASSWORD NO_PROXY",
           N_("use a proxy; give \"\" for what does not apply"), perform_set_proxy, NULL),
    PLAIN("network_available", N_("retry what waits for the network")),
    ACTION("set_host_info", "NAME", N_("set the product name that projects are told"), perform_set_host, NULL),
    PLAIN("reset_host_info", N_("look at the host again")),
    PLAIN("run_benchmarks", N_("measure the CPU's speed")),
    ACTION("run_graphics_app", "ID run|runfullscreen|stop|test", N_("start or stop an app's graphics (macOS daemons only)"),
           perform_graphics, NULL),
    PLAIN("quit", N_("stop the daemon")),
    { 0 },
};
/* clang-format on */
