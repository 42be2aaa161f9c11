/* Confines apps on Windows. They get a copy of the daemon's token that is reduced to a plain
 * user's rights, and a job that keeps them from the desktop. See docs/windows.md. */
#include "client/run/child.h"

#include <aclapi.h>

#define TOKEN_RIGHTS                                                               \
    (TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY | TOKEN_ADJUST_DEFAULT | \
     TOKEN_IMPERSONATE)
#define DESKTOP_LIMITS                                                   \
    (JOB_OBJECT_UILIMIT_DESKTOP | JOB_OBJECT_UILIMIT_DISPLAYSETTINGS |   \
     JOB_OBJECT_UILIMIT_EXITWINDOWS | JOB_OBJECT_UILIMIT_READCLIPBOARD | \
     JOB_OBJECT_UILIMIT_WRITECLIPBOARD | JOB_OBJECT_UILIMIT_SYSTEMPARAMETERS)

static const WELL_KNOWN_SID_TYPE privileged_groups[] = { WinBuiltinAdministratorsSid,
                                                         WinBuiltinPowerUsersSid,
                                                         WinBuiltinBackupOperatorsSid };

struct sandbox {
    HANDLE token;
    DWORD failure; /* why there is none */
};

struct sid {
    DWORD room[SECURITY_MAX_SID_SIZE / sizeof(DWORD)];
};

static PSID well_known(WELL_KNOWN_SID_TYPE type, struct sid *sid)
{
    DWORD size = sizeof *sid;
    CreateWellKnownSid(type, NULL, sid, &size);
    return sid;
}

enum confinement confine_ability(void)
{
    return CONFINE_PRIVILEGES;
}

/* At medium integrity, an app cannot open the process of a daemon that is a service or runs as
 * an administrator. */
static bool lower_integrity(HANDLE token)
{
    struct {
        TOKEN_MANDATORY_LABEL head;
        struct sid sid;
    } label;
    DWORD size = 0;
    if (!GetTokenInformation(token, TokenIntegrityLevel, &label, sizeof label, &size))
        return false;
    DWORD *level = GetSidSubAuthority(label.head.Label.Sid, 0);
    if (*level <= SECURITY_MANDATORY_MEDIUM_RID)
        return true;
    *level = SECURITY_MANDATORY_MEDIUM_RID;
    return SetTokenInformation(token, TokenIntegrityLevel, &label, size);
}

/* By default an administrator's new objects are open to the Administrators group, so an app that
 * is no longer in it could not open even its own threads. */
static bool make_own_objects(HANDLE token)
{
    struct own_acl acl;
    TOKEN_DEFAULT_DACL standard = { own_acl_make(&acl) };
    return SetTokenInformation(token, TokenDefaultDacl, &standard, sizeof standard);
}

static bool restrict_token(HANDLE own, HANDLE *token)
{
    struct sid sids[COUNT(privileged_groups)];
    SID_AND_ATTRIBUTES groups[COUNT(privileged_groups)];
    for (size_t i = 0; i < COUNT(groups); i++)
        groups[i] = (SID_AND_ATTRIBUTES){ well_known(privileged_groups[i], &sids[i]), 0 };
    return CreateRestrictedToken(own, DISABLE_MAX_PRIVILEGE, COUNT(groups), groups, 0, NULL, 0,
                                 NULL, token) &&
           make_own_objects(*token) && lower_integrity(*token);
}

struct sandbox *sandbox_new(const struct strings *secrets)
{
    (void)secrets;
    struct sandbox *sandbox = NEW(struct sandbox);
    HANDLE own = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_RIGHTS, &own) ||
        !restrict_token(own, &sandbox->token))
        sandbox->failure = GetLastError();
    if (own)
        CloseHandle(own);
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    if (sandbox->token)
        CloseHandle(sandbox->token);
    free(sandbox);
}

static bool is_denied(HANDLE token, const wchar_t *directory)
{
    if (!ImpersonateLoggedOnUser(token))
        return false;
    HANDLE opened = CreateFileW(directory, FILE_LIST_DIRECTORY | FILE_ADD_FILE, SHARE_ALL, NULL,
                                OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    bool denied = opened == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED;
    if (!RevertToSelf())
        abort();
    if (opened != INVALID_HANDLE_VALUE)
        CloseHandle(opened);
    return denied;
}

/* Returns 0, or the cause of the failure. */
static DWORD grant_to_user(wchar_t *directory)
{
    /* NOLINTNEXTLINE(misc-redundant-expression): the three share their standard rights */
    EXPLICIT_ACCESSW grant = { GENERIC_READ | GENERIC_WRITE | GENERIC_EXECUTE | DELETE,
                               GRANT_ACCESS,
                               SUB_CONTAINERS_AND_OBJECTS_INHERIT,
                               { 0 } };
    BuildTrusteeWithSidW(&grant.Trustee, own_sid());
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *old = NULL, *wider = NULL;
    DWORD failure = GetNamedSecurityInfoW(directory, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                                          NULL, NULL, &old, NULL, &descriptor);
    if (!failure)
        failure = SetEntriesInAclW(1, &grant, old, &wider);
    if (!failure)
        failure = SetNamedSecurityInfoW(directory, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                        NULL, wider, NULL);
    LocalFree(wider);
    LocalFree(descriptor);
    return failure;
}

/* The daemon may have access to its data directory only as an administrator. Then the app's user
 * is granted access. */
static DWORD admit(HANDLE token, const char *path)
{
    wchar_t *directory = wide_path(path);
    DWORD failure = is_denied(token, directory) ? grant_to_user(directory) : 0;
    free(directory);
    return failure;
}

bool confine_job(const struct launch *launch, struct job_start *start, struct error *error)
{
    const struct sandbox *sandbox = launch->sandbox;
    DWORD failure = sandbox->failure;
    if (!failure)
        failure = admit(sandbox->token, launch->directory);
    if (!failure)
        failure = admit(sandbox->token, launch->project_directory);
    start->token = sandbox->token;
    /* Graphics drivers look at windows that are not the app's. */
    start->desktop_limits = DESKTOP_LIMITS | (launch->uses_gpu ? 0 : JOB_OBJECT_UILIMIT_HANDLES);
    SetLastError(failure);
    return !failure || error_windows(error, ERR_WRITE, _("the app cannot be confined"));
}
