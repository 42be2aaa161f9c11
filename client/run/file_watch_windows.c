/* Windows tells only of changes anywhere in a directory, late if the file is still open, and not of
 * a file's closing. So one timer, on a thread of Windows' pool, asks for the files' sizes, through
 * handles that are in no app's way. The loop sleeps on. */
#include "client/run/file_watch.h"

#include "lib/os/os.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

enum { LOOK_MS = 250, LEEWAY_MS = 50 };

struct file_watch {
    struct link link;
    struct saves *saves;
    char *path;
    HANDLE file;
    int64_t size;
    bool has_news;
    int id;                  /* if its saving is awaited */
    void (*written)(void *); /* otherwise */
    void *context;
};

struct saves {
    uv_async_t news;
    PTP_TIMER timer;
    SRWLOCK lock; /* for the rest */
    struct list watches;
    int last_id;
    void (*saved)(void *, int);
    void *context;
};

static int64_t size_of(HANDLE file)
{
    LARGE_INTEGER size = { 0 };
    GetFileSizeEx(file, &size);
    return size.QuadPart;
}

static HANDLE open_file(const char *path, DWORD access, DWORD sharing)
{
    wchar_t *wide = wide_path(path);
    HANDLE file =
        CreateFileW(wide, access, sharing, NULL, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    free(wide);
    return file;
}

static bool has_no_writer(const char *path)
{
    HANDLE file = open_file(path, GENERIC_READ, SHARE_ALL & ~FILE_SHARE_WRITE);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

static void CALLBACK look(PTP_CALLBACK_INSTANCE instance, void *context, PTP_TIMER timer)
{
    (void)instance, (void)timer;
    struct saves *saves = context;
    AcquireSRWLockExclusive(&saves->lock);
    LIST_EACH (watch, &saves->watches, struct file_watch, link) {
        int64_t size = size_of(watch->file);
        if (size == watch->size || (watch->id && !has_no_writer(watch->path)))
            continue;
        watch->size = size;
        watch->has_news = true;
        uv_async_send(&saves->news);
    }
    ReleaseSRWLockExclusive(&saves->lock);
}

/* These two are called under the lock. */
static void add(struct file_watch *watch)
{
    struct saves *saves = watch->saves;
    list_append(&saves->watches, &watch->link);
    if (saves->watches.count == 1)
        SetThreadpoolTimer(saves->timer, &(FILETIME){ 0 }, LOOK_MS, LEEWAY_MS);
}

static void drop(struct file_watch *watch)
{
    struct saves *saves = watch->saves;
    list_remove(&saves->watches, &watch->link);
    if (!saves->watches.count)
        SetThreadpoolTimer(saves->timer, NULL, 0, 0);
    CloseHandle(watch->file);
    free(watch->path);
    free(watch);
}

/* Copies out one that has news, since whoever is told may end watches. */
static bool take_news(struct saves *saves, struct file_watch *copy)
{
    struct file_watch *found = NULL;
    AcquireSRWLockExclusive(&saves->lock);
    LIST_EACH (watch, &saves->watches, struct file_watch, link)
        found = watch->has_news ? watch : found;
    bool any = found;
    if (found) {
        found->has_news = false;
        *copy = *found;
        if (found->id)
            drop(found);
    }
    ReleaseSRWLockExclusive(&saves->lock);
    return any;
}

static void on_news(uv_async_t *news)
{
    struct saves *saves = news->data;
    for (struct file_watch watch; take_news(saves, &watch);)
        if (watch.id)
            saves->saved(saves->context, watch.id);
        else
            watch.written(watch.context);
}

struct saves *saves_open(uv_loop_t *loop, void (*saved)(void *, int), void *context)
{
    struct saves *saves = NEW(struct saves);
    *saves = (struct saves){ .news.data = saves,
                             .timer = CreateThreadpoolTimer(look, saves, NULL),
                             .saved = saved,
                             .context = context };
    if (!saves->timer)
        abort(); /* out of memory */
    InitializeSRWLock(&saves->lock);
    uv_async_init(loop, &saves->news, on_news);
    return saves;
}

/* A file that cannot be opened never has news. */
static struct file_watch *watch_new(struct saves *saves, const char *path)
{
    struct file_watch *watch = NEW(struct file_watch);
    watch->saves = saves;
    watch->path = xstrdup(path);
    watch->file = open_file(path, FILE_READ_ATTRIBUTES, SHARE_ALL);
    watch->size = size_of(watch->file);
    return watch;
}

int saves_await(struct saves *saves, const char *path)
{
    struct file_watch *watch = watch_new(saves, path);
    if (watch->size && !has_no_writer(path))
        watch->size = 0;
    AcquireSRWLockExclusive(&saves->lock);
    LIST_EACH (old, &saves->watches, struct file_watch, link)
        if (old->id && text_equal(old->path, path))
            drop(old);
    int id = watch->id = ++saves->last_id;
    add(watch);
    ReleaseSRWLockExclusive(&saves->lock);
    return id;
}

void saves_forget(struct saves *saves, int id)
{
    AcquireSRWLockExclusive(&saves->lock);
    LIST_EACH (watch, &saves->watches, struct file_watch, link)
        if (id && watch->id == id)
            drop(watch);
    ReleaseSRWLockExclusive(&saves->lock);
}

struct file_watch *saves_follow(struct saves *saves, const char *path, void (*written)(void *),
                                void *context)
{
    struct file_watch *watch = watch_new(saves, path);
    watch->written = written;
    watch->context = context;
    AcquireSRWLockExclusive(&saves->lock);
    add(watch);
    ReleaseSRWLockExclusive(&saves->lock);
    return watch;
}

void saves_unfollow(struct file_watch *watch)
{
    struct saves *saves = watch->saves;
    AcquireSRWLockExclusive(&saves->lock);
    drop(watch);
    ReleaseSRWLockExclusive(&saves->lock);
}

void saves_close(struct saves *saves)
{
    WaitForThreadpoolTimerCallbacks(saves->timer, TRUE);
    CloseThreadpoolTimer(saves->timer);
    handle_close_and_free(&saves->news);
}
