/* What the tuner has found, in words. The log, boinccmd and the page all show these. */
#include "client/core/tuned/tuned.h"

bool tuning_is_shown(const struct version *version, const struct tuning *tuning)
{
    return tuned_uses(version, tuning) && (version->tasks || tuning->points);
}

void tuning_describe(const struct version *version, const struct tuning *tuning, struct buf *out)
{
    const char *name = version->app->user_friendly_name;
    const char *title = text_is_empty(name) ? version->app_name : name;
    if (tuning && tuning->choice.tasks)
        buf_puts(out, M_("%s: %d at a time, %.2f times the work of %d", title, tuning->choice.tasks,
                         tuner_point(tuning, tuning->choice.tasks).gain, tuning->base));
    else if (tuning && tuning->points > 1)
        buf_puts(out, M_("%s: %d at a time, as without tuning", title, tuning->base));
    else
        buf_puts(out, M_("%s: as without tuning", title));
}

static struct message describe_trial(const struct trial *trial)
{
    struct tuning_setting old = trial->sides[INCUMBENT], new = trial->sides[CHALLENGER];
    if (new.tasks != old.tasks)
        return message_format(_("%d at a time is being tried against %d"), new.tasks, old.tasks);
    return message_of(new.placed != old.placed
                          ? N_("keeping its tasks to certain cores is being tried")
                          : N_("leaving the free CPUs to other apps is being tried"));
}

struct strings tuning_notes(const struct version *version, const struct tuning *tuning)
{
    static const char *const holds[] = {
        [TUNING_OFF] = N_("tuning is turned off"),
        [TUNING_BY_USER] = N_("your own settings for this app apply"),
        [TUNING_UNSUITED] = N_("apps of its kind are not tuned"),
        [TUNING_MEMORY_UNKNOWN] = N_("it is not known how much of the GPU's memory is free"),
        [TUNING_MEMORY_SHORT] = N_("the GPU has too little free memory for another task"),
        [TUNING_IN_USE] = N_("the GPU is not shared while the computer is in use"),
        [TUNING_ALONE] = N_("a task must run alone, for its deadline or after a failure"),
        [TUNING_DEADLINES] = N_("its deadlines leave no time for trials"),
        [TUNING_THROTTLED] = N_("a limit on CPU time, heat or power would spoil a trial"),
        [TUNING_ENDING] = N_("computing is about to end"),
    };
    const struct version_tuning *tuned = &version->tuning;
    struct strings notes = { 0 };
    if (tuned->hold)
        strings_add(&notes, message_of(holds[tuned->hold]).text);
    if (!tuning)
        return notes;
    if (tuning->trial.is_on)
        strings_add(&notes, describe_trial(&tuning->trial).text);
    else if (!tuning->rounds && !tuned->hold)
        strings_add(&notes, M_("it is still being measured"));
    if (tuning->ceiling)
        strings_add(&notes,
                    M_("tasks have failed when more than %d shared the GPU", tuning->ceiling));
    if (tuning->choice.reserves)
        strings_add(&notes, M_("the other CPUs are left free, since using them lost more work"));
    if (tuning->choice.placed)
        strings_add(&notes,
                    M_("its tasks are kept to the cores that suit them, for %.2f times the work",
                       tuning->placement_gain));
    if (tuned->cpu_given > 0)
        strings_add(&notes, M_("a task uses %.2f CPUs; its project states %.2f", tuned->cpu_use,
                               tuned->cpus));
    return notes;
}
