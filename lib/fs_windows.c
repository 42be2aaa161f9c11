/* Files are opened so that others can read, write, rename and delete them meanwhile, as on Unix. A
 * link is a symbolic link or a junction. */
#include <fcntl.h>
#include <io.h>

#include "lib/access_windows.h"
#include "lib/fs_system.h"

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };
enum { COPY_BLOCK = 1 << 20, LONGEST_WAIT_MS = 1024, FIRST_WAIT_MS = 4 };
/* Failures of this file's own, with the bit that Windows leaves to programs. */
enum { FOUND_LINK = APPLICATION_ERROR_MASK, FOUND_NAMESAKE };

enum intent { TO_LOOK, TO_CHANGE, TO_MAKE }; /* the last also makes missing directories */

static bool was_absent(void)
{
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

static bool fail(struct error *error, int code, const char *path)
{
    if (GetLastError() == FOUND_LINK)
        return error_set(error, ERR_OPEN,
                         _("%s: it is a symbolic link, which an app may have made"), path);
    if (GetLastError() == FOUND_NAMESAKE)
        return error_set(error, ERR_FILE_NAME, _("%s: Windows takes this for another file's name"),
                         path);
    return error_windows(error, code != ERR_WRITE && was_absent() ? ERR_NOT_FOUND : code, path);
}

static void free_keeping_error(void *memory)
{
    DWORD failure = GetLastError();
    free(memory);
    SetLastError(failure);
}

static HANDLE find_first(const wchar_t *pattern, WIN32_FIND_DATAW *found)
{
    return FindFirstFileExW(pattern, FindExInfoBasic, found, FindExSearchNameMatch, NULL, 0);
}

static bool find(const wchar_t *path, WIN32_FIND_DATAW *found)
{
    HANDLE search = find_first(path, found);
    return search != INVALID_HANDLE_VALUE && FindClose(search);
}

/* Compressed, deduplicated and cloud files are reparse points too, but stand for no other name. */
static bool is_link(const WIN32_FIND_DATAW *found)
{
    return found->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           (!found->dwReserved0 || IsReparseTagNameSurrogate(found->dwReserved0));
}

static bool is_directory(const WIN32_FIND_DATAW *found)
{
    return found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY && !is_link(found);
}

/* "APP.EXE" and "APPLIC~1.EXE" can be other names of a signed program, which a server must not be
 * able to change through them. */
static bool is_namesake(const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    return wcscmp(wcsrchr(path, '\\') + 1, found->cFileName) != 0;
}

/* Checks the first `length` bytes of a path, and returns the failure or 0. */
static DWORD pass(const char *path, size_t length, bool trusted, enum intent intent)
{
    bool is_last = !path[length], exact = intent != TO_LOOK && fs_is_in_project(path);
    if (is_last ? trusted || !exact : trusted && intent != TO_MAKE)
        return 0;
    char *part = xstrndup(path, length);
    wchar_t *wide = wide_path(part);
    WIN32_FIND_DATAW found;
    DWORD failure = 0;
    if (trusted || !find(wide, &found)) {
        if (intent == TO_MAKE && !is_last && !CreateDirectoryW(wide, NULL))
            failure = GetLastError();
        failure = failure && GetFileAttributesW(wide) == INVALID_FILE_ATTRIBUTES ? failure : 0;
    } else if (!is_last && is_link(&found)) {
        failure = FOUND_LINK;
    } else if (exact && is_namesake(wide, &found)) {
        failure = FOUND_NAMESAKE;
    }
    free(wide);
    free(part);
    return failure;
}

/* The path as the system takes it, once its directories have been checked; or NULL. */
static wchar_t *locate(const char *path, enum intent intent)
{
    bool absolute = *path && (strchr("/\\", *path) || path[1] == ':');
    const char *end = path + (absolute ? strspn(path, "/\\") : 0);
    for (int level = 0;; level++, end++) {
        end += strcspn(end, "/\\");
        DWORD failure =
            pass(path, (size_t)(end - path), absolute || level < TRUSTED_LEVELS, intent);
        if (failure && !absolute) { /* the start of an absolute path need not be a directory */
            SetLastError(failure);
            return NULL;
        }
        if (!*end)
            return wide_path(path);
    }
}

/* Virus scanners and indexers hold a new file for a moment. Starts with `wait` at 0. */
static bool should_retry(DWORD *wait)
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

static void make_writable(const wchar_t *path)
{
    DWORD failure = GetLastError(), attributes = GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    SetLastError(failure);
}

static bool delete_name(const wchar_t *path, bool directory, bool patient)
{
    for (DWORD wait = 0; !(directory ? RemoveDirectoryW : DeleteFileW)(path) && !was_absent();) {
        make_writable(path);
        if ((wait && !patient) || !should_retry(&wait))
            return false;
    }
    return true;
}

static HANDLE open_wide(const wchar_t *path, DWORD rights, DWORD disposition,
                        PSECURITY_DESCRIPTOR descriptor)
{
    SECURITY_ATTRIBUTES security = { sizeof security, descriptor, FALSE };
    /* Else a new file would be made at the end of a link that leads nowhere. */
    DWORD flags =
        disposition == CREATE_NEW ? FILE_FLAG_OPEN_REPARSE_POINT : FILE_FLAG_BACKUP_SEMANTICS;
    HANDLE handle = NULL;
    DWORD wait = 0;
    do
        handle = CreateFileW(path, rights, SHARE_ALL, &security, disposition, flags, NULL);
    while (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION &&
           should_retry(&wait));
    return handle;
}

static HANDLE create(const wchar_t *path, bool private)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (private && wcschr(path, '\\')) {
        wchar_t *directory = xcalloc(wcslen(path) + 1, sizeof *path);
        memcpy(directory, path, (size_t)(wcsrchr(path, '\\') + 1 - path) * sizeof *path);
        descriptor = access_for_private_file(directory);
        free(directory);
    }
    HANDLE handle = open_wide(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, descriptor);
    if (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_EXISTS &&
        delete_name(path, false, true))
        handle = open_wide(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, descriptor);
    DWORD failure = GetLastError();
    LocalFree(descriptor);
    SetLastError(failure);
    return handle;
}

static bool names_link(const wchar_t *path)
{
    WIN32_FIND_DATAW found;
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           find(path, &found) && is_link(&found);
}

static HANDLE open_safely(const char *path, enum fs_access access, enum intent intent)
{
    const DWORD append = FILE_GENERIC_WRITE & ~(DWORD)FILE_WRITE_DATA;
    wchar_t *wide = locate(path, intent);
    HANDLE handle = INVALID_HANDLE_VALUE;
    if (wide && (access == FS_CREATE || access == FS_CREATE_PRIVATE))
        handle = create(wide, access == FS_CREATE_PRIVATE);
    else if (wide && names_link(wide))
        SetLastError(FOUND_LINK);
    else if (wide && access == FS_READ)
        handle = open_wide(wide, GENERIC_READ, OPEN_EXISTING, NULL);
    else if (wide)
        handle = open_wide(wide, append | FILE_READ_ATTRIBUTES, OPEN_ALWAYS, NULL);
    free_keeping_error(wide);
    return handle;
}

static FILE *stream_from(HANDLE handle, enum fs_access access, const char *path,
                         struct error *error)
{
    static const char *const modes[] = {
        [FS_READ] = "rb", [FS_CREATE] = "w+b", [FS_CREATE_PRIVATE] = "w+b", [FS_APPEND] = "ab"
    };
    int code = access == FS_READ ? ERR_OPEN : ERR_WRITE;
    if (handle == INVALID_HANDLE_VALUE) {
        fail(error, code, path);
        return NULL;
    }
    int fd =
        _open_osfhandle((intptr_t)handle, _O_NOINHERIT | (access == FS_APPEND ? _O_APPEND : 0));
    FILE *file = fd < 0 ? NULL : _fdopen(fd, modes[access]);
    if (!file) {
        error_system(error, code, path);
        fd < 0 ? CloseHandle(handle) : _close(fd);
    }
    return file;
}

FILE *fs_open(const char *path, enum fs_access access, struct error *error)
{
    HANDLE handle = open_safely(path, access, access == FS_READ ? TO_LOOK : TO_CHANGE);
    if (handle == INVALID_HANDLE_VALUE && access != FS_READ && was_absent())
        handle = open_safely(path, access, TO_MAKE);
    FILE *file = stream_from(handle, access, path, error);
    BY_HANDLE_FILE_INFORMATION status;
    if (file &&
        (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &status) ||
         status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)) {
        error_set(error, ERR_OPEN, _("%s: it is not a regular file"), path);
        fclose(file);
        return NULL;
    }
    return file;
}

/* It follows links, and takes directories too. */
static HANDLE open_any(const char *path, DWORD rights)
{
    wchar_t *wide = wide_path(path);
    HANDLE handle = open_wide(wide, rights, OPEN_EXISTING, NULL);
    free_keeping_error(wide);
    return handle;
}

FILE *fs_open_through_links(const char *path, struct error *error)
{
    return stream_from(open_any(path, GENERIC_READ), FS_READ, path, error);
}

bool fs_make_parents(const char *path, struct error *error)
{
    wchar_t *wide = locate(path, TO_MAKE);
    bool ok = wide || fail(error, ERR_WRITE, path);
    free(wide);
    return ok;
}

bool fs_system_sync(FILE *file, const char *path, struct error *error)
{
    return FlushFileBuffers(handle_of(file)) || fail(error, ERR_WRITE, path);
}

void fs_write_behind(FILE *file)
{
    (void)file; /* the system's lazy writer does so within seconds */
}

bool fs_seek(FILE *file, int64_t offset)
{
    fpos_t position = offset;
    return fsetpos(file, &position) == 0;
}

void fs_system_keep_mode(FILE *draft, const char *path)
{
    (void)draft, (void)path; /* it has what its directory passes on */
}

bool fs_replace(const char *path, const char *data, size_t size, struct error *error)
{
    wchar_t *wide = wide_path(path), resolved[4096];
    char *target = NULL;
    if (!fs_is_in_project(path) && names_link(wide)) {
        HANDLE handle = open_any(path, 0);
        DWORD length = GetFinalPathNameByHandleW(handle, resolved, COUNT(resolved), 0);
        target = length && length < COUNT(resolved) ? text_from_wide(resolved) : NULL;
        CloseHandle(handle);
    }
    bool ok = fs_replace_target(target ? target : path, data, size, error);
    free(target);
    free(wide);
    return ok;
}

bool fs_system_copy(FILE *in, FILE *out, const char *to, struct error *error)
{
    char *block = xrealloc(NULL, COPY_BLOCK);
    DWORD size = 1, written = 0;
    bool ok = true;
    while (ok && size)
        ok = (ReadFile(handle_of(in), block, COPY_BLOCK, &size, NULL) &&
              WriteFile(handle_of(out), block, size, &written, NULL)) ||
             fail(error, ERR_WRITE, to);
    free(block);
    return ok;
}

static int64_t join_halves(DWORD high, DWORD low)
{
    return (int64_t)high << 32 | low;
}

/* A directory's own record of a file lags behind while the file is open, so a handle is asked. */
static bool read_status(const wchar_t *path, BY_HANDLE_FILE_INFORMATION *status)
{
    HANDLE handle = open_wide(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(handle, status);
    CloseHandle(handle);
    return known;
}

int64_t fs_size(const char *path)
{
    BY_HANDLE_FILE_INFORMATION status;
    wchar_t *wide = locate(path, TO_LOOK);
    bool regular = wide && !names_link(wide) && read_status(wide, &status) &&
                   !(status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    free(wide);
    return regular ? join_halves(status.nFileSizeHigh, status.nFileSizeLow) : -1;
}

double fs_time(const char *path)
{
    const int64_t ticks = 10000000, before_1970 = 11644473600;
    BY_HANDLE_FILE_INFORMATION status;
    wchar_t *wide = wide_path(path);
    bool known = read_status(wide, &status);
    free(wide);
    const FILETIME *time = &status.ftLastWriteTime;
    int64_t seconds =
        known ? join_halves(time->dwHighDateTime, time->dwLowDateTime) / ticks - before_1970 : 0;
    return (double)seconds;
}

bool fs_exists(const char *path)
{
    wchar_t *wide = wide_path(path);
    bool exists = GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES ||
                  GetLastError() == ERROR_SHARING_VIOLATION;
    free(wide);
    return exists;
}

/* Unlike MoveFileEx, this replaces a file that someone has open. Not every file system can. */
static bool move_over_open(const wchar_t *from, const wchar_t *to)
{
    enum { RENAME_INFO_EX = 22, REPLACE = 1, POSIX_SEMANTICS = 2 };
    const DWORD flags = REPLACE | POSIX_SEMANTICS, failure = GetLastError();
    size_t length = wcslen(to) * sizeof *to;
    FILE_RENAME_INFO *order = xcalloc(1, sizeof *order + length);
    memcpy(order, &flags, sizeof flags);
    memcpy((char *)order + offsetof(FILE_RENAME_INFO, FileName), to, length);
    order->FileNameLength = (DWORD)length;
    HANDLE handle = CreateFileW(from, DELETE, SHARE_ALL, NULL, OPEN_EXISTING,
                                FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    bool moved = handle != INVALID_HANDLE_VALUE &&
                 SetFileInformationByHandle(handle, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                            order, (DWORD)(sizeof *order + length));
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    free(order);
    SetLastError(failure);
    return moved;
}

static bool move(const wchar_t *from, const wchar_t *to)
{
    for (DWORD wait = 0; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING);) {
        make_writable(to);
        if (GetLastError() == ERROR_ACCESS_DENIED && move_over_open(from, to))
            return true;
        if (!should_retry(&wait))
            return false;
    }
    return true;
}

bool fs_rename(const char *from, const char *to, struct error *error)
{
    wchar_t *source = locate(from, TO_CHANGE), *target = source ? locate(to, TO_CHANGE) : NULL;
    bool moved = target && move(source, target);
    free_keeping_error(source);
    free_keeping_error(target);
    if (!moved && GetLastError() == ERROR_NOT_SAME_DEVICE)
        return fs_copy(from, to, error) && fs_remove(from, error);
    return moved || fail(error, ERR_WRITE, to);
}

/* Flushing takes the right to write, which an app can withhold, and not every file system flushes
 * a directory. Neither is a failure of the disk. */
bool fs_sync(const char *path, struct error *error)
{
    HANDLE handle = open_any(path, FILE_APPEND_DATA | SYNCHRONIZE);
    struct error fault = { 0 };
    if (handle == INVALID_HANDLE_VALUE || !FlushFileBuffers(handle))
        fail(&fault, ERR_OPEN, path);
    bool ok = fault.code != ERR_NOT_FOUND && fault.code != ERR_DISK;
    if (!ok)
        *error = fault;
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    return ok;
}

bool fs_make_executable(const char *path, struct error *error)
{
    FILE *file = fs_open(path, FS_READ, error); /* any file that can be read can be run */
    return file && fclose(file) == 0;
}

static wchar_t *path_below(const wchar_t *directory, const wchar_t *name)
{
    size_t first = wcslen(directory), second = wcslen(name);
    wchar_t *path = xcalloc(first + second + 2, sizeof *path);
    memcpy(path, directory, first * sizeof *path);
    if (first && path[first - 1] != '\\')
        path[first++] = '\\';
    memcpy(path + first, name, second * sizeof *path);
    return path;
}

struct walk {
    void (*visit)(struct walk *, const wchar_t *path, const WIN32_FIND_DATAW *);
    int depth;
    struct strings *names;
    double size;
    bool fresh; /* sizes come from the files, and not from their directory */
};

static bool walk_through(const wchar_t *directory, struct walk *walk)
{
    WIN32_FIND_DATAW found;
    wchar_t *pattern = path_below(directory, L"*");
    HANDLE search = find_first(pattern, &found);
    free_keeping_error(pattern);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND; /* an empty drive has not even "." */
    walk->depth++;
    do {
        wchar_t *path = path_below(directory, found.cFileName);
        if (wcscmp(found.cFileName, L".") != 0 && wcscmp(found.cFileName, L"..") != 0 &&
            walk->depth <= TREE_DEPTH_LIMIT)
            walk->visit(walk, path, &found);
        free(path);
    } while (FindNextFileW(search, &found));
    walk->depth--;
    return FindClose(search);
}

static void remove_one(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    if (is_directory(found))
        walk_through(path, walk);
    delete_name(path, found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY, false);
}

/* The waiting is for the whole tree, so that it does not grow with the files that are held. */
bool fs_remove(const char *path, struct error *error)
{
    WIN32_FIND_DATAW found;
    wchar_t *wide = locate(path, TO_CHANGE);
    bool gone = !wide && GetLastError() == FOUND_NAMESAKE;
    for (DWORD wait = 0; wide && !gone;) {
        if (!find(wide, &found)) {
            gone = was_absent();
            break;
        }
        if (is_directory(&found))
            walk_through(wide, &(struct walk){ .visit = remove_one });
        gone = delete_name(wide, found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY, false);
        if (!gone && GetLastError() == ERROR_DIR_NOT_EMPTY)
            SetLastError(ERROR_SHARING_VIOLATION);
        if (!gone && !should_retry(&wait))
            break;
    }
    free_keeping_error(wide);
    return gone || fail(error, ERR_WRITE, path);
}

static void add_name(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    (void)path;
    *ARRAY_ADD(walk->names->items, walk->names->count) = text_from_wide(found->cFileName);
}

bool fs_system_list(const char *directory, struct strings *names, struct error *error)
{
    wchar_t *wide = wide_path(directory);
    bool ok = walk_through(wide, &(struct walk){ .visit = add_name, .names = names }) ||
              fail(error, ERR_READ, directory);
    free(wide);
    return ok;
}

/* Apps keep the files that they are writing open. A slot has few files, and a project many. */
static void add_size(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    BY_HANDLE_FILE_INFORMATION status;
    if (is_directory(found))
        walk_through(path, walk);
    else if (walk->fresh && !is_link(found) && read_status(path, &status))
        walk->size += (double)join_halves(status.nFileSizeHigh, status.nFileSizeLow);
    else
        walk->size += (double)join_halves(found->nFileSizeHigh, found->nFileSizeLow);
}

double fs_tree_size(const char *path)
{
    WIN32_FIND_DATAW found = { .dwFileAttributes = FILE_ATTRIBUTE_DIRECTORY }; /* if a drive */
    struct walk walk = { .visit = add_size, .fresh = text_starts(path, "slots") };
    wchar_t *wide = wide_path(path);
    if (find(wide, &found) || fs_exists(path))
        add_size(&walk, wide, &found);
    free(wide);
    return walk.size;
}

double fs_free_space(const char *path, double *total)
{
    ULARGE_INTEGER room = { 0 }, size = { 0 };
    char *directory = fs_size(path) < 0 ? xstrdup(path) : fs_parent(path);
    wchar_t *wide = wide_path(directory), *slashed = path_below(wide, L"");
    GetDiskFreeSpaceExW(slashed, &room, &size, NULL);
    free(slashed);
    free(wide);
    free(directory);
    *total = (double)size.QuadPart;
    return (double)room.QuadPart;
}

/* Blocks past a file's end are given back when it is closed, so it gets the length. */
void fs_reserve(const char *path, int64_t bytes)
{
    struct error unused;
    FILE *file = fs_size(path) >= bytes ? NULL : fs_open(path, FS_CREATE, &unused);
    if (!file)
        return;
    FILE_END_OF_FILE_INFO end = { .EndOfFile.QuadPart = bytes };
    SetFileInformationByHandle(handle_of(file), FileEndOfFileInfo, &end, sizeof end);
    fclose(file);
}

/* As for BOINC, a lock is an open file that others cannot write. Gleaner's holds its process id. */
static HANDLE open_lock(const char *path, DWORD disposition, int *holder)
{
    wchar_t *wide = wide_path(path);
    HANDLE handle = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ, NULL, disposition, 0, NULL);
    DWORD failure = GetLastError();
    *holder = handle == INVALID_HANDLE_VALUE && failure == ERROR_SHARING_VIOLATION ? -1 : 0;
    HANDLE held = *holder ? CreateFileW(wide, GENERIC_READ, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL)
                          : INVALID_HANDLE_VALUE;
    if (held != INVALID_HANDLE_VALUE) {
        char text[16] = "";
        DWORD size = 0;
        int id = 0;
        if (ReadFile(held, text, sizeof text - 1, &size, NULL) && text_to_int(text, &id) && id > 0)
            *holder = id;
        CloseHandle(held);
    }
    free(wide);
    SetLastError(failure);
    return handle;
}

bool fs_lock(const char *path, int *holder, struct error *error)
{
    HANDLE handle = open_lock(path, OPEN_ALWAYS, holder);
    if (handle == INVALID_HANDLE_VALUE)
        return error_windows(error, ERR_OPEN, path);
    char text[16];
    DWORD size = (DWORD)snprintf(text, sizeof text, "%lu", GetCurrentProcessId());
    if (WriteFile(handle, text, size, &size, NULL))
        SetEndOfFile(handle);
    return true;
}

int fs_lock_holder(const char *path)
{
    int holder = 0;
    HANDLE handle = open_lock(path, OPEN_EXISTING, &holder);
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    return holder ? -1 : 0; /* what an app has written there is not to be believed */
}
