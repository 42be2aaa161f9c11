/* Detaching, log files and stop requests on Windows, and BOINC's single-instance mutex. */
#include "client/daemon/background_windows.h"

#include <fcntl.h>
#include <io.h>

#include "client/daemon/background.h"

enum { LOCK_TRIES = 100, LOCK_WAIT_MS = 20 }; /* a client may still be closing */

static HANDLE parent; /* a pipe on which a zero byte tells the parent that the start succeeded */

static struct {
    SRWLOCK lock;
    uv_async_t wake;
    bool listening, wanted;
    void (*stop)(void *);
} stopping = { .lock = SRWLOCK_INIT };

static HANDLE start_again(HANDLE errors)
{
    wchar_t program[4096];
    char *given = text_from_wide(GetCommandLineW()),
         *line = text_format("%s --detach_phase_two", given);
    wchar_t *wide = wide_from(line);
    STARTUPINFOW startup = { .cb = sizeof startup,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdError = errors };
    PROCESS_INFORMATION child = { 0 };
    uv_disable_stdio_inheritance(); /* or whoever reads this process's output would wait for ever */
    if (GetModuleFileNameW(NULL, program, COUNT(program)) &&
        SetHandleInformation(errors, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))
        CreateProcessW(program, wide, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup,
                       &child);
    free(wide);
    free(line);
    free(given);
    return child.hProcess;
}

/* There is no fork, so the program is started again without a console. */
bool background_enter(const struct flags *flags, struct error *error)
{
    if (flags->detach_phase_two) {
        HANDLE self = GetCurrentProcess();
        uv_disable_stdio_inheritance();
        DuplicateHandle(self, GetStdHandle(STD_ERROR_HANDLE), self, &parent, 0, FALSE,
                        DUPLICATE_SAME_ACCESS);
        return true;
    }
    HANDLE from = NULL, to = NULL;
    HANDLE child = CreatePipe(&from, &to, NULL, 0) ? start_again(to) : NULL;
    if (!child)
        return error_windows(error, ERR_EXEC, "--daemon");
    CloseHandle(to);
    char byte = 0;
    DWORD size = 0, status = EXIT_FAILURE;
    while (ReadFile(from, &byte, 1, &size, NULL) && size) {
        if (!byte)
            exit(EXIT_SUCCESS);
        if (byte != '\r')
            fputc(byte, stderr);
    }
    WaitForSingleObject(child, INFINITE);
    GetExitCodeProcess(child, &status);
    exit((int)status);
}

void background_release_parent(void)
{
    DWORD size = 0;
    if (parent) {
        WriteFile(parent, "", 1, &size, NULL);
        CloseHandle(parent);
    }
    parent = NULL;
}

/* Without a console a standard stream has no descriptor, and freopen may refuse it. */
bool background_reopen(FILE *stream, const char *path, struct error *error)
{
    FILE *file = fs_open(path, FS_APPEND, error);
    if (!file)
        return false;
    int descriptor = stream == stdout ? STDOUT_FILENO : STDERR_FILENO;
    fflush(stream);
    bool ok = _dup2(_fileno(file), descriptor) == 0 || error_system(error, ERR_OPEN, path);
    fclose(file);
    if (ok) {
        stream->_file = descriptor;
        clearerr(stream);
        _setmode(descriptor, _O_TEXT);
        SetHandleInformation(handle_of(stream), HANDLE_FLAG_INHERIT, 0);
    }
    return ok;
}

/* New files inherit the directory's access list, whoever makes them. */
bool background_act_as_owner(const char *path, struct error *error)
{
    (void)path, (void)error;
    return true;
}

/* As in BOINC, a client with --allow_multiple_clients stays in the directory where it was
 * started. */
char *background_usual_directory(const struct flags *flags)
{
    struct strings places = { 0 };
    char *usual = NULL;
    data_directories(&places);
    for (size_t i = 0; !usual && !flags->options.allow_multiple_clients && i < places.count; i++)
        if (fs_exists(places.items[i]))
            usual = xstrdup(places.items[i]);
    strings_free(&places);
    return usual;
}

bool directory_is_boincs(const char *path)
{
    struct strings places = { 0 };
    data_directories(&places);
    char *registered = registry_text(BOINC_KEY, L"DATADIR");
    bool same = paths_are_same_file(path, registered ? registered : places.items[places.count - 1]);
    free(registered);
    strings_free(&places);
    return same;
}

HANDLE boinc_lock_out(struct error *error)
{
    for (int i = 0; i < LOCK_TRIES; i++, Sleep(LOCK_WAIT_MS)) {
        SetLastError(0);
        HANDLE mutex = CreateMutexW(NULL, FALSE, L"Global\\BoincSingleInstance");
        if (mutex && GetLastError() != ERROR_ALREADY_EXISTS)
            return mutex;
        if (mutex)
            CloseHandle(mutex);
    }
    error_set(error, ERR_OPEN,
              _("a client is using BOINC's data directory: stop it first, with boinccmd --quit"));
    return NULL;
}

bool background_exclude_boinc(struct error *error)
{
    return !directory_is_boincs(".") || boinc_lock_out(error);
}

void background_request_stop(void)
{
    AcquireSRWLockExclusive(&stopping.lock);
    stopping.wanted = true;
    if (stopping.listening)
        uv_async_send(&stopping.wake);
    ReleaseSRWLockExclusive(&stopping.lock);
}

/* When the window is closed, Windows ends the process as soon as this returns, or in 5 seconds. */
static BOOL WINAPI on_console_event(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT && event != CTRL_CLOSE_EVENT)
        return FALSE; /* a service hears of every user's logoff */
    background_request_stop();
    if (event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

static void on_wake(uv_async_t *wake)
{
    stopping.stop(wake->data);
}

void background_on_stop(uv_loop_t *loop, void (*stop)(void *), void *context)
{
    AcquireSRWLockExclusive(&stopping.lock);
    stopping.stop = stop;
    stopping.wake.data = context;
    stopping.listening = uv_async_init(loop, &stopping.wake, on_wake) == 0;
    if (stopping.listening && stopping.wanted)
        uv_async_send(&stopping.wake);
    ReleaseSRWLockExclusive(&stopping.lock);
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

void background_ignore_stop(void)
{
    AcquireSRWLockExclusive(&stopping.lock);
    stopping.listening = false;
    ReleaseSRWLockExclusive(&stopping.lock);
}
