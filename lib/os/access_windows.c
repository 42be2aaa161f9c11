#include "lib/os/access_windows.h"

#include <aclapi.h>
#include <sddl.h>

static bool is_public_group(PSID sid)
{
    static const WELL_KNOWN_SID_TYPE groups[] = { WinWorldSid,
                                                  WinAuthenticatedUserSid,
                                                  WinBuiltinUsersSid,
                                                  WinBuiltinGuestsSid,
                                                  WinInteractiveSid,
                                                  WinNetworkSid,
                                                  WinAnonymousSid,
                                                  WinLocalSid,
                                                  WinBuiltinAnyPackageSid,
                                                  WinAccountDomainUsersSid };
    for (size_t i = 0; i < COUNT(groups); i++)
        if (IsWellKnownSid(sid, groups[i]))
            return true;
    return false;
}

static void add_entry(struct buf *list, char kind, DWORD rights, PSID sid)
{
    char *name = NULL;
    if (ConvertSidToStringSidA(sid, &name))
        buf_printf(list, "(%c;OICI;0x%lx;;;%s)", kind, rights, name);
    LocalFree(name);
}

char *access_without_public_groups(const ACL *old, bool *was_public)
{
    struct buf list = { 0 };
    buf_puts(&list, "D:P");
    *was_public = !old; /* a missing list lets everyone in */
    void *found = NULL;
    for (DWORD i = 0; old && i < old->AceCount && GetAce((ACL *)old, i, &found); i++) {
        ACCESS_ALLOWED_ACE *entry = found; /* one that denies has the same layout */
        BYTE type = entry->Header.AceType;
        if (type != ACCESS_ALLOWED_ACE_TYPE && type != ACCESS_DENIED_ACE_TYPE)
            continue;
        PSID sid = &entry->SidStart;
        if (is_public_group(sid))
            *was_public |= type == ACCESS_ALLOWED_ACE_TYPE;
        else if (entry->Header.AceFlags & OBJECT_INHERIT_ACE &&
                 !IsWellKnownSid(sid, WinCreatorOwnerSid))
            add_entry(&list, type == ACCESS_ALLOWED_ACE_TYPE ? 'A' : 'D', entry->Mask, sid);
    }
    add_entry(&list, 'A', FILE_ALL_ACCESS, own_sid());
    buf_puts(&list, "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)");
    return buf_take(&list);
}

static char *closed_list_of(const wchar_t *directory, bool *was_public)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *old = NULL;
    GetNamedSecurityInfoW(directory, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &old,
                          NULL, &descriptor);
    char *list = access_without_public_groups(old, was_public);
    LocalFree(descriptor);
    return list;
}

/* Parses SDDL, and frees the text. */
static PSECURITY_DESCRIPTOR descriptor_from(char *text)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, &descriptor,
                                                              NULL))
        abort();
    free(text);
    return descriptor;
}

PSECURITY_DESCRIPTOR access_for_private_file(const wchar_t *directory)
{
    bool was_public = false;
    char *list = closed_list_of(directory, &was_public);
    if (was_public)
        return descriptor_from(list);
    free(list);
    return NULL;
}

/* Private files have access lists of their own, which the reset replaces with the directory's.
 * The owner is changed too, since an owner can always change the list back. */
bool access_close_directory(const char *path, const char *account, bool keep_named,
                            struct error *error)
{
    const SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION |
                                       PROTECTED_DACL_SECURITY_INFORMATION;
    wchar_t *wide = wide_from(path);
    bool unused = false;
    char *list =
        keep_named ? closed_list_of(wide, &unused) : access_without_public_groups(NULL, &unused);
    PSECURITY_DESCRIPTOR descriptor =
        descriptor_from(text_format("O:BA%s(A;OICI;FA;;;%s)", list, account));
    PSID owner = NULL;
    ACL *closed = NULL;
    BOOL present = FALSE, defaulted = FALSE;
    GetSecurityDescriptorOwner(descriptor, &owner, &defaulted);
    GetSecurityDescriptorDacl(descriptor, &present, &closed, &defaulted);
    DWORD failure = SetNamedSecurityInfoW(wide, SE_FILE_OBJECT, parts, owner, NULL, closed, NULL);
    if (!failure)
        failure = TreeResetNamedSecurityInfoW(wide, SE_FILE_OBJECT, parts, owner, NULL, closed,
                                              NULL, FALSE, NULL, ProgressInvokeNever, NULL);
    LocalFree(descriptor);
    free(list);
    free(wide);
    SetLastError(failure);
    return !failure || error_windows(error, ERR_WRITE, path);
}
