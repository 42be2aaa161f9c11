/* Windows tells only of changes anywhere in a directory, and not of a file's closing. So a thread
 * for each file sifts them, and the loop sleeps on. */
#include "client/run/saves.h"

#include <stdatomic.h>

#include "lib/list.h"
#include "lib/text.h"
#include "lib/windows.h"
#include "lib/work.h"

enum { LOOK_MS = 100, STACK_SIZE = 64 << 10 };

struct watch {
    struct link link;
    struct saves *saves;
    int id;
    wchar_t *path;
    HANDLE stop, changes, thread;
    atomic_bool saved;
};

struct saves {
    uv_async_t news;
    SRWLOCK lock;
    struct list watches;
    int last_id;
    void (*saved)(void *, int);
    void *context;
};

enum file_state { FILE_EMPTY, FILE_BEING_WRITTEN, FILE_SAVED };

static enum file_state look_at(const wchar_t *path)
{
    WIN32_FILE_ATTRIBUTE_DATA facts;
    if (!GetFileAttributesExW(path, GetFileExInfoStandard, &facts) ||
        !(facts.nFileSizeLow | facts.nFileSizeHigh))
        return FILE_EMPTY;
    HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return FILE_BEING_WRITTEN;
    CloseHandle(file);
    return FILE_SAVED;
}

/* The pause bounds the cost of an app that writes all the time. */
static DWORD WINAPI sift(void *context)
{
    struct watch *watch = context;
    const HANDLE events[] = { watch->stop, watch->changes };
    for (enum file_state state; (state = look_at(watch->path)) != FILE_SAVED;)
        if ((state == FILE_EMPTY &&
             (WaitForMultipleObjects(COUNT(events), events, FALSE, INFINITE) != WAIT_OBJECT_0 + 1 ||
              !FindNextChangeNotification(watch->changes))) ||
            WaitForSingleObject(watch->stop, LOOK_MS) != WAIT_TIMEOUT)
            return 0;
    watch->saved = true;
    uv_async_send(&watch->saves->news);
    return 0;
}

static void end_watch(struct watch *watch)
{
    if (watch->thread) {
        SetEvent(watch->stop);
        WaitForSingleObject(watch->thread, INFINITE);
        CloseHandle(watch->thread);
    }
    if (watch->changes != INVALID_HANDLE_VALUE)
        FindCloseChangeNotification(watch->changes);
    CloseHandle(watch->stop);
    free(watch->path);
    free(watch);
}

/* Ends the watch of that id, or of that path, or else one that has news. Returns its id, or 0. */
static int take(struct saves *saves, int id, const wchar_t *path)
{
    struct watch *found = NULL;
    AcquireSRWLockExclusive(&saves->lock);
    LIST_EACH (watch, &saves->watches, struct watch, link)
        if (id ? watch->id == id : path ? wcscmp(watch->path, path) == 0 : watch->saved)
            found = watch;
    if (found)
        list_remove(&saves->watches, &found->link);
    ReleaseSRWLockExclusive(&saves->lock);
    id = found ? found->id : 0;
    if (found)
        end_watch(found);
    return id;
}

static void on_news(uv_async_t *news)
{
    struct saves *saves = news->data;
    for (int id; (id = take(saves, 0, NULL));)
        saves->saved(saves->context, id);
}

struct saves *saves_open(uv_loop_t *loop, void (*saved)(void *, int), void *context)
{
    struct saves *saves = NEW(struct saves);
    *saves = (struct saves){ .news.data = saves, .saved = saved, .context = context };
    InitializeSRWLock(&saves->lock);
    uv_async_init(loop, &saves->news, on_news);
    return saves;
}

static HANDLE watch_directory_of(wchar_t *path)
{
    wchar_t *last = wcsrchr(path, '\\');
    *last = '\0';
    HANDLE changes = FindFirstChangeNotificationW(
        path, FALSE,
        FILE_NOTIFY_CHANGE_SIZE | FILE_NOTIFY_CHANGE_LAST_WRITE | FILE_NOTIFY_CHANGE_FILE_NAME);
    *last = '\\';
    return changes;
}

/* A file that holds something already could not be taken, and would be reported again and again. */
int saves_await(struct saves *saves, const char *path)
{
    struct watch *watch = NEW(struct watch);
    watch->saves = saves;
    watch->path = wide_path(path);
    take(saves, 0, watch->path);
    watch->stop = CreateEventW(NULL, TRUE, FALSE, NULL);
    watch->changes = watch_directory_of(watch->path);
    AcquireSRWLockExclusive(&saves->lock);
    if (watch->stop && watch->changes != INVALID_HANDLE_VALUE && look_at(watch->path) != FILE_SAVED)
        watch->thread =
            CreateThread(NULL, STACK_SIZE, sift, watch, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    int id = watch->id = watch->thread ? ++saves->last_id : -1;
    if (id > 0)
        list_append(&saves->watches, &watch->link);
    ReleaseSRWLockExclusive(&saves->lock);
    if (id < 0)
        end_watch(watch);
    return id;
}

void saves_forget(struct saves *saves, int id)
{
    if (id > 0)
        take(saves, id, NULL);
}

void saves_close(struct saves *saves)
{
    handle_close_and_free(&saves->news);
}
