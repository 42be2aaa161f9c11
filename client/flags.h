/* The daemon's command line. */
#pragma once

#include <stdio.h>

#include "client/core/settings.h"

struct flags {
    char *dir;
    int gui_rpc_port;
    bool check_config, export_state, help, version, no_gui_rpc, no_info_fetch;
    struct options options; /* those that are on here override cc_config.xml */
};

bool flags_parse(struct flags *, int argc, char **argv, struct error *);
void flags_apply(const struct flags *, struct options *);
void flags_print_help(FILE *);
void flags_free(struct flags *);
