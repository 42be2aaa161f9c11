/* Resolves paths on Windows, and refuses those that lead through a link or use a file's
 * alias. */
#include "lib/os/fs_system.h"
#include "lib/os/fs_windows.h"

enum { LONGEST_WAIT_MS = 1024, FIRST_WAIT_MS = 4 };

bool name_was_absent(void)
{
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

bool name_error(struct error *error, int code, const char *path)
{
    if (GetLastError() == FOUND_LINK)
        return error_set(error, ERR_OPEN,
                         _("%s: it is a symbolic link, which an app may have made"), path);
    if (GetLastError() == FOUND_ALIAS)
        return error_set(error, ERR_FILE_NAME, _("%s: Windows takes this for another file's name"),
                         path);
    return error_windows(error, code != ERR_WRITE && name_was_absent() ? ERR_NOT_FOUND : code,
                         path);
}

void free_keeping_error(void *memory)
{
    DWORD failure = GetLastError();
    free(memory);
    SetLastError(failure);
}

HANDLE name_find_first(const wchar_t *pattern, WIN32_FIND_DATAW *found)
{
    return FindFirstFileExW(pattern, FindExInfoBasic, found, FindExSearchNameMatch, NULL, 0);
}

bool name_find(const wchar_t *path, WIN32_FIND_DATAW *found)
{
    HANDLE search = name_find_first(path, found);
    return search != INVALID_HANDLE_VALUE && FindClose(search);
}

/* Compressed, deduplicated and cloud files are reparse points too, but are not links to another
 * file. */
bool entry_is_link(const WIN32_FIND_DATAW *found)
{
    return found->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           (!found->dwReserved0 || IsReparseTagNameSurrogate(found->dwReserved0));
}

bool entry_is_directory(const WIN32_FIND_DATAW *found)
{
    return found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY && !entry_is_link(found);
}

/* "APP.EXE" and "APPLIC~1.EXE" can be other names of a signed program, which a server must not be
 * able to change through them. */
static bool is_alias(const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    return wcscmp(wcsrchr(path, '\\') + 1, found->cFileName) != 0;
}

/* Checks the first `length` bytes of a path, and returns the failure or 0. */
static DWORD check_prefix(const char *path, size_t length, bool trusted, enum intent intent)
{
    bool is_last = !path[length], exact = intent != TO_LOOK && fs_is_in_project(path);
    if (is_last ? trusted || !exact : trusted && intent != TO_MAKE)
        return 0;
    char *part = xstrndup(path, length);
    wchar_t *wide = wide_path(part);
    WIN32_FIND_DATAW found;
    DWORD failure = 0;
    if (trusted || !name_find(wide, &found)) {
        if (intent == TO_MAKE && !is_last && !CreateDirectoryW(wide, NULL))
            failure = GetLastError();
        failure = failure && GetFileAttributesW(wide) == INVALID_FILE_ATTRIBUTES ? failure : 0;
    } else if (!is_last && entry_is_link(&found)) {
        failure = FOUND_LINK;
    } else if (exact && is_alias(wide, &found)) {
        failure = FOUND_ALIAS;
    }
    free(wide);
    free(part);
    return failure;
}

wchar_t *name_locate(const char *path, enum intent intent)
{
    bool absolute = *path && (strchr("/\\", *path) || path[1] == ':');
    const char *end = path + (absolute ? strspn(path, "/\\") : 0);
    for (int level = 0;; level++, end++) {
        end += strcspn(end, "/\\");
        DWORD failure =
            check_prefix(path, (size_t)(end - path), absolute || level < TRUSTED_LEVELS, intent);
        if (failure && !absolute) { /* the start of an absolute path need not be a directory */
            SetLastError(failure);
            return NULL;
        }
        if (!*end)
            return wide_path(path);
    }
}

bool name_is_link(const wchar_t *path)
{
    WIN32_FIND_DATAW found;
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           name_find(path, &found) && entry_is_link(&found);
}

wchar_t *name_below(const wchar_t *directory, const wchar_t *name)
{
    size_t first = wcslen(directory), second = wcslen(name);
    wchar_t *path = xcalloc(first + second + 2, sizeof *path);
    memcpy(path, directory, first * sizeof *path);
    if (first && path[first - 1] != '\\')
        path[first++] = '\\';
    memcpy(path + first, name, second * sizeof *path);
    return path;
}

bool name_should_retry(DWORD *wait)
{
    DWORD failure = GetLastError();
    *wait = *wait ? 4 * *wait : FIRST_WAIT_MS;
    if (*wait > LONGEST_WAIT_MS ||
        (failure != ERROR_SHARING_VIOLATION && failure != ERROR_ACCESS_DENIED &&
         failure != ERROR_LOCK_VIOLATION))
        return false;
    Sleep(*wait);
    return true;
}

void name_make_writable(const wchar_t *path)
{
    DWORD failure = GetLastError(), attributes = GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    SetLastError(failure);
}

bool name_delete(const wchar_t *path, bool directory, bool patient)
{
    for (DWORD wait = 0;
         !(directory ? RemoveDirectoryW : DeleteFileW)(path) && !name_was_absent();) {
        name_make_writable(path);
        if ((wait && !patient) || !name_should_retry(&wait))
            return false;
    }
    return true;
}
