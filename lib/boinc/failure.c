#include "lib/boinc/failure.h"

#include "lib/boinc/codes.h"

#define SIGNAL_REPORT "process got signal "

enum { QUOTE_MOST = 160, SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127 };

#define BAD_ACCESS N_("its app crashed, by using memory that is not its own")
#define BAD_INSTRUCTION N_("its app uses an instruction that this processor lacks")
#define BAD_ARITHMETIC N_("its app crashed in a calculation, as by dividing by zero")
#define GAVE_UP N_("its app found a fault in itself, and stopped")
#define NO_MEMORY N_("its app could not get the memory that it needs")

const char *const outcome_names[OUTCOMES] = { "success", "failure", "aborted" };

enum task_outcome outcome_of(int result_state, int exit_status)
{
    if (exit_status == EXIT_ABORTED_BY_USER || exit_status == EXIT_ABORTED_BY_PROJECT)
        return OUTCOME_ABORTED;
    bool is_whole = result_state == RESULT_UPLOADING || result_state == RESULT_UPLOADED;
    return is_whole && !exit_status ? OUTCOME_SUCCESS : OUTCOME_FAILURE;
}

const char *stderr_tail(const char *text)
{
    size_t length = strlen(text_or_empty(text));
    if (length <= STDERR_TAIL)
        return text;
    const char *tail = text + length - STDERR_TAIL, *line_end = strchr(tail, '\n');
    return line_end && line_end[1] ? line_end + 1 : tail;
}

/* An app's own text, made fit to be a part of a message. */
static struct message quote(const char *text, size_t length)
{
    char *part = xstrndup(text, length < QUOTE_MOST ? length : QUOTE_MOST);
    struct buf clean = { 0 };
    struct message quoted;
    text_add_printable(&clean, text_trim(part));
    snprintf(quoted.text, sizeof quoted.text, "%s", buf_text(&clean));
    buf_free(&clean);
    free(part);
    return quoted;
}

/* The statuses that the client gives, and those of Windows for a program that cannot go on. */
static const char *cause_by_status(int exit_status)
{
    static const struct {
        int64_t status;
        const char *text;
    } causes[] = {
        { EXIT_DISK_LIMIT, N_("it used more of the disk than its project allows a task") },
        { EXIT_TIME_LIMIT, N_("it ran for longer than its project allows a task") },
        { EXIT_MEMORY_LIMIT, N_("it used more memory than the settings allow") },
        { EXIT_UNSTARTED_LATE, N_("its deadline passed before it could start") },
        { EXIT_GPU_MISSING, N_("the GPU that it needs is missing") },
        { EXIT_ABORTED_BY_PROJECT, N_("its project or the account manager called it off") },
        { EXIT_ABORTED_BY_USER, N_("it was aborted on this host") },
        { EXIT_OVERDUE, N_("it was too far past its deadline") },
        { ERR_TASK_START, N_("its app could not be started") },
        { ERR_TASK_DOWNLOAD, N_("one of its files could not be downloaded") },
        { ERR_TASK_UPLOAD, N_("one of its results could not be uploaded") },
        { ERR_TOO_MANY_EXITS, N_("its app kept ending before the work was done") },
        { ERR_MD5, N_("its files keep changing while it runs") },
        { 0xc0000005, BAD_ACCESS },
        { 0xc000001d, BAD_INSTRUCTION },
        { 0xc0000094, BAD_ARITHMETIC },
        { 0xc00000fd, BAD_ACCESS },
        { 0xc0000135, N_("its app needs a DLL that this host lacks") },
    };
    for (size_t i = 0; i < COUNT(causes); i++)
        if ((uint32_t)causes[i].status == (uint32_t)exit_status)
            return causes[i].text;
    return NULL;
}

/* BOINC's library catches a fatal signal, prints its name and exits. `signal` is that of an app
 * which did not catch it, or 0. These numbers are the same on every Unix. */
static const char *cause_of_crash(int signal, const char *tail)
{
    static const struct {
        int signal;
        const char *sign, *text;
    } causes[] = {
        { -1, "std::bad_alloc", NO_MEMORY }, { 4, "SIGILL", BAD_INSTRUCTION },
        { 8, "SIGFPE", BAD_ARITHMETIC },     { 11, "SIGSEGV", BAD_ACCESS },
        { -1, "SIGBUS", BAD_ACCESS },        { 6, "SIGABRT", GAVE_UP },
    };
    for (size_t i = 0; i < COUNT(causes); i++)
        if (signal == causes[i].signal || strstr(tail, causes[i].sign))
            return causes[i].text;
    return NULL;
}

/* Finds the name that the dynamic loader of glibc or musl complains of. Returns its length. */
static size_t find_library(const char *tail, const char **name)
{
    static const char *const before[] = { "error while loading shared libraries: ",
                                          "Error loading shared library " };
    for (size_t i = 0; i < COUNT(before); i++)
        if ((*name = strstr(tail, before[i]))) {
            *name += strlen(before[i]);
            return strcspn(*name, ":\n");
        }
    const char *end = strstr(tail, ": cannot open shared object file");
    for (*name = end; end && *name > tail && !text_is_space((*name)[-1]);)
        --*name;
    return end ? (size_t)(end - *name) : 0;
}

/* The last line that the app itself wrote, or "". */
static struct message last_words(const char *tail)
{
    struct strings lines = text_lines(tail);
    struct message words = { "" };
    for (size_t i = lines.count; i-- > 0 && !*words.text;)
        if (!strstr(lines.items[i], "called boinc_finish"))
            words = quote(lines.items[i], strlen(lines.items[i]));
    strings_free(&lines);
    return words;
}

static struct message cause_of_exit(int exit_status, const char *tail)
{
    struct message words = last_words(tail);
    struct message cause =
        exit_status == SHELL_NOT_FOUND || exit_status == SHELL_CANNOT_RUN
            ? message_format(_("its app lacks a library or a program that it needs"))
            : message_format(_("its app stopped with error code %d"), exit_status);
    return *words.text ? message_format(_("%s. Its last words were \"%s\""), cause.text, words.text)
                       : cause;
}

/* The app succeeded, but the report says "upload failure: file NAME: error CODE: TEXT". */
static struct message cause_by_output(const char *told)
{
    const char *start = strstr(told, ": file "), *end = start ? strstr(start, ": error ") : NULL;
    if (!end)
        return message_format(_("an output is missing or too large"));
    start += strlen(": file ");
    struct message name = quote(start, (size_t)(end - start));
    return message_format(strstr(end, "too big")
                              ? _("its output %s is larger than the project allows")
                              : _("it did not write its output %s"),
                          name.text);
}

struct message failure_cause(int exit_status, const char *told, const char *stderr_text)
{
    const char *tail = text_or_empty(stderr_tail(stderr_text)), *name = NULL;
    told = text_or_empty(told);
    int signal = strstr(told, SIGNAL_REPORT) ? exit_status : 0;
    /* An app may itself exit with a status that the client has a use for. */
    bool is_own = signal || (strstr(told, "process exited") && exit_status >= 0);
    const char *known = is_own ? NULL : cause_by_status(exit_status);
    if (known)
        return message_of(known);
    if (!exit_status && !is_own)
        return cause_by_output(told);
    size_t length = find_library(tail, &name);
    if (length)
        return message_format(_("its app needs the library %s, which this host lacks"),
                              quote(name, length).text);
    if ((name = strstr(tail, "version `")) && strstr(name, "' not found")) {
        name += strlen("version `");
        return message_format(_("its app needs a newer system, one that has %s"),
                              quote(name, strcspn(name, "'")).text);
    }
    if ((known = cause_of_crash(signal, tail)))
        return message_of(known);
    return signal ? message_format(_("its app crashed with signal %d"), signal)
                  : cause_of_exit(exit_status, tail);
}
