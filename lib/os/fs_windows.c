/* The part of fs.h that is particular to Windows. Files are opened so that others can read,
 * write, rename and delete them meanwhile, as on Unix. */
#include <fcntl.h>
#include <io.h>

#include "lib/os/access_windows.h"
#include "lib/os/fs_system.h"
#include "lib/os/fs_windows.h"

enum { COPY_BLOCK = 1 << 20 };

static HANDLE open_wide(const wchar_t *path, DWORD rights, DWORD disposition,
                        PSECURITY_DESCRIPTOR descriptor)
{
    SECURITY_ATTRIBUTES security = { sizeof security, descriptor, FALSE };
    /* Without the first flag, a dangling link would have the file created at its target. */
    DWORD flags =
        disposition == CREATE_NEW ? FILE_FLAG_OPEN_REPARSE_POINT : FILE_FLAG_BACKUP_SEMANTICS;
    HANDLE handle = NULL;
    DWORD wait = 0;
    do
        handle = CreateFileW(path, rights, SHARE_ALL, &security, disposition, flags, NULL);
    while (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION &&
           name_should_retry(&wait));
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
        name_delete(path, false, true))
        handle = open_wide(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, descriptor);
    DWORD failure = GetLastError();
    LocalFree(descriptor);
    SetLastError(failure);
    return handle;
}

static HANDLE open_safely(const char *path, enum fs_access access, enum intent intent)
{
    const DWORD append = FILE_GENERIC_WRITE & ~(DWORD)FILE_WRITE_DATA;
    wchar_t *wide = name_locate(path, intent);
    HANDLE handle = INVALID_HANDLE_VALUE;
    if (wide && (access == FS_CREATE || access == FS_CREATE_PRIVATE))
        handle = create(wide, access == FS_CREATE_PRIVATE);
    else if (wide && name_is_link(wide))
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
        name_error(error, code, path);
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
    if (handle == INVALID_HANDLE_VALUE && access != FS_READ && name_was_absent())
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
    wchar_t *wide = name_locate(path, TO_MAKE);
    bool ok = wide || name_error(error, ERR_WRITE, path);
    free(wide);
    return ok;
}

bool fs_system_sync(FILE *file, const char *path, struct error *error)
{
    return FlushFileBuffers(handle_of(file)) || name_error(error, ERR_WRITE, path);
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
    (void)draft, (void)path; /* it inherits its directory's access list */
}

bool fs_replace(const char *path, const char *data, size_t size, struct error *error)
{
    wchar_t *wide = wide_path(path), resolved[4096];
    char *target = NULL;
    if (!fs_is_in_project(path) && name_is_link(wide)) {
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
             name_error(error, ERR_WRITE, to);
    free(block);
    return ok;
}

/* A directory's own record of a file lags behind while the file is open, so a handle is asked. */
bool file_read_status(const wchar_t *path, BY_HANDLE_FILE_INFORMATION *status)
{
    HANDLE handle = open_wide(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(handle, status);
    CloseHandle(handle);
    return known;
}

bool paths_are_same_file(const char *first, const char *second)
{
    BY_HANDLE_FILE_INFORMATION a, b;
    wchar_t *wide_first = wide_path(first), *wide_second = wide_path(second);
    bool known = file_read_status(wide_first, &a) && file_read_status(wide_second, &b);
    free(wide_first);
    free(wide_second);
    return known && a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

int64_t fs_size(const char *path)
{
    BY_HANDLE_FILE_INFORMATION status;
    wchar_t *wide = name_locate(path, TO_LOOK);
    bool regular = wide && !name_is_link(wide) && file_read_status(wide, &status) &&
                   !(status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    free(wide);
    return regular ? join_halves(status.nFileSizeHigh, status.nFileSizeLow) : -1;
}

bool fs_status(const char *path, struct fs_status *out, struct error *error)
{
    (void)error;
    BY_HANDLE_FILE_INFORMATION status;
    wchar_t *wide = wide_path(path);
    *out = (struct fs_status){ .size = fs_size(path), .readable = true, .executable = true };
    if (file_read_status(wide, &status))
        out->changed = seconds_of_filetime(status.ftLastWriteTime);
    free(wide);
    return true;
}

double fs_time(const char *path)
{
    const double before_1970 = 11644473600;
    struct fs_status status;
    fs_status(path, &status, &(struct error){ 0 });
    return status.changed > 0 ? floor(status.changed - before_1970) : 0;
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
        name_make_writable(to);
        if (GetLastError() == ERROR_ACCESS_DENIED && move_over_open(from, to))
            return true;
        if (!name_should_retry(&wait))
            return false;
    }
    return true;
}

bool fs_rename(const char *from, const char *to, struct error *error)
{
    wchar_t *source = name_locate(from, TO_CHANGE),
            *target = source ? name_locate(to, TO_CHANGE) : NULL;
    bool moved = target && move(source, target);
    free_keeping_error(source);
    free_keeping_error(target);
    if (!moved && GetLastError() == ERROR_NOT_SAME_DEVICE)
        return fs_copy(from, to, error) && fs_remove(from, error);
    return moved || name_error(error, ERR_WRITE, to);
}

bool fs_link(const char *from, const char *to, struct error *error)
{
    return fs_copy_secret(from, to, error);
}

/* Flushing takes the right to write, which an app can withhold, and not every file system flushes
 * a directory. Neither is a failure of the disk. */
bool fs_sync(const char *path, struct error *error)
{
    HANDLE handle = open_any(path, FILE_APPEND_DATA | SYNCHRONIZE);
    struct error fault = { 0 };
    if (handle == INVALID_HANDLE_VALUE || !FlushFileBuffers(handle))
        name_error(&fault, ERR_OPEN, path);
    bool ok = fault.code != ERR_NOT_FOUND && fault.code != ERR_DISK;
    if (!ok)
        *error = fault;
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    return ok;
}

bool fs_make_readable(const char *path, struct error *error)
{
    FILE *file = fs_open(path, FS_READ, error);
    return file && fclose(file) == 0;
}

bool fs_make_executable(const char *path, struct error *error)
{
    return fs_make_readable(path, error); /* any file that can be read can be run */
}

/* The file is removed, so that the caller makes a new one, which is private. */
bool fs_hide_from_others(const char *path, struct error *error)
{
    return fs_remove(path, error);
}

/* A directory's read-only attribute does not keep files from being made in it. */
bool fs_is_writable(const char *directory)
{
    return fs_exists(directory);
}

bool fs_make_writable(const char *directory, struct error *error)
{
    char *inside = text_format("%s/file", directory);
    bool ok = fs_make_parents(inside, error);
    free(inside);
    return ok;
}

double fs_free_space(const char *path, double *total)
{
    ULARGE_INTEGER room = { 0 }, size = { 0 };
    char *directory = fs_size(path) < 0 ? xstrdup(path) : fs_parent(path);
    wchar_t *wide = wide_path(directory), *slashed = name_below(wide, L"");
    GetDiskFreeSpaceExW(slashed, &room, &size, NULL);
    free(slashed);
    free(wide);
    free(directory);
    *total = (double)size.QuadPart;
    return (double)room.QuadPart;
}

/* Windows frees the blocks past a file's end when it is closed, so the file is made that
 * long. */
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
    return holder ? -1 : 0; /* an app could have written any id into the file */
}

/* A new file has its directory's permissions, as the old one had. */
void fs_keep_public(FILE *draft, const char *path)
{
    (void)draft, (void)path;
}

/* Any account may make a junction, so no link is trusted. */
char *fs_trusted_target(const char *path)
{
    (void)path;
    return NULL;
}
