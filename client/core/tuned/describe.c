/* What the tuner has found, in words. The log, managers, boinccmd and the page all show these. */
#include "client/core/tuned/tuned.h"

static const char *app_title(const struct version *version)
{
    const char *name = version->app->user_friendly_name;
    return text_is_empty(name) ? version->app_name : name;
}

void tuning_describe(const struct version *version, const struct tuning *tuning, struct buf *out)
{
    int tasks = tuning->choice.tasks;
    struct tuning_point point = tuner_point(tuning, tasks);
    const char *title = app_title(version);
    if (tasks)
        buf_puts(out, M_("%s: %d at a time, %.2f times the work of %d", title, tasks, point.gain,
                         tuning->base));
    else if (tuning->points > 1)
        buf_puts(out, M_("%s: %d at a time, as without tuning; no other number did more", title,
                         tuning->base));
    else
        buf_puts(out, M_("%s: as without tuning", title));
}

const char *tuning_hold_text(enum tuning_hold hold)
{
    static const char *const texts[] = {
        [TUNING_OFF] = N_("tuning is turned off"),
        [TUNING_BY_USER] = N_("your own settings for this app apply"),
        [TUNING_UNSUITED] = N_("apps of its kind are not tuned"),
        [TUNING_MEMORY_UNKNOWN] = N_("it is not known how much of the GPU's memory is free"),
        [TUNING_MEMORY_SHORT] = N_("the GPU has too little free memory for another task"),
        [TUNING_IN_USE] = N_("the computer is in use, and the GPU may be needed for its display"),
        [TUNING_ALONE] = N_("a task must run alone, for its deadline or after a failure"),
        [TUNING_DEADLINES] = N_("its deadlines leave no time for trials"),
        [TUNING_THROTTLED] = N_("a limit on CPU time, heat or power would spoil a trial"),
        [TUNING_ENDING] = N_("computing is about to end"),
    };
    return texts[hold];
}
