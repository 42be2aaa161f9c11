#include "lib/os/app_access_windows.h"

#include <aclapi.h>

/* The SIDs are S-1-0-TAG for all apps, and S-1-0-TAG-A-B-C-D for a project. Windows gives no
 * account a SID under that authority. */
enum { TAG = 0x476c6e72, PROJECT_PARTS = 4, DIGITS_IN_PART = 8 };
enum { INHERITABLE = OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE, NEW_ENTRIES_MOST = 5 };

static SID_IDENTIFIER_AUTHORITY authority = { SECURITY_NULL_SID_AUTHORITY };

PSID app_sid(const char *project, struct sid *room)
{
    InitializeSid(room, &authority, project ? 1 + PROJECT_PARTS : 1);
    *GetSidSubAuthority(room, 0) = TAG;
    struct hex128 digest = md5_of_pair(text_or_empty(project), "");
    for (DWORD i = 0; project && i < PROJECT_PARTS; i++) {
        char part[DIGITS_IN_PART + 1] = "";
        memcpy(part, digest.text + (size_t)i * DIGITS_IN_PART, DIGITS_IN_PART);
        *GetSidSubAuthority(room, 1 + i) = strtoul(part, NULL, 16);
    }
    return room;
}

static bool is_app_sid(PSID sid)
{
    return memcmp(GetSidIdentifierAuthority(sid), &authority, sizeof authority) == 0 &&
           *GetSidSubAuthorityCount(sid) && *GetSidSubAuthority(sid, 0) == TAG;
}

struct app_rule app_rule_closing(PSID all_apps)
{
    return (struct app_rule){ all_apps, true, FILE_ALL_ACCESS, FILE_ALL_ACCESS, NULL };
}

struct app_rule app_rule_opening(PSID project, PSID user)
{
    /* NOLINTNEXTLINE(misc-redundant-expression): the three share their standard rights */
    const DWORD use = FILE_GENERIC_READ | FILE_GENERIC_WRITE | FILE_GENERIC_EXECUTE;
    return (struct app_rule){ project, false, use, use | DELETE, user };
}

/* An entry that denies has the same layout. NULL past the last. */
static ACCESS_ALLOWED_ACE *entry_at(const ACL *list, DWORD place)
{
    void *entry = NULL;
    return list && place < list->AceCount && GetAce((ACL *)list, place, &entry) ? entry : NULL;
}

/* NULL for the rarer kinds of entry, whose layout differs. */
static PSID sid_of(ACCESS_ALLOWED_ACE *entry)
{
    BYTE type = entry->Header.AceType;
    return type == ACCESS_ALLOWED_ACE_TYPE || type == ACCESS_DENIED_ACE_TYPE ? &entry->SidStart
                                                                             : NULL;
}

static bool is_inherited(const ACCESS_ALLOWED_ACE *entry)
{
    return entry->Header.AceFlags & INHERITED_ACE;
}

/* Whether an earlier rule has made it. */
static bool is_replaced(const struct app_rule *rule, ACCESS_ALLOWED_ACE *entry)
{
    PSID sid = sid_of(entry);
    if (!sid || is_inherited(entry))
        return false;
    return is_app_sid(sid) || (rule->user && EqualSid(sid, rule->user) &&
                               (entry->Mask == rule->rights || entry->Mask == rule->inside));
}

/* The first entry for any app is the one that counts. */
static bool holds_already(const struct app_rule *rule, const ACL *list)
{
    ACCESS_ALLOWED_ACE *entry = NULL;
    for (DWORD i = 0; (entry = entry_at(list, i)); i++) {
        PSID sid = sid_of(entry);
        if (sid && (is_app_sid(sid) || EqualSid(sid, rule->sid)))
            return EqualSid(sid, rule->sid);
    }
    return false;
}

static void add_entries(ACL *list, const struct app_rule *rule, PSID sid)
{
    BOOL(WINAPI * add)
    (ACL *, DWORD, DWORD, DWORD, PSID) =
        rule->denies ? AddAccessDeniedAceEx : AddAccessAllowedAceEx;
    add(list, ACL_REVISION, 0, rule->rights, sid);
    if (rule->inside)
        add(list, ACL_REVISION, INHERITABLE | INHERIT_ONLY_ACE, rule->inside, sid);
}

/* Copies the entries that deny of their own, or else all the others. */
static void copy_entries(ACL *list, const struct app_rule *rule, const ACL *old, bool denials)
{
    ACCESS_ALLOWED_ACE *entry = NULL;
    for (DWORD i = 0; (entry = entry_at(old, i)); i++) {
        bool is_denial = entry->Header.AceType == ACCESS_DENIED_ACE_TYPE && !is_inherited(entry);
        if (is_denial == denials && !is_replaced(rule, entry))
            AddAce(list, old->AclRevision, MAXDWORD, entry, entry->Header.AceSize);
    }
}

/* Windows expects an object's own denials first, and what it inherits last. */
ACL *app_rule_apply(const struct app_rule *rule, const ACL *old)
{
    if (holds_already(rule, old))
        return NULL;
    SID everyone = { SID_REVISION, 1, { SECURITY_WORLD_SID_AUTHORITY }, { SECURITY_WORLD_RID } };
    size_t size = (old ? old->AclSize : sizeof(ACL)) +
                  NEW_ENTRIES_MOST * (sizeof(ACCESS_ALLOWED_ACE) + sizeof(struct sid));
    ACL *list = xcalloc(1, size);
    InitializeAcl(list, (DWORD)size, old ? old->AclRevision : ACL_REVISION);
    copy_entries(list, rule, old, true);
    add_entries(list, rule, rule->sid);
    if (rule->user)
        add_entries(list, rule, rule->user);
    copy_entries(list, rule, old, false);
    if (!old) /* a missing list lets everyone in */
        AddAccessAllowedAceEx(list, ACL_REVISION, rule->inside ? INHERITABLE : 0, GENERIC_ALL,
                              &everyone);
    return list;
}

DWORD app_rule_apply_to_path(const struct app_rule *rule, const char *path)
{
    wchar_t *wide = wide_path(path);
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *old = NULL;
    DWORD failure = GetNamedSecurityInfoW(wide, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                          NULL, &old, NULL, &descriptor);
    ACL *list = failure ? NULL : app_rule_apply(rule, old);
    if (list)
        failure = SetNamedSecurityInfoW(wide, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                                        list, NULL);
    free(list);
    LocalFree(descriptor);
    free(wide);
    return failure;
}

/* Window stations and desktops are objects of the kernel too. */
DWORD app_rule_apply_to_object(const struct app_rule *rule, HANDLE object)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *old = NULL;
    DWORD failure = GetSecurityInfo(object, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                                    &old, NULL, &descriptor);
    ACL *list = failure ? NULL : app_rule_apply(rule, old);
    if (list)
        failure = SetSecurityInfo(object, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                                  list, NULL);
    free(list);
    LocalFree(descriptor);
    return failure;
}
