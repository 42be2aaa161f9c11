/* Asks the limits for their verdict, and tells the user when it changes. */
#include <math.h>

#include "client/core/tasks/tasks.h"

static struct limits_input limits_input_of(const struct client *client)
{
    struct limits_input in = { .settings = &client->settings,
                               .machine = &client->machine,
                               .traffic = &client->traffic,
                               .now = client->now,
                               .wall_offset = client->wall_offset,
                               .started = client->started,
                               .leave_at = client->allotment.quit_at,
                               .quitting = client->quitting,
                               .finished = client->finished,
                               .shares_cards = client->tuning.shares_cards,
                               .disk_failing = client->disk_failing };
    EACH_PROJECT (project, client)
        in.has_jobs |= project->sched.jobs > 0;
    for (int r = CPU + 1; r < client->workload.resource_count; r++)
        in.has_gpus |= client->workload.resources[r].count > 0;
    return in;
}

struct watchlist client_watchlist(const struct client *client)
{
    struct limits_input in = limits_input_of(client);
    in.memory_is_tight = memory_is_tight(client);
    return limits_watchlist(&client->limits, &in);
}

void suspension_on_readings(struct client *client, const struct readings *readings)
{
    struct limits_input in = limits_input_of(client);
    limits_take_readings(&client->limits, &in, readings);
    if (memory_judge(client))
        machine_changed(client);
}

static double end_snoozes(struct client *client)
{
    double due = INFINITY;
    for (size_t i = 0; i < ACTIVITIES; i++) {
        struct mode *mode = &client->machine.modes[i];
        if (mode->until > client->now) {
            due = fmin(due, mode->until);
        } else if (mode->until > 0) {
            mode->until = 0;
            client->machine_is_stale = true;
        }
    }
    return due;
}

/* The activity's cause, unless it is only inherited: GPUs are suspended whenever all tasks are,
 * which is not announced twice. */
static const struct cause *own_cause(const struct verdict *verdict, enum activity activity)
{
    const struct cause *cause = verdict->of[activity].cause;
    return cause && cause->activity == activity ? cause : NULL;
}

static void announce(struct client *client, const struct verdict *old, bool has_gpus)
{
    static const char *const texts[ACTIVITIES][2] = {
        { N_("Resuming computation"), N_("Suspending computation: %s") },
        { N_("Resuming GPU computation"), N_("Suspending GPU computation: %s") },
        { N_("Resuming network activity"), N_("Suspending network activity: %s") },
    };
    const struct verdict *verdict = &client->limits.verdict;
    if (verdict->in_use != old->in_use)
        TRACE(client, idle_detection_debug, NULL, "[idle_detection] the computer is %s",
              verdict->in_use ? "in use" : "not in use");
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        const struct cause *cause = own_cause(verdict, activity), *was = own_cause(old, activity);
        if (cause != was &&
            (activity != ACTIVITY_GPU || (has_gpus && cause == verdict->of[activity].cause)))
            say(client, NULL, LOG_INFO, texts[activity][cause != NULL],
                cause ? message_of(cause->text).text : "");
    }
}

static void warn(struct client *client, const struct limit_warning *warning)
{
    struct notices *notices = &client->log->notices;
    notices_mark(notices, NULL, warning->subject);
    notices->alert_source = warning->subject;
    if (warning->text)
        say(client, NULL, LOG_ALERT, warning->text, warning->subject);
    notices->alert_source = NULL;
    notices_sweep(notices);
}

double suspension_review(struct client *client)
{
    double due = end_snoozes(client);
    struct verdict old = client->limits.verdict;
    struct limits_input in = limits_input_of(client);
    struct limits_news news = limits_review(&client->limits, &in);
    if (news.changed && !client->quitting)
        announce(client, &old, in.has_gpus);
    for (size_t i = 0; i < WARNINGS; i++)
        if (client->limits.verdict.warnings[i].text != old.warnings[i].text)
            warn(client, &client->limits.verdict.warnings[i]);
    client->machine_is_stale |= news.changed;
    return fmin(due, news.due);
}
