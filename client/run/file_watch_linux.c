#include "client/run/file_watch.h"

#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/os/os.h"

struct saves {
    uv_poll_t poll;
    uv_loop_t *loop;
    int fd;
    void (*saved)(void *, int);
    void *context;
};

struct file_watch {
    uv_fs_event_t event;
    void (*written)(void *);
    void *context;
};

static void on_events(uv_poll_t *poll, int status, int kinds)
{
    (void)status, (void)kinds;
    const struct saves *saves = poll->data;
    alignas(struct inotify_event) char bytes[4096];
    ssize_t size = read(saves->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (event->mask & IN_CLOSE_WRITE)
            saves->saved(saves->context, event->wd);
    }
}

struct saves *saves_open(uv_loop_t *loop, void (*saved)(void *, int), void *context)
{
    struct saves *saves = NEW(struct saves);
    *saves = (struct saves){ .poll.data = saves,
                             .loop = loop,
                             .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                             .saved = saved,
                             .context = context };
    if (saves->fd >= 0 && uv_poll_init(loop, &saves->poll, saves->fd) == 0)
        uv_poll_start(&saves->poll, UV_READABLE, on_events);
    return saves;
}

int saves_await(struct saves *saves, const char *path)
{
    return inotify_add_watch(saves->fd, path, IN_CLOSE_WRITE | IN_ONESHOT | IN_DONT_FOLLOW);
}

void saves_forget(struct saves *saves, int id)
{
    inotify_rm_watch(saves->fd, id);
}

static void on_written(uv_fs_event_t *event, const char *name, int events, int status)
{
    (void)name, (void)events, (void)status;
    const struct file_watch *watch = event->data;
    watch->written(watch->context);
}

struct file_watch *saves_follow(struct saves *saves, const char *path, void (*written)(void *),
                                void *context)
{
    struct file_watch *watch = NEW(struct file_watch);
    *watch = (struct file_watch){ .event.data = watch, .written = written, .context = context };
    uv_fs_event_init(saves->loop, &watch->event);
    uv_fs_event_start(&watch->event, on_written, path, 0);
    return watch;
}

void saves_unfollow(struct file_watch *watch)
{
    handle_close_and_free(&watch->event);
}

void saves_close(struct saves *saves)
{
    int fd = saves->fd;
    if (fd < 0) {
        free(saves);
        return;
    }
    handle_close_and_free(&saves->poll);
    close(fd);
}
