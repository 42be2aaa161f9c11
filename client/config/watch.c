#include "client/config/watch_system.h"

void watch_renew(struct watch *watch)
{
    bool changed = false;
    INDEX_EACH (file, &watch->config->files, struct config_memory) {
        sentry_arm(watch->sentry, file->path);
        changed |= config_restamp(file);
    }
    if (changed)
        watch->changed(watch->context);
}

static void on_settled(uv_timer_t *timer)
{
    watch_renew(timer->data);
}

void watch_look_within(struct watch *watch, double seconds)
{
    if (!uv_is_active((uv_handle_t *)&watch->timer) ||
        (double)uv_timer_get_due_in(&watch->timer) > 1000 * seconds)
        timer_after(&watch->timer, on_settled, seconds);
}

struct watch *watch_open(uv_loop_t *loop, struct config *config, void (*changed)(void *),
                         void *context)
{
    struct error error = { 0 };
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){
        .timer.data = watch, .config = config, .changed = changed, .context = context
    };
    uv_timer_init(loop, &watch->timer);
    watch->sentry = sentry_open(loop, watch, &error);
    if (error.code)
        log_say(config->log, LOG_INFO, NULL,
                _("Saved settings will apply only after boinccmd --read_cc_config: %s"),
                error.message);
    return watch;
}

void watch_close(struct watch *watch)
{
    sentry_close(watch->sentry);
    handle_close_and_free(&watch->timer);
}
