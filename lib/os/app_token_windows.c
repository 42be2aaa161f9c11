#include "lib/os/app_token_windows.h"

static const WELL_KNOWN_SID_TYPE privileged_groups[] = { WinBuiltinAdministratorsSid,
                                                         WinBuiltinPowerUsersSid,
                                                         WinBuiltinBackupOperatorsSid };

static const WELL_KNOWN_SID_TYPE public_groups[] = { WinWorldSid, WinBuiltinUsersSid,
                                                     WinRestrictedCodeSid };

static PSID well_known(WELL_KNOWN_SID_TYPE type, struct sid *sid)
{
    DWORD size = sizeof *sid;
    CreateWellKnownSid(type, NULL, sid, &size);
    return sid;
}

/* The logon session's SID opens its desktop and its directory of named objects. */
static PSID logon_sid(struct sid *sid)
{
    struct {
        TOKEN_GROUPS head;
        struct sid sid;
    } logon;
    DWORD size = 0;
    HANDLE own = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &own))
        return NULL;
    bool found = GetTokenInformation(own, TokenLogonSid, &logon, sizeof logon, &size) &&
                 logon.head.GroupCount && CopySid(sizeof *sid, sid, logon.head.Groups[0].Sid);
    CloseHandle(own);
    return found ? sid : NULL;
}

static void add_sid(struct restricting_sids *sids, PSID sid)
{
    if (sid)
        sids->items[sids->count++] = (SID_AND_ATTRIBUTES){ sid, 0 };
}

void app_token_list_sids(const char *project, struct restricting_sids *sids)
{
    sids->count = 0;
    for (size_t i = 0; i < COUNT(public_groups); i++)
        add_sid(sids, well_known(public_groups[i], &sids->room[sids->count]));
    add_sid(sids, logon_sid(&sids->room[sids->count]));
    add_sid(sids, app_sid(NULL, &sids->room[sids->count]));
    add_sid(sids, app_sid(project, &sids->room[sids->count]));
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

/* An app must be able to open its own token, threads and pipes. By default they would be open to
 * none of its restricting SIDs, and for an administrator only to a group that it has lost. */
static bool open_own_objects(HANDLE token, const char *project)
{
    struct own_acl own;
    struct sid sid;
    struct app_rule rule = { .sid = app_sid(project, &sid), .rights = GENERIC_ALL };
    TOKEN_DEFAULT_DACL standard = { app_rule_apply(&rule, own_acl_make(&own)) };
    bool ok = SetTokenInformation(token, TokenDefaultDacl, &standard, sizeof standard);
    free(standard.DefaultDacl);
    rule.user = own_sid();
    if (ok)
        SetLastError(app_rule_apply_to_object(&rule, token));
    return ok && !GetLastError();
}

HANDLE app_token_new(const char *project)
{
    struct sid sids[COUNT(privileged_groups)];
    SID_AND_ATTRIBUTES groups[COUNT(privileged_groups)];
    for (size_t i = 0; i < COUNT(groups); i++)
        groups[i] = (SID_AND_ATTRIBUTES){ well_known(privileged_groups[i], &sids[i]), 0 };
    struct restricting_sids restricting = { 0 };
    if (project)
        app_token_list_sids(project, &restricting);
    HANDLE own = NULL, token = NULL;
    bool ok =
        OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &own) &&
        CreateRestrictedToken(own, DISABLE_MAX_PRIVILEGE, COUNT(groups), groups, 0, NULL,
                              restricting.count, project ? restricting.items : NULL, &token) &&
        open_own_objects(token, project) && lower_integrity(token);
    DWORD failure = GetLastError();
    if (own)
        CloseHandle(own);
    if (token && !ok)
        CloseHandle(token);
    SetLastError(failure);
    return ok ? token : NULL;
}
