/* Starts apps in job objects, and waits for them on Windows' thread pool. */
#include "client/run/child.h"

enum { BUSY_TRIES = 20, BUSY_PAUSE_MS = 100 };

static const DWORD classes[PRIORITY_UNCHANGED + 1] = {
    IDLE_PRIORITY_CLASS,         BELOW_NORMAL_PRIORITY_CLASS, NORMAL_PRIORITY_CLASS,
    ABOVE_NORMAL_PRIORITY_CLASS, HIGH_PRIORITY_CLASS,         REALTIME_PRIORITY_CLASS,
};

/* The exit codes that are exceptions. A NULL name means that the app was ended from outside, or
 * could not start because Windows was shutting down. */
static const struct {
    DWORD code;
    const char *name;
} statuses[] = {
    { 0xc000013a, NULL }, /* Ctrl-C, and tree_kill */
    { 0x40010004, NULL }, /* a logoff or a shutdown */
    { 0xc0000142, NULL }, /* a DLL could not start */
    { 0xc000026b, NULL }, /* likewise, at a logoff */
    { 0x80000003, N_("breakpoint") },
    { 0xc0000005, N_("access violation") },
    { 0xc0000006, N_("a page could not be read") },
    { 0xc0000017, N_("out of memory") },
    { 0xc000001d, N_("illegal instruction") },
    { 0xc000007b, N_("a DLL is damaged or for another processor") },
    { 0xc0000094, N_("division by zero") },
    { 0xc00000fd, N_("stack overflow") },
    { 0xc0000135, N_("a DLL is missing") },
    { 0xc0000139, N_("a DLL lacks a function") },
    { 0xc0000374, N_("heap corruption") },
    { 0xc0000409, N_("the app aborted itself") },
    { 0xe06d7363, N_("uncaught C++ exception") },
};

struct child {
    uv_async_t ended;
    HANDLE wait;
    int pid;
    struct ending ending;
    child_handler *handler;
    void *context;
};

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

/* An absolute path by its 8.3 names, or NULL if it has none in ASCII. */
static char *short_path(const char *path)
{
    wchar_t *wide = wide_from(path), shortened[MAX_PATH];
    DWORD length = GetShortPathNameW(wide, shortened, COUNT(shortened));
    char *text = length && length < COUNT(shortened) ? text_from_wide(shortened) : NULL;
    free(wide);
    if (text && is_ascii(text))
        return text;
    free(text);
    return NULL;
}

/* Apps read paths in their own code page, and only ASCII is the same in all code pages. */
char *child_data_directory(const char *directory)
{
    char *path = is_ascii(directory) ? xstrdup(directory) : short_path(directory);
    return path ? path : xstrdup("../..");
}

/* Windows takes neither a relative path for a new process nor one that begins with \\?\. */
static wchar_t *plain_path(const char *relative)
{
    wchar_t *wide = wide_from(relative), full[MAX_PATH];
    DWORD length = GetFullPathNameW(wide, COUNT(full), full, NULL);
    free(wide);
    if (!length || length >= COUNT(full))
        return wide_path(relative);
    char *path = text_from_wide(full), *shortened = is_ascii(path) ? NULL : short_path(path);
    wide = wide_from(shortened ? shortened : path);
    free(shortened);
    free(path);
    return wide;
}

/* On Windows each program splits its own command line, and projects have written theirs for
 * that. So the arguments are passed as they are, and no shell sees them. A file's name cannot hold
 * a quote. */
static char *make_line(const struct launch *launch)
{
    const char *program = launch->words.items[0], *quote = strpbrk(program, " \t") ? "\"" : "";
    return text_format("%s%s%s%s%s", quote, program, quote, *launch->arguments ? " " : "",
                       launch->arguments);
}

/* Windows would hand a batch file and its unsigned arguments to cmd.exe. */
static bool is_program(const wchar_t *path)
{
    DWORD type = 0;
    SetLastError(ERROR_BAD_EXE_FORMAT);
    return GetBinaryTypeW(path, &type);
}

/* A virus scanner may hold a program that has just been downloaded. */
static int start_with_retries(const struct job_start *start)
{
    for (int tries = 1;; tries++) {
        int pid = is_program(start->program) ? job_start(start) : 0;
        if (pid || GetLastError() != ERROR_SHARING_VIOLATION || tries == BUSY_TRIES)
            return pid;
        Sleep(BUSY_PAUSE_MS);
    }
}

/* ERR_EXEC blames the program. A denial is the host's fault, since it may come from a virus
 * scanner or a policy. */
static int error_code_for(DWORD failure)
{
    if (failure == ERROR_NOT_ENOUGH_MEMORY || failure == ERROR_OUTOFMEMORY ||
        failure == ERROR_COMMITMENT_LIMIT || failure == ERROR_NO_SYSTEM_RESOURCES)
        return ERR_SHORTAGE;
    return failure == ERROR_SHARING_VIOLATION || failure == ERROR_ACCESS_DENIED ? ERR_OPEN
                                                                                : ERR_EXEC;
}

/* A confined app cannot use the account's temporary directory. */
static void redirect_temporary(struct strings *entries, const char *directory)
{
    struct strings kept = { 0 };
    for (size_t i = 0; i < entries->count; i++)
        if (_strnicmp(entries->items[i], "TEMP=", 5) != 0 &&
            _strnicmp(entries->items[i], "TMP=", 4) != 0)
            strings_add(&kept, entries->items[i]);
    char *path = xstrdup(directory);
    for (char *at = path; (at = strchr(at, '/'));)
        *at = '\\';
    *ARRAY_ADD(kept.items, kept.count) = text_format("TEMP=%s", path);
    *ARRAY_ADD(kept.items, kept.count) = text_format("TMP=%s", path);
    strings_move(entries, &kept);
    free(path);
}

/* Each entry ends in a zero, and so does the whole. */
static struct buf make_environment(const struct launch *launch)
{
    struct buf block = { 0 };
    struct strings entries = environment_for_app(launch);
    if (launch->temporary)
        redirect_temporary(&entries, launch->temporary);
    for (size_t i = 0; i < entries.count; i++) {
        wchar_t *wide = wide_from(entries.items[i]);
        buf_add(&block, wide, (wcslen(wide) + 1) * sizeof *wide);
        free(wide);
    }
    buf_add(&block, L"\0", 2 * sizeof(wchar_t));
    strings_free(&entries);
    return block;
}

static int start_app(const struct launch *launch, struct job_start start, struct error *error)
{
    char *line = make_line(launch);
    char *path = text_format("%s/%s", launch->directory, launch->words.items[0]);
    wchar_t *program = plain_path(path), *directory = plain_path(launch->directory);
    start.program = program;
    start.directory = directory;
    struct buf environment = make_environment(launch);
    start.environment = (const wchar_t *)(void *)environment.data;
    start.line = line;
    start.priority = classes[launch->priority];
    int pid = start_with_retries(&start);
    if (!pid)
        error_windows(error, error_code_for(GetLastError()), launch->words.items[0]);
    buf_free(&environment);
    free(directory);
    free(program);
    free(path);
    free(line);
    return pid;
}

struct child *child_start(const struct launch *launch, int *pid, struct error *error)
{
    struct job_start start = { .errors = handle_of(launch->stderr_file),
                               .limits = launch->sandbox ? 0 : JOB_OBJECT_LIMIT_BREAKAWAY_OK };
    SetFilePointerEx(start.errors, (LARGE_INTEGER){ 0 }, NULL, FILE_END);
    bool ready = !launch->sandbox || confine_job(launch, &start, error);
    *pid = ready ? start_app(launch, start, error) : 0;
    if (start.token)
        CloseHandle(start.token);
    if (!*pid)
        return NULL;
    struct child *child = NEW(struct child);
    child->pid = *pid;
    return child;
}

/* Priorities hold across sessions. */
bool children_yield(bool wanted)
{
    (void)wanted;
    return true;
}

bool children_parent_was_continued(void)
{
    return false;
}

bool child_was_stopped(const struct child *child)
{
    (void)child;
    return false;
}

/* A crash is an exit with the exception's code, which is what projects expect to be told. */
static struct ending read_status(DWORD code)
{
    struct ending ending = { .code = (int)code };
    for (size_t i = 0; i < COUNT(statuses); i++) {
        if (statuses[i].code == code && !statuses[i].name)
            return (struct ending){ .kind = ENDED_INTERRUPTED };
        if (statuses[i].code == code)
            snprintf(ending.reason, sizeof ending.reason, "%s", statuses[i].name);
    }
    return ending;
}

/* On a thread of Windows' own pool. */
static void CALLBACK on_signalled(void *context, BOOLEAN timed_out)
{
    (void)timed_out;
    struct child *child = context;
    DWORD code = 0;
    GetExitCodeProcess(tree_root(child->pid), &code);
    child->ending = read_status(code);
    child->ending.cpu_time = tree_cpu_time(child->pid);
    child->ending.peak_memory = tree_root_peak(child->pid);
    tree_drain(child->pid);
    uv_async_send(&child->ended);
}

static void on_ended(uv_async_t *ended)
{
    struct child *child = ended->data;
    UnregisterWaitEx(child->wait, INVALID_HANDLE_VALUE); /* the callback is at its last line */
    tree_close(child->pid);
    handle_close_and_free(ended);
    child->handler(child->context, &child->ending);
}

void child_watch(struct child *child, uv_loop_t *loop, child_handler *handler, void *context)
{
    child->handler = handler;
    child->context = context;
    child->ended.data = child;
    uv_async_init(loop, &child->ended, on_ended);
    if (!RegisterWaitForSingleObject(&child->wait, tree_root(child->pid), on_signalled, child,
                                     INFINITE, WT_EXECUTEONLYONCE | WT_EXECUTELONGFUNCTION))
        abort(); /* out of memory */
}
