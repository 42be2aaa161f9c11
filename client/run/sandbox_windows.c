/* Confines apps on Windows. They get a restricted token, access lists that open only their own
 * directories to it, and a job that keeps them from the desktop. See docs/windows.md. */
#include "client/run/child.h"

#include "lib/boinc/boinc.h"

#define DESKTOP_LIMITS                                                   \
    (JOB_OBJECT_UILIMIT_DESKTOP | JOB_OBJECT_UILIMIT_DISPLAYSETTINGS |   \
     JOB_OBJECT_UILIMIT_EXITWINDOWS | JOB_OBJECT_UILIMIT_READCLIPBOARD | \
     JOB_OBJECT_UILIMIT_WRITECLIPBOARD | JOB_OBJECT_UILIMIT_SYSTEMPARAMETERS)

#define STATION_RIGHTS (READ_CONTROL | WINSTA_READATTRIBUTES | WINSTA_ACCESSGLOBALATOMS)
#define DESKTOP_RIGHTS                                                              \
    (READ_CONTROL | DESKTOP_CREATEMENU | DESKTOP_CREATEWINDOW | DESKTOP_ENUMERATE | \
     DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS)
/* The BOINC API opens the daemon's process to see whether it lives. */
#define WATCHING_RIGHTS \
    (SYNCHRONIZE | READ_CONTROL | PROCESS_QUERY_INFORMATION | PROCESS_QUERY_LIMITED_INFORMATION)

enum { TEST_PATIENCE_MS = 20000 };

struct sandbox {
    bool confines_files;
};

/* A service has a window station of its own, which is open only to its account. A program that uses
 * user32.dll cannot start without one. */
static void open_service_desktop(PSID all_apps)
{
    HWINSTA station = GetProcessWindowStation();
    USEROBJECTFLAGS flags = { 0 };
    if (!GetUserObjectInformationW(station, UOI_FLAGS, &flags, sizeof flags, NULL) ||
        flags.dwFlags & WSF_VISIBLE)
        return;
    app_rule_apply_to_object(&(struct app_rule){ .sid = all_apps, .rights = STATION_RIGHTS },
                             station);
    app_rule_apply_to_object(&(struct app_rule){ .sid = all_apps, .rights = DESKTOP_RIGHTS },
                             GetThreadDesktop(GetCurrentThreadId()));
}

/* Whether one of Windows' own programs gets through its start-up with such a token. Security
 * software that loads itself into every process can prevent that. */
static bool can_start_restricted(void)
{
    wchar_t directory[MAX_PATH] = L"", program[2 * MAX_PATH];
    GetSystemDirectoryW(directory, COUNT(directory));
    swprintf(program, COUNT(program), L"%ls\\whoami.exe", directory);
    struct job_start start = {
        .program = program, .directory = directory, .line = "whoami", .token = app_token_new("")
    };
    if (!start.token)
        return false;
    int pid = job_start(&start);
    DWORD status = 0;
    CloseHandle(start.token);
    if (!pid)
        return true; /* which says nothing of the token */
    WaitForSingleObject(tree_root(pid), TEST_PATIENCE_MS);
    GetExitCodeProcess(tree_root(pid), &status);
    tree_close(pid);
    return (status & ERROR_SEVERITY_ERROR) != ERROR_SEVERITY_ERROR;
}

static bool has_access_lists(void)
{
    DWORD features = 0;
    return GetVolumeInformationW(NULL, NULL, 0, NULL, NULL, &features, NULL, 0) &&
           features & FILE_PERSISTENT_ACLS;
}

/* Closes the data directory and the daemon's memory to apps, since both hold keys. */
static bool close_daemon(void)
{
    struct sid sid;
    PSID all_apps = app_sid(NULL, &sid);
    struct app_rule files = app_rule_closing(all_apps);
    struct app_rule process = { .sid = all_apps,
                                .denies = true,
                                .rights = PROCESS_ALL_ACCESS & ~(DWORD)WATCHING_RIGHTS };
    open_service_desktop(all_apps);
    return has_access_lists() && app_rule_apply_to_path(&files, ".") == 0 &&
           app_rule_apply_to_object(&process, GetCurrentProcess()) == 0;
}

/* The only way to find out is to do it, so the first call does. */
enum confinement confine_ability(void)
{
    static enum confinement ability;
    if (!ability)
        ability = close_daemon() && can_start_restricted() ? CONFINE_FILES_AND_SIGNALS
                                                           : CONFINE_PRIVILEGES;
    return ability;
}

/* Most of the secrets inherit the data directory's denial. BOINC's installer gives some a list of
 * their own. */
struct sandbox *sandbox_new(const struct strings *secrets)
{
    struct sandbox *sandbox = NEW(struct sandbox);
    struct sid sid;
    struct app_rule rule = app_rule_closing(app_sid(NULL, &sid));
    sandbox->confines_files = confine_ability() != CONFINE_PRIVILEGES;
    for (size_t i = 0; sandbox->confines_files && i < secrets->count; i++)
        app_rule_apply_to_path(&rule, secrets->items[i]);
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    free(sandbox);
}

/* An app can turn an empty directory of its own into a junction to any other. */
static bool open_to_app(const struct app_rule *rule, const char *path, struct error *error)
{
    wchar_t *wide = wide_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    free(wide);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return true;
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT)
        return error_set(error, ERR_WRITE, _("%.300s is a link, and is not opened to apps"), path);
    SetLastError(app_rule_apply_to_path(rule, path));
    return !GetLastError() || error_windows(error, ERR_WRITE, path);
}

/* init_data.xml is written before this, and may have a list of its own. The temporary directory's
 * path is as the app sees it, which may be from its slot. */
static bool open_files(const struct launch *launch, PSID project, struct error *error)
{
    struct app_rule rule = app_rule_opening(project, own_sid());
    const char *temporary =
        launch->temporary + (text_starts(launch->temporary, "../../") ? strlen("../../") : 0);
    char *init_data = text_format("%s/init_data.xml", launch->directory);
    bool ok = fs_make_writable(temporary, error) && open_to_app(&rule, launch->directory, error) &&
              open_to_app(&rule, launch->project_directory, error) &&
              open_to_app(&rule, temporary, error) && open_to_app(&rule, init_data, error);
    free(init_data);
    return ok;
}

/* Without restricting SIDs the entries still admit a user whose rights were an administrator's, but
 * an app may well run without them. */
bool confine_job(const struct launch *launch, struct job_start *start, struct error *error)
{
    bool confines_files = launch->sandbox->confines_files;
    struct sid sid;
    struct error cause;
    PSID project = app_sid(launch->project_directory, &sid);
    bool opened =
        open_files(launch, project, &cause) && segment_admit(launch->directory, project, &cause);
    if (!opened && confines_files) {
        *error = cause;
        return error_wrap(error, _("the app cannot be confined"));
    }
    /* Graphics drivers look at windows that are not the app's. */
    start->desktop_limits = DESKTOP_LIMITS | (launch->uses_gpu ? 0 : JOB_OBJECT_UILIMIT_HANDLES);
    start->token = app_token_new(confines_files ? launch->project_directory : NULL);
    return start->token || error_windows(error, ERR_WRITE, _("the app cannot be confined"));
}
