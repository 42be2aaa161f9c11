/* Parses the command line. Options may go anywhere, and all of it is checked before a daemon is
 * called. */
#include "client/boinccmd/command.h"

#define PATIENCE 30.0
#define FLEET_PATIENCE 5.0

/* Whether the word is --name. A dash may stand for an underscore. */
static bool spells(const char *word, const char *name)
{
    if (!*name || !text_starts(word, "--"))
        return false;
    for (word += 2; *name && (*word == *name || (*word == '-' && *name == '_')); name++)
        word++;
    return !*name && !*word;
}

const struct command *command_find(const char *word)
{
    for (const struct command *command = commands; command->name; command++)
        if (spells(word, command->name))
            return command;
    return NULL;
}

const struct flag *option_find(const char *word)
{
    word = text_equal(word, "-h") ? "--help" : text_equal(word, "-V") ? "--version" : word;
    for (const struct flag *option = options; option->help; option++)
        if (spells(word, option->field.name))
            return option;
    return NULL;
}

char *command_parameter(const struct command *command, size_t place, bool *optional)
{
    const char *at = text_or_empty(command->arguments);
    for (; *at && place; at++)
        place -= *at == ' ';
    *optional = *at == '[';
    return *at ? xstrndup(at + *optional, strcspn(at + *optional, " ]")) : NULL;
}

static bool is_choice(const char *choices, const char *word)
{
    char *list = text_format("|%s|", choices), *item = text_format("|%s|", word);
    bool found = !strchr(word, '|') && strstr(list, item);
    free(list);
    free(item);
    return found;
}

/* Checks a word against its parameter. The word is NULL if the command line has ended. */
static bool check_argument(const struct command *command, const char *parameter, const char *word,
                           struct error *error)
{
    int number = 0;
    double seconds = 0;
    if (!word)
        return error_set(error, ERR_USAGE, _("--%s takes %s"), command->name, command->arguments);
    if (strchr(parameter, '|') && !is_choice(parameter, word))
        return error_set(error, ERR_USAGE, _("--%s takes %s, not \"%.60s\""), command->name,
                         parameter, word);
    if (strchr(parameter, '=') && !strchr(word, '='))
        return error_set(error, ERR_USAGE, _("--%s takes %s"), command->name, parameter);
    if (*word && is_choice("SEQNO|PORT|ID", parameter) && !text_to_int(word, &number))
        return error_set(error, ERR_USAGE, _("%s must be a whole number, not \"%.60s\""), parameter,
                         word);
    return !text_equal(parameter, "DURATION") || duration_parse(word, &seconds, error);
}

/* Takes the command's arguments from the NULL-terminated words at `*words`. */
static bool take_arguments(struct invocation *invocation, char ***words, struct error *error)
{
    bool ok = true, optional = false;
    char *parameter = NULL;
    for (size_t i = 0; ok && (parameter = command_parameter(invocation->command, i, &optional));
         i++) {
        const char *word = **words;
        if (word && text_starts(word, "--") && (option_find(word) || command_find(word)))
            word = NULL;
        if (word || !optional)
            ok = check_argument(invocation->command, parameter, word, error);
        invocation->arguments[i] = word;
        *words += word != NULL;
        free(parameter);
    }
    return ok;
}

static bool take_option(struct invocation *invocation, const struct flag *option, char ***words,
                        struct error *error)
{
    if (!option->arguments)
        return field_parse(&option->field, invocation, "", error);
    if (!**words)
        return error_set(error, ERR_USAGE, _("--%s takes %s"), option->field.name,
                         option->arguments);
    FIELD_VALUE(char *, &option->field, invocation) = *(*words)++;
    return true;
}

static bool is_read_only(const struct command *command)
{
    return is_choice("status|why|history|task_info", command->name) ||
           (text_starts(command->name, "get") && command->perform != perform_project_config);
}

static bool check_combination(struct invocation *invocation, struct error *error)
{
    if (invocation->help || invocation->man || invocation->version)
        return true;
    if (!invocation->command && invocation->watch)
        invocation->command = command_find("--status");
    if (!invocation->command)
        return error_set(error, ERR_USAGE, _("no command is given"));
    if (invocation->hosts && (invocation->host || invocation->unix_domain))
        return error_set(error, ERR_USAGE, _("--hosts cannot go with --host or --unix_domain"));
    if ((invocation->since || invocation->until) &&
        invocation->command != command_find("--history"))
        return error_set(error, ERR_USAGE, _("--since and --until go with --history"));
    if (invocation->watch && !is_read_only(invocation->command))
        return error_set(error, ERR_USAGE, _("--watch cannot repeat --%s"),
                         invocation->command->name);
    invocation->patience = invocation->hosts ? FLEET_PATIENCE : PATIENCE;
    return !invocation->timeout ||
           duration_parse(invocation->timeout, &invocation->patience, error);
}

bool invocation_parse(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    *invocation = (struct invocation){ 0 };
    bool ok = true;
    for (char **words = argv + (argc > 0); ok && *words;) {
        const char *word = *words++;
        const struct flag *option = option_find(word);
        const struct command *command = option ? NULL : command_find(word);
        if (option) {
            ok = take_option(invocation, option, &words, error);
        } else if (command && !invocation->command) {
            invocation->command = command;
            ok = take_arguments(invocation, &words, error);
        } else {
            ok = error_set(error, ERR_USAGE,
                           command ? _("only one command can be given, and %.60s is a second")
                           : *word == '-' ? _("there is no command or option %.60s")
                                          : _("\"%.60s\" is not expected here"),
                           word);
        }
    }
    ok = ok && check_combination(invocation, error);
    error->code = ok ? 0 : ERR_USAGE;
    return ok;
}
