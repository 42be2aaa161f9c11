/* Installing and removing the service. */
#include "client/daemon/daemon.h"

#include "client/daemon/background.h"
#include "client/daemon/background_windows.h"

/* A virtual account has no password and no rights but those that it is given. Windows derives its
 * SID from the SHA-1 of the name in capitals. */
#define ACCOUNT L"NT SERVICE\\" SERVICE_NAME
#define ACCOUNT_SID "S-1-5-80-1338387131-4042507576-3657440598-376184615-1217701916"
#define BOINC_START L"BoincStart" /* how BOINC's service started before it was disabled */

enum { POLL_MS = 50, START_PATIENCE_MS = 600000, RESTART_MS = 10000, FORGET_SECONDS = 86400 };
enum { LOG_EXCERPT_MOST = 400 };

static SC_HANDLE open_manager(struct error *error)
{
    SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT | SC_MANAGER_CREATE_SERVICE);
    if (!manager && GetLastError() == ERROR_ACCESS_DENIED)
        error_set(error, ERR_OPEN, _("this needs a terminal that is run as administrator"));
    else if (!manager)
        error_windows(error, ERR_OPEN, "OpenSCManager");
    return manager;
}

/* Returns the service's status once it is neither starting nor stopping, or after `patience`
 * milliseconds. */
static SERVICE_STATUS_PROCESS settled_status(SC_HANDLE service, DWORD patience)
{
    SERVICE_STATUS_PROCESS status = { 0 };
    DWORD size = 0;
    for (DWORD waited = 0; QueryServiceStatusEx(service, SC_STATUS_PROCESS_INFO, (BYTE *)&status,
                                                sizeof status, &size) &&
                           waited < patience &&
                           (status.dwCurrentState == SERVICE_START_PENDING ||
                            status.dwCurrentState == SERVICE_STOP_PENDING);
         waited += POLL_MS)
        Sleep(POLL_MS);
    return status;
}

/* A process holds its files for a moment after it has reported its stop. */
static bool stop(SC_HANDLE service, const char *name, struct error *error)
{
    SERVICE_STATUS unused;
    SERVICE_STATUS_PROCESS status = settled_status(service, STOP_PATIENCE_MS);
    if (status.dwCurrentState == SERVICE_STOPPED)
        return true;
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, status.dwProcessId);
    ControlService(service, SERVICE_CONTROL_STOP, &unused);
    bool stopped = settled_status(service, STOP_PATIENCE_MS).dwCurrentState == SERVICE_STOPPED;
    if (process && stopped)
        WaitForSingleObject(process, RESTART_MS);
    if (process)
        CloseHandle(process);
    return stopped || error_set(error, ERR_EXEC, _("the service %s does not stop"), name);
}

static bool set_start(SC_HANDLE service, DWORD start)
{
    return ChangeServiceConfigW(service, SERVICE_NO_CHANGE, start, SERVICE_NO_CHANGE, NULL, NULL,
                                NULL, NULL, NULL, NULL, NULL);
}

static bool registry_set(const wchar_t *name, DWORD type, const void *value, size_t size,
                         struct error *error)
{
    SetLastError(
        (DWORD)RegSetKeyValueW(HKEY_LOCAL_MACHINE, GLEANER_KEY, name, type, value, (DWORD)size));
    return !GetLastError() || error_windows(error, ERR_WRITE, "HKLM\\SOFTWARE\\Gleaner");
}

static bool disable_boinc(SC_HANDLE manager, struct error *error)
{
    union {
        QUERY_SERVICE_CONFIGW config;
        char most[8192];
    } found;
    DWORD size = 0, *start = &found.config.dwStartType;
    SC_HANDLE boinc = OpenServiceW(manager, L"BOINC", SERVICE_ALL_ACCESS);
    bool ok = !boinc || stop(boinc, "BOINC", error);
    if (boinc && ok && QueryServiceConfigW(boinc, &found.config, sizeof found, &size) &&
        *start != SERVICE_DISABLED)
        ok = registry_set(BOINC_START, REG_DWORD, start, sizeof *start, error) &&
             (set_start(boinc, SERVICE_DISABLED) || error_windows(error, ERR_WRITE, "BOINC"));
    if (boinc)
        CloseServiceHandle(boinc);
    HANDLE lock = ok ? boinc_lock_out(error) : NULL; /* BOINC Manager may have started one */
    return lock && CloseHandle(lock);
}

static void restore_boinc(SC_HANDLE manager, bool may_run)
{
    DWORD start = 0, size = sizeof start;
    if (RegGetValueW(HKEY_LOCAL_MACHINE, GLEANER_KEY, BOINC_START, RRF_RT_REG_DWORD, NULL, &start,
                     &size) != 0)
        return;
    SC_HANDLE boinc = OpenServiceW(manager, L"BOINC", SERVICE_ALL_ACCESS);
    start = may_run ? start : SERVICE_DEMAND_START;
    if (boinc && set_start(boinc, start) && start == SERVICE_AUTO_START)
        StartServiceW(boinc, 0, NULL);
    if (boinc)
        CloseServiceHandle(boinc);
    RegDeleteKeyValueW(HKEY_LOCAL_MACHINE, GLEANER_KEY, BOINC_START);
}

static bool is_flag(const char *word, const char *name)
{
    return *word == '-' && text_equal(word + 1 + (word[1] == '-'), name);
}

/* A service starts in Windows' own directory, so it is given whole paths. */
static wchar_t *command_line(const char *program, const char *directory, const struct flags *flags,
                             char **arguments)
{
    struct buf line = { 0 };
    buf_printf(&line, "\"%s\" --service --dir", program);
    command_line_add(&line, directory);
    if (flags->attach_file) {
        buf_puts(&line, " --attach_file");
        command_line_add(&line, flags->attach_file);
    }
    while (*++arguments)
        if ((is_flag(*arguments, "dir") || is_flag(*arguments, "attach_file")) && arguments[1])
            arguments++;
        else if (!is_flag(*arguments, "install_service"))
            command_line_add(&line, *arguments);
    wchar_t *wide = wide_from(line.data);
    buf_free(&line);
    return wide;
}

/* Sets the service's description, its restart after a failure, and its privileges. By default a
 * service may impersonate its callers, which is a known way to gain the system's account. Wine does
 * not know the list of privileges, and has none to drop. */
static bool configure_service(SC_HANDLE service, struct error *error)
{
    SC_ACTION restart = { SC_ACTION_RESTART, RESTART_MS };
    SERVICE_FAILURE_ACTIONSW failures = { FORGET_SECONDS, NULL, NULL, 1, &restart };
    SERVICE_PRESHUTDOWN_INFO shutdown = { STOP_PATIENCE_MS };
    SERVICE_DESCRIPTIONW description = { L"Computes for BOINC projects" };
    SERVICE_REQUIRED_PRIVILEGES_INFOW privileges = {
        L"SeChangeNotifyPrivilege\0SeCreateGlobalPrivilege\0"
    };
    return (ChangeServiceConfig2W(service, SERVICE_CONFIG_DESCRIPTION, &description) &&
            ChangeServiceConfig2W(service, SERVICE_CONFIG_FAILURE_ACTIONS, &failures) &&
            ChangeServiceConfig2W(service, SERVICE_CONFIG_PRESHUTDOWN_INFO, &shutdown) &&
            (ChangeServiceConfig2W(service, SERVICE_CONFIG_REQUIRED_PRIVILEGES_INFO, &privileges) ||
             GetLastError() == ERROR_INVALID_LEVEL)) ||
           error_windows(error, ERR_WRITE, "ChangeServiceConfig2");
}

static bool register_service(SC_HANDLE manager, SC_HANDLE *service, const wchar_t *line,
                             struct error *error)
{
    bool ok = *service ? ChangeServiceConfigW(*service, SERVICE_WIN32_OWN_PROCESS,
                                              SERVICE_AUTO_START, SERVICE_ERROR_NORMAL, line, NULL,
                                              NULL, NULL, ACCOUNT, NULL, NULL)
                       : (*service = CreateServiceW(manager, SERVICE_NAME, SERVICE_NAME,
                                                    SERVICE_ALL_ACCESS, SERVICE_WIN32_OWN_PROCESS,
                                                    SERVICE_AUTO_START, SERVICE_ERROR_NORMAL, line,
                                                    NULL, NULL, NULL, ACCOUNT, NULL)) != NULL;
    return ok ? configure_service(*service, error)
              : error_windows(error, ERR_WRITE, "CreateService");
}

/* Starts the service. If that fails, the error quotes what the service has added to its log. */
static bool start(SC_HANDLE service, const char *directory, struct error *error)
{
    char *log = text_format("%s\\" ERROR_LOG, directory);
    int64_t before = fs_size(log);
    bool begun = StartServiceW(service, 0, NULL);
    DWORD refusal = GetLastError();
    SERVICE_STATUS_PROCESS status = settled_status(service, START_PATIENCE_MS);
    bool ok = begun && status.dwCurrentState == SERVICE_RUNNING;
    int64_t added = fs_size(log) - (before > 0 ? before : 0);
    struct buf said = { 0 };
    SetLastError(begun ? status.dwWin32ExitCode : refusal);
    if (!ok)
        error_windows(error, ERR_EXEC, NULL);
    if (!ok && added > 0 &&
        fs_read_tail(log, added < LOG_EXCERPT_MOST ? (size_t)added : LOG_EXCERPT_MOST, &said,
                     error))
        error_set(error, ERR_EXEC, "%s",
                  text_trim(said.data + (text_starts(said.data, "gleaner:") ? 8 : 0)));
    buf_free(&said);
    free(log);
    return ok || error_wrap(error, _("the service did not start"));
}

static char *choose_directory(const struct flags *flags)
{
    struct strings places = { 0 };
    data_directories(&places);
    char *usual = background_usual_directory(flags);
    const char *chosen = flags->dir ? flags->dir : usual ? usual : places.items[places.count - 1];
    char whole[4096] = "";
    GetFullPathNameA(chosen, sizeof whole, whole, NULL);
    strings_free(&places);
    free(usual);
    return xstrdup(whole);
}

static bool is_registered(const char *directory)
{
    char *boincs = registry_text(BOINC_KEY, L"DATADIR"),
         *own = registry_text(GLEANER_KEY, L"DATADIR");
    bool registered = (boincs && paths_are_same_file(directory, boincs)) ||
                      (own && paths_are_same_file(directory, own));
    free(own);
    free(boincs);
    return registered;
}

/* Any user can create a junction in ProgramData, and could so give the service control of any
 * directory. */
static bool check_origin(const char *directory, const struct flags *flags, struct error *error)
{
    DWORD attributes = GetFileAttributesA(directory);
    return attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_REPARSE_POINT) ||
           flags->dir || is_registered(directory) ||
           error_set(error, ERR_INVALID,
                     _("%.300s is a link, which any user could have made: name the data directory "
                       "with --dir"),
                     directory);
}

/* The directory and all that is in it will be closed to other users. So it must be empty or hold
 * a client's files, and not be, say, the root of a drive. */
static bool check_directory(const char *directory, struct error *error)
{
    static const char *const signs[] = { "gleaner.db",       "gleaner.xml",
                                         "client_state.xml", "cc_config.xml",
                                         "gui_rpc_auth.cfg", "ca-bundle.crt",
                                         ERROR_LOG,          "global_prefs_override.xml" };
    struct strings names = { 0 };
    bool listed = fs_list(directory, &names, error), ok = !names.count;
    for (size_t i = 0; i < COUNT(signs); i++)
        ok |= strings_contain(&names, signs[i]);
    strings_free(&names);
    if (!listed)
        return error->code == ERR_NOT_FOUND;
    return ok || directory_is_boincs(directory) ||
           error_set(error, ERR_INVALID, _("%.300s holds other files: name an empty directory"),
                     directory);
}

/* Any user can create a directory in ProgramData, so the accounts in its access list are kept
 * only if an installer has registered the directory. */
static bool prepare_directory(const char *directory, struct error *error)
{
    char *inside = text_format("%s\\" ERROR_LOG, directory);
    bool ok = fs_make_parents(inside, error) &&
              access_close_directory(directory, ACCOUNT_SID, is_registered(directory), error);
    free(inside);
    return ok;
}

static bool set_up(SC_HANDLE manager, SC_HANDLE *service, const char *directory,
                   const struct flags *flags, char **arguments, struct error *error)
{
    bool ready = (!*service || stop(*service, "Gleaner", error)) &&
                 (!directory_is_boincs(directory) || disable_boinc(manager, error));
    char *program = ready ? programs_install(error) : NULL;
    if (!program)
        return false;
    wchar_t *line = command_line(program, directory, flags, arguments),
            *wide = wide_from(directory);
    bool ok = register_service(manager, service, line, error) &&
              prepare_directory(directory, error) && start(*service, directory, error) &&
              registry_set(L"DATADIR", REG_SZ, wide, (wcslen(wide) + 1) * sizeof *wide, error);
    if (ok)
        printf(_("The service is running as %s, with its data in %s\n"), program, directory);
    free(wide);
    free(line);
    free(program);
    return ok;
}

static bool uninstall(SC_HANDLE service, struct error *error)
{
    if (service && !stop(service, "Gleaner", error))
        return false;
    if (service && !DeleteService(service))
        return error_windows(error, ERR_WRITE, "DeleteService");
    programs_remove();
    return true;
}

static bool check_flags(const struct flags *flags, struct error *error)
{
    if (flags->attach_project.count)
        return error_set(error, ERR_INVALID,
                         _("every user can read a service's options: attach afterwards, with "
                           "boinccmd --project_attach URL KEY"));
    if (flags->daemon || flags->service || flags->remove_service || flags->check_config ||
        flags->export_state || flags_ask_one_action(flags))
        return error_set(error, ERR_INVALID, _("a service takes no option that exits or detaches"));
    return true;
}

static bool install(SC_HANDLE manager, SC_HANDLE *service, const struct flags *flags,
                    char **arguments, struct error *error)
{
    struct error unused;
    char *directory = choose_directory(flags);
    bool is_new = !*service;
    bool suits = check_origin(directory, flags, error) && check_directory(directory, error);
    bool ok = suits && set_up(manager, service, directory, flags, arguments, error);
    if (suits && !ok && is_new && uninstall(*service, &unused))
        restore_boinc(manager, true);
    free(directory);
    return ok;
}

/* After a crash client_state.xml is out of date, and BOINC would delete the tasks that it does
 * not find there. An orderly exit writes the file, so the service is run and stopped once. Returns
 * whether that worked. */
static bool hand_back(SC_HANDLE service, struct error *error)
{
    if (settled_status(service, STOP_PATIENCE_MS).dwCurrentState == SERVICE_STOPPED)
        StartServiceW(service, 0, NULL);
    bool ran = settled_status(service, START_PATIENCE_MS).dwCurrentState == SERVICE_RUNNING;
    return stop(service, "Gleaner", error) && ran && !settled_status(service, 0).dwWin32ExitCode;
}

static bool remove_service(SC_HANDLE manager, SC_HANDLE service, struct error *error)
{
    bool current = service && hand_back(service, error);
    bool ok = service ? uninstall(service, error) : error_windows(error, ERR_NOT_FOUND, "Gleaner");
    if (ok)
        restore_boinc(manager, current);
    if (ok)
        puts(current ? _("The service is removed. Its data directory stays, and BOINC can carry on "
                         "in it")
                     : _("The service is removed. Before BOINC is started, run: gleaner "
                         "--export_state"));
    return ok;
}

bool service_manage(const struct flags *flags, char **arguments, struct error *error)
{
    if (flags->install_service &&
        !(attach_file_check(flags->attach_file, error) && check_flags(flags, error)))
        return false;
    SC_HANDLE manager = open_manager(error);
    if (!manager)
        return false;
    SC_HANDLE service = OpenServiceW(manager, SERVICE_NAME, SERVICE_ALL_ACCESS);
    bool ok = flags->install_service ? install(manager, &service, flags, arguments, error)
                                     : remove_service(manager, service, error);
    if (service)
        CloseServiceHandle(service);
    CloseServiceHandle(manager);
    return ok;
}
