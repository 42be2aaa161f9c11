/* libuv's own file events always include IN_MODIFY, so every commit to the database would wake the
 * loop. This asks inotify only for names that come and go, and for the saving of the files. */
#include "client/config/watch.h"

#include <errno.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/work.h"

#define SETTLE 0.2 /* an editor saves in several steps */
#define REST 3.0   /* between looks at a project's directory, where files come and go all day */

enum { NAMES = IN_CREATE | IN_MOVED_TO, SAVES = IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF };

struct watch {
    uv_poll_t poll;
    uv_timer_t timer;
    int fd, top; /* the watch on the data directory */
    struct config *config;
    void (*changed)(void *);
    void *context;
};

/* A symbolic link is followed, so a file in /etc is watched where it is. For one that is absent,
 * the nearest directory that exists is. */
static void arm(const struct watch *watch, const char *path)
{
    char *rest = xstrdup(path), *slash = NULL;
    uint32_t mask = SAVES;
    while (inotify_add_watch(watch->fd, rest, mask) < 0 && (slash = strrchr(rest, '/'))) {
        *slash = '\0';
        mask = NAMES | IN_ONESHOT;
    }
    free(rest);
}

void watch_renew(struct watch *watch)
{
    bool changed = false;
    INDEX_EACH (file, &watch->config->files, struct config_memory) {
        arm(watch, file->path);
        changed |= config_restamp(file);
    }
    if (changed)
        watch->changed(watch->context);
}

static void on_settled(uv_timer_t *timer)
{
    watch_renew(timer->data);
}

static void look_within(struct watch *watch, double seconds)
{
    if (!uv_is_active((uv_handle_t *)&watch->timer) ||
        (double)uv_timer_get_due_in(&watch->timer) > 1000 * seconds)
        timer_after(&watch->timer, on_settled, seconds);
}

static void on_events(uv_poll_t *poll, int status, int kinds)
{
    (void)status, (void)kinds;
    struct watch *watch = poll->data;
    alignas(struct inotify_event) char bytes[4096];
    ssize_t size = read(watch->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        at += (ssize_t)(sizeof *event + event->len);
        if (event->len ? index_find(&watch->config->files, event->name) != NULL
                       : event->mask != IN_IGNORED)
            look_within(watch, SETTLE);
        else if (event->wd != watch->top || (event->len && text_equal(event->name, "projects")))
            look_within(watch, REST);
    }
}

struct watch *watch_open(uv_loop_t *loop, struct config *config, void (*changed)(void *),
                         void *context)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int top = fd < 0 ? -1 : inotify_add_watch(fd, ".", NAMES | IN_DELETE);
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){ .poll.data = watch,
                             .timer.data = watch,
                             .fd = fd,
                             .top = top,
                             .config = config,
                             .changed = changed,
                             .context = context };
    uv_timer_init(loop, &watch->timer);
    if (top < 0)
        log_say(config->log, LOG_INFO, NULL,
                _("Saved settings will apply only after boinccmd --read_cc_config: inotify: %s"),
                strerror(errno));
    if (fd >= 0 && uv_poll_init(loop, &watch->poll, fd) == 0)
        uv_poll_start(&watch->poll, UV_READABLE, on_events);
    return watch;
}

void watch_close(struct watch *watch)
{
    handle_close_and_free(&watch->timer);
    if (watch->fd >= 0) {
        uv_close((uv_handle_t *)&watch->poll, NULL);
        close(watch->fd);
    }
}
