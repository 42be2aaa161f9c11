/* The preferences that suspend by the clock: hours of the day, and the cap on transfers. */
#include <math.h>

#include "client/limits/parts.h"

#define REPORT_AHEAD (30 * 60.0) /* results are reported this long before allowed hours end */
#define MEGABYTE 1048576.0

enum { THURSDAY = 4 /* 1 January 1970 */, DAYS_SEARCHED = 62 };

static struct hours hours_on(const struct prefs *prefs, double time, bool network)
{
    const struct day_prefs *day = &prefs->days[(size_t)(fmax(time, 0) / DAY + THURSDAY) % WEEKDAYS];
    if (network)
        return day->has_network ? day->network
                                : (struct hours){ prefs->net_start_hour, prefs->net_end_hour };
    return day->has_tasks ? day->tasks : (struct hours){ prefs->start_hour, prefs->end_hour };
}

static bool is_off(const struct prefs *prefs, double time, bool network)
{
    struct hours hours = hours_on(prefs, time, network);
    double hour = fmod(time + SLACK, DAY) / HOUR;
    if (hours.start <= hours.end)
        return hours.start < hours.end && (hour < hours.start || hour >= hours.end);
    return hour < hours.start && hour >= hours.end;
}

bool time_limits_let_compute(const struct prefs *prefs, double local_time)
{
    return !is_off(prefs, local_time, false);
}

bool time_limits_are_set(const struct prefs *prefs)
{
    bool any = prefs->start_hour != prefs->end_hour || prefs->net_start_hour != prefs->net_end_hour;
    for (size_t i = 0; i < WEEKDAYS; i++)
        any |= prefs->days[i].has_tasks || prefs->days[i].has_network;
    return any;
}

/* The seconds until is_off may next change. That includes each whole hour, at which the time zone
 * may change. */
static double steady_for(const struct prefs *prefs, double time)
{
    double second = fmod(time, DAY), least = HOUR - fmod(second, HOUR);
    for (int network = 0; network < 2; network++) {
        struct hours hours = hours_on(prefs, time, network);
        if (hours.start * HOUR > second + SLACK)
            least = fmin(least, hours.start * HOUR - second);
        if (hours.end * HOUR > second + SLACK)
            least = fmin(least, hours.end * HOUR - second);
    }
    return fmax(least, SLACK);
}

static bool is_over_cap(const struct prefs *prefs, const struct traffic *traffic, int today)
{
    if (prefs->daily_xfer_limit_mb <= 0 || prefs->daily_xfer_period_days <= 0)
        return false;
    double bytes = 0;
    for (size_t i = 0; i < traffic->count; i++)
        if (today - traffic->days[i].when < prefs->daily_xfer_period_days)
            bytes += traffic->days[i].up + traffic->days[i].down;
    return bytes > prefs->daily_xfer_limit_mb * MEGABYTE;
}

/* The seconds until the allowed hours begin; INFINITY if no day of the week has any. */
static double off_for(const struct prefs *prefs, double time, bool network)
{
    double seconds = 0;
    while (seconds < WEEKDAYS * DAY && is_off(prefs, time + seconds, network))
        seconds += steady_for(prefs, time + seconds);
    return seconds < WEEKDAYS * DAY ? seconds : INFINITY;
}

struct time_limits time_limits_review(const struct limits_input *in)
{
    const struct prefs *prefs = &in->settings->prefs;
    double time = in->now + in->wall_offset + in->machine->info.timezone;
    struct time_limits limits = { .due = INFINITY };
    if (time_limits_are_set(prefs)) {
        double tasks = off_for(prefs, time, false), network = off_for(prefs, time, true);
        limits.tasks_off_until = tasks > 0 ? in->now + tasks : 0;
        limits.network_off_until = network > 0 ? in->now + network : 0;
        limits.pause_is_near = (tasks <= 0 && is_off(prefs, time + REPORT_AHEAD, false)) ||
                               (network <= 0 && is_off(prefs, time + REPORT_AHEAD, true));
        limits.due =
            in->now + fmin(steady_for(prefs, time), steady_for(prefs, time + REPORT_AHEAD));
    }
    for (int day = 0; day < prefs->daily_xfer_period_days && day < DAYS_SEARCHED &&
                      is_over_cap(prefs, in->traffic, (int)(time / DAY) + day);
         day++)
        limits.over_cap_until = in->now + (day + 1) * DAY - fmod(time, DAY) + SLACK;
    limits.due = fmin(limits.due, limits.over_cap_until > 0 ? limits.over_cap_until : INFINITY);
    return limits;
}
