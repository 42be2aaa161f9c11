/* Notices when a file that was read for settings has changed. The file watcher says only when to
 * check, and the files' stamps say whether one really has. */
#include "client/config/config.h"

#define SAVE_DELAY 0.2  /* an editor saves in several steps */
#define OTHER_DELAY 3.0 /* after some other name has appeared, which can happen all day */

struct watch {
    uv_timer_t timer;
    struct file_watcher *watcher;
    struct config *config;
    struct error error; /* why files cannot be watched, once that has been logged */
    void (*changed)(void *);
    void *context;
};

void watch_renew(struct watch *watch)
{
    bool changed = false;
    INDEX_EACH (file, &watch->config->files, struct config_memory) {
        if (file_watcher_add(watch->watcher, file->path, WATCH_EDITS) < 0 && !watch->error.code) {
            error_system(&watch->error, ERR_OPEN, "inotify");
            log_say(watch->config->log, LOG_INFO, NULL,
                    _("Saved settings will apply only after boinccmd --read_cc_config: %s"),
                    watch->error.message);
        }
        changed |= config_restamp(file);
    }
    if (changed)
        watch->changed(watch->context);
}

static void on_timer(uv_timer_t *timer)
{
    watch_renew(timer->data);
}

static void on_change(void *context, int id, const char *name)
{
    (void)id;
    struct watch *watch = context;
    double delay = !name || index_find(&watch->config->files, name) ? SAVE_DELAY : OTHER_DELAY;
    if (!uv_is_active((uv_handle_t *)&watch->timer) ||
        (double)uv_timer_get_due_in(&watch->timer) > 1000 * delay)
        timer_after(&watch->timer, on_timer, delay);
}

struct watch *watch_open(uv_loop_t *loop, struct config *config, void (*changed)(void *),
                         void *context)
{
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){ .timer.data = watch,
                             .watcher = file_watcher_new(loop, on_change, watch),
                             .config = config,
                             .changed = changed,
                             .context = context };
    uv_timer_init(loop, &watch->timer);
    return watch;
}

void watch_close(struct watch *watch)
{
    file_watcher_free(watch->watcher);
    handle_close_and_free(&watch->timer);
}
