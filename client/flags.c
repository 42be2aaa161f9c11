#include "client/flags.h"

struct flag {
    struct field field;
    const char *argument, *help;
};

#define FLAG(member, argument, help)                   \
    {                                                  \
        FIELD(struct flags, member, 0), argument, help \
    }
#define OPTION(member, help)                                                 \
    {                                                                        \
        FIELD_AS(#member, struct flags, options.member, IN_FILE), NULL, help \
    }

static const struct flag table[] = {
    FLAG(dir, "PATH", N_("use this data directory, and not the current one")),
    FLAG(gui_rpc_port, "N", N_("listen for managers on this port, and not on 31416")),
    FLAG(no_gui_rpc, NULL, N_("open no control port")),
    FLAG(no_info_fetch, NULL, N_("fetch no project list or version news")),
    OPTION(allow_multiple_clients, N_("tell servers that this host runs several clients")),
    OPTION(no_gpus, N_("use no GPU")),
    OPTION(no_priority_change, N_("run tasks at the daemon's own priority")),
    OPTION(skip_cpu_benchmarks, N_("do not measure the CPU's speed")),
    OPTION(suppress_net_info, N_("keep the host's name and address from servers")),
    FLAG(check_config, NULL, N_("print the mistakes in the configuration files, and exit")),
    FLAG(export_state, NULL, N_("write client_state.xml for BOINC to take over, and exit")),
    FLAG(help, NULL, N_("print this text")),
    FLAG(version, NULL, N_("print the version")),
};

static const struct flag *find_flag(const char *word)
{
    for (size_t i = 0; *word == '-' && i < COUNT(table); i++)
        if (text_equal(word + 1 + (word[1] == '-'), table[i].field.name))
            return &table[i];
    return NULL;
}

bool flags_parse(struct flags *flags, int argc, char **argv, struct error *error)
{
    *flags = (struct flags){ .gui_rpc_port = CONTROL_PORT };
    for (int i = 1; i < argc; i++) {
        const struct flag *flag = find_flag(argv[i]);
        if (!flag)
            return error_set(error, ERR_INVALID, _("unknown option %s"), argv[i]);
        if (flag->argument && (i + 1 == argc || !*argv[i + 1]))
            return error_set(error, ERR_INVALID, _("%s needs a value"), argv[i]);
        if (!field_parse(&flag->field, flags, flag->argument ? argv[++i] : "", error))
            return false;
    }
    return (flags->gui_rpc_port > 0 && flags->gui_rpc_port <= UINT16_MAX) ||
           error_set(error, ERR_INVALID, _("gui_rpc_port must be from 1 to 65535"));
}

void flags_apply(const struct flags *flags, struct options *options)
{
    struct error unused;
    for (size_t i = 0; i < COUNT(table); i++) {
        const struct field *field = &table[i].field;
        if (field->flags & IN_FILE && FIELD_VALUE(bool, field, flags))
            field_parse(field_find(options_fields, IN_FILE, field->name), options, "1", &unused);
    }
}

void flags_print_help(FILE *out)
{
    fputs(_("Usage: gleaner [OPTION]...\n"
            "Computes for the BOINC projects that are attached in the data directory.\n\n"),
          out);
    for (size_t i = 0; i < COUNT(table); i++) {
        int width =
            fprintf(out, "  --%s %s", table[i].field.name, text_or_empty(table[i].argument));
        fprintf(out, "%*s%s\n", 30 - width, "", _(table[i].help));
    }
}

void flags_free(struct flags *flags)
{
    free(flags->dir);
}
