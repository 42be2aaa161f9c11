/* The file watcher, by polling. Windows reports changes only for a whole directory, late if the
 * file is still open, and never reports that a file was closed. So a timer on Windows' thread pool
 * checks the files, and wakes the loop only when one has changed. */
#include "lib/os/fs_windows.h"
#include "lib/os/os.h"

enum { APP_PERIOD_MS = 250, EDITS_PERIOD_MS = 600 };

struct watched_file {
    struct link link;
    int id;
    enum watch_kind kind;
    wchar_t *path;
    HANDLE handle; /* kept open unless the file may be replaced; it is in no app's way */
    uint64_t stamp;
    bool changed;
};

struct file_watcher {
    uv_async_t wake;
    PTP_TIMER timer;
    file_change_handler *handler;
    void *context;
    SRWLOCK lock; /* guards the rest */
    struct list files;
    int last_id;
};

static HANDLE open_file(const wchar_t *path, DWORD access, DWORD sharing)
{
    return CreateFileW(path, access, sharing, NULL, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT,
                       NULL);
}

static bool has_no_writer(const wchar_t *path)
{
    HANDLE file = open_file(path, GENERIC_READ, SHARE_ALL & ~FILE_SHARE_WRITE);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

/* A number that changes when the file does, or 0 if the file cannot be opened. Apps only add to
 * their files, so for those the size is enough. */
static uint64_t stamp_of(const struct watched_file *file)
{
    BY_HANDLE_FILE_INFORMATION status;
    LARGE_INTEGER size = { 0 };
    if (file->kind != WATCH_EDITS)
        return GetFileSizeEx(file->handle, &size) ? (uint64_t)size.QuadPart : 0;
    if (!file_read_status(file->path, &status))
        return 0;
    return ((uint64_t)(status.nFileIndexLow + status.nFileSizeLow) << 32) +
           status.ftLastWriteTime.dwLowDateTime;
}

static void CALLBACK check_files(PTP_CALLBACK_INSTANCE instance, void *context, PTP_TIMER timer)
{
    (void)instance, (void)timer;
    struct file_watcher *watcher = context;
    AcquireSRWLockExclusive(&watcher->lock);
    LIST_EACH (file, &watcher->files, struct watched_file, link) {
        uint64_t stamp = stamp_of(file);
        if (stamp == file->stamp || (file->kind == WATCH_SAVE && !has_no_writer(file->path)))
            continue;
        file->stamp = stamp;
        file->changed = true;
        uv_async_send(&watcher->wake);
    }
    ReleaseSRWLockExclusive(&watcher->lock);
}

/* The caller holds the lock. */
static void drop(struct file_watcher *watcher, struct watched_file *file)
{
    list_remove(&watcher->files, &file->link);
    if (!watcher->files.count)
        SetThreadpoolTimer(watcher->timer, NULL, 0, 0);
    if (file->handle)
        CloseHandle(file->handle);
    free(file->path);
    free(file);
}

/* The id of a file whose change is yet to be reported, or 0. The lock is released before each
 * report, since the handler may add and remove files. */
static int take_changed(struct file_watcher *watcher)
{
    int id = 0;
    AcquireSRWLockExclusive(&watcher->lock);
    LIST_EACH (file, &watcher->files, struct watched_file, link) {
        if (!file->changed)
            continue;
        id = file->id;
        file->changed = false;
        if (file->kind == WATCH_SAVE)
            drop(watcher, file);
        break;
    }
    ReleaseSRWLockExclusive(&watcher->lock);
    return id;
}

static void on_wake(uv_async_t *wake)
{
    struct file_watcher *watcher = wake->data;
    for (int id; (id = take_changed(watcher));)
        watcher->handler(watcher->context, id, NULL);
}

struct file_watcher *file_watcher_new(uv_loop_t *loop, file_change_handler *handler, void *context)
{
    struct file_watcher *watcher = NEW(struct file_watcher);
    *watcher = (struct file_watcher){ .wake.data = watcher,
                                      .timer = CreateThreadpoolTimer(check_files, watcher, NULL),
                                      .handler = handler,
                                      .context = context,
                                      .lock = SRWLOCK_INIT };
    if (!watcher->timer)
        abort(); /* out of memory */
    uv_async_init(loop, &watcher->wake, on_wake);
    return watcher;
}

/* The new watch replaces any on the same path. */
int file_watcher_add(struct file_watcher *watcher, const char *path, enum watch_kind kind)
{
    struct watched_file *file = NEW(struct watched_file);
    *file = (struct watched_file){ .kind = kind, .path = wide_path(path) };
    if (kind != WATCH_EDITS)
        file->handle = open_file(file->path, FILE_READ_ATTRIBUTES, SHARE_ALL);
    file->stamp = stamp_of(file);
    if (kind == WATCH_SAVE && file->stamp && !has_no_writer(file->path))
        file->stamp = 0; /* a save is under way, and is still to be reported */
    AcquireSRWLockExclusive(&watcher->lock);
    LIST_EACH (old, &watcher->files, struct watched_file, link)
        if (wcscmp(old->path, file->path) == 0)
            drop(watcher, old);
    int id = file->id = ++watcher->last_id;
    list_append(&watcher->files, &file->link);
    DWORD period = kind == WATCH_EDITS ? EDITS_PERIOD_MS : APP_PERIOD_MS;
    if (watcher->files.count == 1)
        SetThreadpoolTimer(watcher->timer, &(FILETIME){ 0 }, period, period / 5);
    ReleaseSRWLockExclusive(&watcher->lock);
    return id;
}

void file_watcher_remove(struct file_watcher *watcher, int id)
{
    AcquireSRWLockExclusive(&watcher->lock);
    LIST_EACH (file, &watcher->files, struct watched_file, link)
        if (file->id == id)
            drop(watcher, file);
    ReleaseSRWLockExclusive(&watcher->lock);
}

void file_watcher_free(struct file_watcher *watcher)
{
    LIST_EACH (file, &watcher->files, struct watched_file, link)
        file_watcher_remove(watcher, file->id);
    WaitForThreadpoolTimerCallbacks(watcher->timer, TRUE);
    CloseThreadpoolTimer(watcher->timer);
    handle_close_and_free(&watcher->wake);
}
