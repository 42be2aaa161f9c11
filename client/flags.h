/* The daemon's command line. */
#pragma once

#include "client/core/allotment.h"
#include "client/core/settings.h"

struct flags {
    char *dir;
    bool check_config, export_state, help, man, version;
    bool daemon, redirectio;
    bool install_service, remove_service, service, detach_phase_two;
    int gui_rpc_port;
    struct strings gui_rpc_address;
    bool no_gui_rpc, gui_rpc_unix_domain;

    struct strings attach_project; /* URL, key, URL, key... */
    char *attach_file;             /* absolute */
    char *update_prefs, *detach_project, *reset_project;
    bool show_projects, run_cpu_benchmarks;
    bool exit_before_upload;
    double exit_after_app_start;

    bool allotted;
    struct allotment_terms allotment; /* its end is that of --end_time */
    double wall_time;

    struct options options; /* those that are set here override cc_config.xml */
    bool ignored;
    double ignored_number;
};

bool flags_parse(struct flags *, int argc, char **argv, struct error *);
void flags_apply(const struct flags *, struct settings *);
bool flags_set_option(const struct flags *, const char *name);
/* Whether the daemon is to do one thing to its projects and exit. */
bool flags_ask_one_deed(const struct flags *);
void flags_write_help(struct buf *, bool man);
void flags_free(struct flags *);
