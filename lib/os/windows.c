#include "lib/os/windows.h"

#include <io.h>

wchar_t *wide_from(const char *text)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = xcalloc((size_t)size + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

char *text_from_wide(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = xcalloc((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

wchar_t *wide_path(const char *path)
{
    static const wchar_t drive[] = L"\\\\?\\", share[] = L"\\\\?\\UNC";
    wchar_t *given = wide_from(path);
    DWORD room = GetFullPathNameW(given, 0, NULL, NULL) + 2;
    wchar_t *whole = xcalloc(room + COUNT(share), sizeof *whole), *full = whole + COUNT(share);
    GetFullPathNameW(given, room, full, NULL);
    free(given);
    bool is_share = full[0] == '\\' && full[1] == '\\';
    if (*full && !(is_share && (full[2] == '?' || full[2] == '.')))
        memcpy(whole, is_share ? share : drive, is_share ? sizeof share : sizeof drive);
    full += is_share && *whole;
    memmove(whole + wcslen(whole), full, (wcslen(full) + 1) * sizeof *full);
    return whole;
}

/* Backslashes are doubled only before a quotation mark. */
void command_line_add(struct buf *line, const char *word)
{
    buf_puts(line, " \"");
    for (const char *at = word; *at; at++) {
        char next = at[strspn(at, "\\")];
        if (!next || next == '"')
            buf_putc(line, '\\');
        buf_putc(line, *at);
    }
    buf_putc(line, '"');
}

enum { OVER_QUOTA = 1295 }; /* ERROR_DISK_QUOTA_EXCEEDED, which mingw lacks */

static bool is_disk_fault(DWORD failure)
{
    static const DWORD faults[] = { ERROR_DISK_FULL,   ERROR_HANDLE_DISK_FULL,
                                    OVER_QUOTA,        ERROR_WRITE_PROTECT,
                                    ERROR_CRC,         ERROR_IO_DEVICE,
                                    ERROR_WRITE_FAULT, ERROR_NOT_READY };
    for (size_t i = 0; i < COUNT(faults); i++)
        if (failure == faults[i])
            return true;
    return false;
}

bool error_windows(struct error *error, int code, const char *subject)
{
    DWORD failure = GetLastError();
    wchar_t wide[256] = L"";
    /* The text may be sent to a server, so it is English if this Windows has that. */
    const DWORD languages[] = { MAKELANGID(LANG_ENGLISH, SUBLANG_ENGLISH_US), 0 };
    for (size_t i = 0; i < COUNT(languages) && !*wide; i++)
        FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                           FORMAT_MESSAGE_MAX_WIDTH_MASK,
                       NULL, failure, languages[i], wide, COUNT(wide), NULL);
    char *text = text_from_wide(wide);
    size_t length = strlen(text);
    while (length && strchr(". \r\n", text[length - 1]))
        length--;
    code = is_disk_fault(failure) ? ERR_DISK : code;
    if (length)
        error_set(error, code, "%.*s", (int)length, text);
    else
        error_set(error, code, "Windows error %lu", failure);
    free(text);
    if (subject)
        error_wrap(error, "%s", subject);
    SetLastError(failure);
    return false;
}

HANDLE handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(_fileno(file)); /* NOLINT(performance-no-int-to-ptr) */
}

char *registry_text(const wchar_t *key, const wchar_t *name)
{
    wchar_t text[4096];
    DWORD size = sizeof text;
    return RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ, NULL, text, &size) == 0
               ? text_from_wide(text)
               : NULL;
}

static BOOL CALLBACK read_user(INIT_ONCE *once, void *user, void **unused)
{
    (void)once, (void)unused;
    HANDLE token = NULL;
    DWORD size = 0;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
        !GetTokenInformation(token, TokenUser, user, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE,
                             &size))
        abort();
    return CloseHandle(token);
}

PSID own_sid(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static struct {
        TOKEN_USER head;
        char room[SECURITY_MAX_SID_SIZE];
    } user;
    InitOnceExecuteOnce(&once, read_user, &user, NULL);
    return user.head.User.Sid;
}

ACL *own_acl_make(struct own_acl *room)
{
    SID system = { SID_REVISION, 1, { SECURITY_NT_AUTHORITY }, { SECURITY_LOCAL_SYSTEM_RID } };
    ACL *acl = (ACL *)room;
    InitializeAcl(acl, sizeof *room, ACL_REVISION);
    AddAccessAllowedAce(acl, ACL_REVISION, GENERIC_ALL, own_sid());
    AddAccessAllowedAce(acl, ACL_REVISION, GENERIC_ALL, &system);
    return acl;
}
