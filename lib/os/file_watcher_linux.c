/* The file watcher, on inotify. libuv's own file events always include IN_MODIFY, so with those a
 * watch on the data directory would wake the loop at every commit to the database. */
#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/os/os.h"

enum { NEW_NAMES = IN_CREATE | IN_MOVED_TO | IN_DELETE_SELF };
enum { EDITS = IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF }; /* a removal gives IN_ATTRIB */

struct file_watcher {
    uv_poll_t poll;
    int fd, failure; /* the second is the errno that says why the first is -1 */
    file_change_handler *handler;
    void *context;
};

static void on_events(uv_poll_t *poll, int status, int kinds)
{
    (void)status, (void)kinds;
    const struct file_watcher *watcher = poll->data;
    alignas(struct inotify_event) char bytes[4096];
    ssize_t size = read(watcher->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (event->mask != IN_IGNORED)
            watcher->handler(watcher->context, event->wd, event->len ? event->name : NULL);
    }
}

struct file_watcher *file_watcher_new(uv_loop_t *loop, file_change_handler *handler, void *context)
{
    struct file_watcher *watcher = NEW(struct file_watcher);
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    *watcher = (struct file_watcher){ { .data = watcher }, fd, errno, handler, context };
    if (fd >= 0 && uv_poll_init(loop, &watcher->poll, fd) == 0)
        uv_poll_start(&watcher->poll, UV_READABLE, on_events);
    return watcher;
}

/* Watches a file, or if it is missing, the nearest directory above it that exists. Files come and
 * go all day in a project's directory, so a directory reports only once. The exception is the
 * current one, and IN_MASK_CREATE keeps another path to it from changing that. */
static int watch_nearest(int fd, const char *path)
{
    char *rest = xstrdup(path);
    int id = inotify_add_watch(fd, path, EDITS);
    for (char *slash; id < 0 && (slash = strrchr(rest, '/'));) {
        *slash = '\0';
        id = inotify_add_watch(fd, rest, NEW_NAMES | IN_ONESHOT | IN_MASK_CREATE);
        if (id < 0 && errno == EEXIST)
            break;
    }
    free(rest);
    return id < 0 ? inotify_add_watch(fd, ".", NEW_NAMES) : id;
}

/* A link can itself be removed or replaced, and its target may not exist yet. */
static int watch_edits(int fd, const char *path)
{
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) <= 0)
        return watch_nearest(fd, path);
    inotify_add_watch(fd, path, EDITS | IN_DONT_FOLLOW);
    const char *slash = *target == '/' ? NULL : strrchr(path, '/');
    char *whole = text_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, target);
    int id = watch_nearest(fd, whole);
    free(whole);
    return id;
}

int file_watcher_add(struct file_watcher *watcher, const char *path, enum watch_kind kind)
{
    if (watcher->fd < 0) {
        errno = watcher->failure;
        return -1;
    }
    if (kind == WATCH_EDITS)
        return watch_edits(watcher->fd, path);
    uint32_t events = kind == WATCH_SAVE ? IN_CLOSE_WRITE | IN_ONESHOT : IN_MODIFY;
    return inotify_add_watch(watcher->fd, path, events | IN_DONT_FOLLOW);
}

void file_watcher_remove(struct file_watcher *watcher, int id)
{
    inotify_rm_watch(watcher->fd, id);
}

void file_watcher_free(struct file_watcher *watcher)
{
    if (watcher->fd < 0) {
        free(watcher);
        return;
    }
    handle_close_and_free(&watcher->poll);
    close(watcher->fd);
}
