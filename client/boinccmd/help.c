/* --help, the man page and the shell's completion, all from the tables in commands.c. */
#include "client/boinccmd/command.h"

#define COMPLETION_PATIENCE 1.0

void help_write(struct buf *out, bool man)
{
    struct usage usage = { out, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "boinccmd", _("Controls a Gleaner or BOINC daemon"), "[OPTION]... COMMAND");
    for (const struct command *command = commands; command->name; command++)
        if (command->perform)
            usage_option(&usage, command->name, command->arguments, _(command->help));
        else
            usage_section(&usage, _(command->help));
    usage_section(&usage, _("Options, in any order"));
    flag_table_describe(options, &usage);
    usage_section(&usage, _("Arguments"));
    usage_paragraph(&usage,
                    _("A PROJECT is its URL, its name, or the beginning of only one name. A "
                      "DURATION is seconds, or such as 15m, 2h or 1d12h."));
    usage_paragraph(&usage, _("The password is that of --passwd, --passwd_file, the variable "
                              "BOINC_PASSWD or gui_rpc_auth.cfg in the data directory: the first "
                              "that is there."));
    usage_paragraph(&usage,
                    _("The exit status is 0 on success, 1 for a wrong command line, no "
                      "connection or a wrong password, and else BOINC's error number modulo 256."));
}

/* Adds the prefix and the word as a candidate, if together they start with what the user has typed.
 */
static void offer(struct buf *out, const char *prefix, const char *word, const char *typed)
{
    size_t start = out->size;
    buf_puts(out, prefix);
    text_add_printable(out, word);
    if (*word && text_starts(out->data + start, typed))
        buf_putc(out, '\n');
    else
        buf_truncate(out, start);
}

static void offer_from_daemon(struct invocation *invocation, const char *parameter,
                              const char *typed, struct buf *out)
{
    /* A parameter, the operation that lists its values, its reply, and the field to offer. */
    static const char *const sources[][4] = {
        { "PROJECT", "get_project_status", "projects", "project_name" },
        { "TASK", "get_results", "results", "name" },
        { "TRANSFER", "get_file_transfers", "file_transfers", "name" },
        { "SETTING", "get_settings", "settings", "name" },
    };
    struct command_run run = { .invocation = invocation, .host = invocation->host };
    invocation->patience = COMPLETION_PATIENCE;
    for (size_t i = 0; i < COUNT(sources); i++)
        if (text_starts(parameter, sources[i][0]) && run_connect(&run)) {
            const struct xml_node *list = run_call(&run, sources[i][1], sources[i][2]);
            XML_EACH (record, list)
                offer(out, "", xml_child_text(record, sources[i][3]), typed);
        }
    run_free(&run);
}

void complete(int count, char **words, struct buf *out)
{
    const char *typed = words[count - 1];
    const struct flag *before = count > 1 ? option_find(words[count - 2]) : NULL;
    if (before && before->arguments)
        return;
    struct invocation invocation;
    struct error ignored;
    words[count - 1] = NULL;
    invocation_parse(&invocation, count - 1, words, &ignored);
    size_t place = 0;
    while (place < ARGUMENTS_MOST && invocation.arguments[place])
        place++;
    bool optional = false;
    char *parameter =
        invocation.command ? command_parameter(invocation.command, place, &optional) : NULL;
    if (parameter && *typed != '-' && strchr(parameter, '|')) {
        for (char *rest = NULL, *word = strtok_r(parameter, "|", &rest); word;
             word = strtok_r(NULL, "|", &rest))
            offer(out, "", word, typed);
    } else if (parameter && *typed != '-') {
        offer_from_daemon(&invocation, parameter, typed, out);
    } else {
        for (const struct command *command = commands; !invocation.command && command->name;
             command++)
            offer(out, "--", command->name, typed);
        for (const struct flag *option = options; option->help; option++)
            offer(out, "--", option->field.name, typed);
    }
    free(parameter);
}
