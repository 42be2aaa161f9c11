/* libuv's own file events always include IN_MODIFY, so every commit to the database would wake the
 * loop. This asks inotify only for names that come and go, and for the saving of the files. */
#include <limits.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "client/config/watch_system.h"

enum { NAMES = IN_CREATE | IN_MOVED_TO, SAVES = IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF };

struct sentry {
    uv_poll_t poll;
    int fd, top;        /* the watch on the data directory */
    bool awaits_target; /* of a link, in the data directory */
    struct watch *watch;
};

/* Where a symbolic link points, or NULL if the path is none. */
static char *target_of(const char *path)
{
    char target[PATH_MAX] = { 0 };
    const char *slash = strrchr(path, '/');
    if (readlink(path, target, sizeof target - 1) <= 0)
        return NULL;
    return *target == '/'
               ? xstrdup(target)
               : text_format("./%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, target);
}

static int arm_nearest(const struct sentry *sentry, const char *path)
{
    char *rest = xstrdup(path), *slash = NULL;
    uint32_t mask = SAVES;
    int number = -1;
    while ((number = inotify_add_watch(sentry->fd, rest, mask)) < 0 &&
           (slash = strrchr(rest, '/'))) {
        *slash = '\0';
        mask = NAMES | IN_ONESHOT;
    }
    free(rest);
    return number;
}

/* A symbolic link is followed, so a file in /etc is watched where it is. For one that is absent,
 * the nearest directory that exists is. */
void sentry_arm(struct sentry *sentry, const char *path)
{
    char *target = target_of(path);
    arm_nearest(sentry, path);
    if (target && arm_nearest(sentry, target) == sentry->top) {
        inotify_add_watch(sentry->fd, ".", NAMES | IN_DELETE); /* as it was */
        sentry->awaits_target = true;
    }
    free(target);
}

static void on_events(uv_poll_t *poll, int status, int kinds)
{
    (void)status, (void)kinds;
    const struct sentry *sentry = poll->data;
    struct watch *watch = sentry->watch;
    alignas(struct inotify_event) char bytes[4096];
    ssize_t size = read(sentry->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (event->len ? index_find(&watch->config->files, event->name) != NULL
                       : event->mask != IN_IGNORED)
            watch_look_within(watch, SETTLE);
        else if (event->wd != sentry->top || sentry->awaits_target ||
                 (event->len && text_equal(event->name, "projects")))
            watch_look_within(watch, REST);
    }
}

struct sentry *sentry_open(uv_loop_t *loop, struct watch *watch, struct error *error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int top = fd < 0 ? -1 : inotify_add_watch(fd, ".", NAMES | IN_DELETE);
    if (top < 0)
        error_system(error, ERR_OPEN, "inotify");
    struct sentry *sentry = NEW(struct sentry);
    *sentry = (struct sentry){ .poll.data = sentry, .fd = fd, .top = top, .watch = watch };
    if (fd >= 0 && uv_poll_init(loop, &sentry->poll, fd) == 0)
        uv_poll_start(&sentry->poll, UV_READABLE, on_events);
    return sentry;
}

void sentry_close(struct sentry *sentry)
{
    if (sentry->fd < 0) {
        free(sentry);
        return;
    }
    handle_close_and_free(&sentry->poll);
    close(sentry->fd);
}
