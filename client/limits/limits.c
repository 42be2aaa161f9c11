/* Puts the single limits together into one verdict, by the table in causes.def. */
#include <math.h>

#include "client/limits/parts.h"

static const struct cause causes[] = {
#define CAUSE(activity, traits, number, condition, until, detail, text, remedy) \
    { ACTIVITY_##activity, traits, number, text, remedy },
#include "client/limits/causes.def"
#undef CAUSE
};

static bool is_never(const struct limits_input *in, enum activity activity)
{
    return in->quitting || mode_in_force(&in->machine->modes[activity]) == MODE_NEVER;
}

static double snooze_end(const struct limits_input *in, enum activity activity)
{
    const struct mode *mode = &in->machine->modes[activity];
    return mode->permanent == MODE_NEVER ? 0 : mode->until;
}

static bool user_is_long_gone(const struct readings *sensed, const struct prefs *prefs)
{
    return prefs->suspend_if_no_recent_input > 0 && sensed->sees_input &&
           sensed->idle > 60 * prefs->suspend_if_no_recent_input;
}

static bool cpu_is_busy(const struct limits *limits)
{
    return limits->user.cpu_busy && limits->verdict.allowance.load > 0;
}

/* The first cause in the table that holds now, among those of `activities` (one bit each). */
static struct suspension first_cause(const struct limits *limits, const struct limits_input *in,
                                     const struct time_limits *hours, unsigned activities)
{
    const struct prefs *prefs = &in->settings->prefs;
    const struct options *options = &in->settings->options;
    const struct own_settings *own = &in->settings->own;
    const struct readings *sensed = &limits->user.readings;
    const struct price_schedule *prices = &limits->prices;
    const struct verdict *verdict = &limits->verdict;
    const struct cause *cause = causes;
#define CAUSE(activity, traits, number, condition, until, detail, text, remedy)    \
    if (activities >> ACTIVITY_##activity & 1 &&                                   \
        ((traits)&IN_ANY_MODE || is_auto(in, ACTIVITY_##activity)) && (condition)) \
        return (struct suspension){ cause, until, detail };                        \
    cause++;
#include "client/limits/causes.def"
#undef CAUSE
    return (struct suspension){ 0 };
}

static bool verdicts_differ(const struct verdict *a, const struct verdict *b)
{
    bool differ = a->in_use != b->in_use || a->quiet_hours != b->quiet_hours ||
                  a->pause_is_near != b->pause_is_near || a->gpus_barred != b->gpus_barred;
    for (size_t i = 0; i < ACTIVITIES; i++)
        differ |= a->of[i].cause != b->of[i].cause;
    return differ;
}

struct limits_news limits_review(struct limits *limits, const struct limits_input *in)
{
    enum { TASKS = 1 << ACTIVITY_TASKS, GPU = 1 << ACTIVITY_GPU, NETWORK = 1 << ACTIVITY_NETWORK };
    struct verdict *verdict = &limits->verdict, old = *verdict;
    struct time_limits hours = time_limits_review(in);
    struct limits_news news = price_schedule_review(&limits->prices, in, verdict);
    double delay_end = in->started + in->settings->options.start_delay;
    limits->past_start_delay |= in->started > 0 && in->now >= delay_end;

    verdict->in_use = user_is_active(&limits->user, &in->settings->prefs);
    verdict->allowance = allowance_now(in->settings, verdict->in_use, verdict->quiet_hours);
    verdict->pause_is_near = hours.pause_is_near;
    verdict->of[ACTIVITY_TASKS] = first_cause(limits, in, &hours, TASKS);
    verdict->of[ACTIVITY_GPU] = first_cause(limits, in, &hours, TASKS | GPU);
    verdict->of[ACTIVITY_NETWORK] = first_cause(limits, in, &hours, NETWORK);
    verdict->gpus_barred = first_cause(limits, in, &hours, GPU).cause;
    verdict->warnings[WARN_INPUT] = user_input_warning(&limits->user, in);
    for (size_t kind = 0; kind < THERMAL_KINDS; kind++)
        verdict->warnings[WARN_SENSORS + kind] = heat_warning(&limits->heat, kind);

    news.changed |= verdicts_differ(verdict, &old);
    news.due = fmin(fmin(news.due, hours.due), limits->past_start_delay ? INFINITY : delay_end);
    return news;
}
