/* The preferences that suspend by the clock: hours of the day, and the cap on transfers. */
#include <math.h>

#include "client/core/command.h"
#include "client/core/internal.h"

#define REPORT_AHEAD (30 * 60.0) /* of a suspension, so that finished work does not sit it out */
#define MEGABYTE 1048576.0

enum { THURSDAY = 4 /* 1 January 1970 */, TRAFFIC_DAYS_KEPT = 366 };

static double local_time(const struct client *client)
{
    return client->now + client->machine.info.timezone;
}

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

bool schedule_lets_compute(const struct client *client, double time)
{
    return !is_off(&client->settings.prefs, time + client->machine.info.timezone, false);
}

bool schedule_has_hours(const struct client *client)
{
    const struct prefs *prefs = &client->settings.prefs;
    bool any = prefs->start_hour != prefs->end_hour || prefs->net_start_hour != prefs->net_end_hour;
    for (size_t i = 0; i < WEEKDAYS; i++)
        any |= prefs->days[i].has_tasks || prefs->days[i].has_network;
    return any;
}

/* The seconds until is_off may next change. The time zone can at any whole hour. */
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

static int today(const struct client *client)
{
    return (int)(local_time(client) / DAY);
}

void command_count_traffic(struct client *client, struct traffic_day amount)
{
    struct traffic *traffic = &client->traffic;
    size_t place = 0;
    amount.when = amount.when ? amount.when : today(client);
    while (place < traffic->count && traffic->days[place].when > amount.when)
        place++;
    if (place < traffic->count && traffic->days[place].when == amount.when) {
        traffic->days[place].up += amount.up;
        traffic->days[place].down += amount.down;
        return;
    }
    (void)ARRAY_ADD(traffic->days, traffic->count);
    memmove(&traffic->days[place + 1], &traffic->days[place],
            (traffic->count - 1 - place) * sizeof amount);
    traffic->days[place] = amount;
    traffic->count -= traffic->count > TRAFFIC_DAYS_KEPT;
}

static bool is_over_cap(const struct client *client)
{
    const struct prefs *prefs = &client->settings.prefs;
    const struct traffic *traffic = &client->traffic;
    if (prefs->daily_xfer_limit_mb <= 0 || prefs->daily_xfer_period_days <= 0)
        return false;
    double bytes = 0;
    for (size_t i = 0; i < traffic->count; i++)
        if (today(client) - traffic->days[i].when < prefs->daily_xfer_period_days)
            bytes += traffic->days[i].up + traffic->days[i].down;
    return bytes > prefs->daily_xfer_limit_mb * MEGABYTE;
}

static void announce(struct client *client, const struct curfew *old, const struct curfew *new)
{
    if (old->tasks != new->tasks && client_mode(client, ACTIVITY_TASKS) == MODE_AUTO)
        say(client, NULL, LOG_INFO,
            new->tasks ? _("Suspending computation: time of day") : _("Resuming computation"));
    if (old->network != new->network && client_mode(client, ACTIVITY_NETWORK) == MODE_AUTO)
        say(client, NULL, LOG_INFO,
            new->network == SUSPEND_TRANSFER_CAP
                ? _("Suspending network activity: the transfer limit is reached")
            : new->network ? _("Suspending network activity: time of day")
                           : _("Resuming network activity"));
}

double schedule_review(struct client *client)
{
    const struct prefs *prefs = &client->settings.prefs;
    double time = local_time(client), wait = INFINITY;
    struct curfew curfew = { 0 }, old = client->curfew;
    if (schedule_has_hours(client)) {
        curfew.tasks = is_off(prefs, time, false) ? SUSPEND_TIME_OF_DAY : SUSPEND_NONE;
        curfew.network = is_off(prefs, time, true) ? SUSPEND_TIME_OF_DAY : SUSPEND_NONE;
        curfew.imminent = (!curfew.tasks && is_off(prefs, time + REPORT_AHEAD, false)) ||
                          (!curfew.network && is_off(prefs, time + REPORT_AHEAD, true));
        wait = fmin(steady_for(prefs, time), steady_for(prefs, time + REPORT_AHEAD));
    }
    if (!curfew.network && is_over_cap(client)) {
        curfew.network = SUSPEND_TRANSFER_CAP;
        wait = fmin(wait, DAY - fmod(time, DAY) + SLACK);
    }
    if (curfew.tasks != old.tasks || curfew.network != old.network ||
        curfew.imminent != old.imminent) {
        announce(client, &old, &curfew);
        client->curfew = curfew;
        machine_refresh(client);
    }
    return client->now + wait;
}
