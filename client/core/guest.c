/* Gives way to the host's owner: to their input, their programs and their battery. */
#include <math.h>

#include "client/core/internal.h"

#define HEAT_PERIOD 2.0
#define TERMINAL_PERIOD 4.0
#define KEEN_PERIOD 10.0
#define CALM_PERIOD 60.0
#define IDLE_PERIOD 600.0
#define LOAD_PATIENCE 60.0 /* a load, or a calm, counts once it has lasted this long */
#define SAMPLE_WEIGHT_MOST 20.0
#define PROGRAM_GRACE 20.0 /* a game's launcher ends a moment before the game starts */
#define BLIND_NOTICE "input"

static double part_of(double percent)
{
    return percent > 0 && percent < 100 ? percent / 100 : 1;
}

static struct limits limits_when(const struct prefs *prefs, bool in_use)
{
    if (in_use)
        return (struct limits){ part_of(prefs->max_ncpus_pct), part_of(prefs->cpu_usage_limit),
                                part_of(prefs->ram_max_used_busy_pct),
                                prefs->suspend_cpu_usage / 100 };
    return (struct limits){ part_of(prefs->niu_max_ncpus_pct), part_of(prefs->niu_cpu_usage_limit),
                            part_of(prefs->ram_max_used_idle_pct),
                            prefs->niu_suspend_cpu_usage / 100 };
}

struct limits client_limits(const struct client *client)
{
    struct limits limits = limits_when(&client->settings.prefs, client->guest.in_use);
    if (client->tariff.quiet)
        limits.cpus = fmin(limits.cpus, part_of(client->settings.own.quiet_ncpus_pct));
    return limits;
}

static double memory_limit(const struct client *client, double (*choose)(double, double))
{
    const struct prefs *prefs = &client->settings.prefs;
    double memory = client->machine.info.m_nbytes;
    return memory > 0
               ? memory * choose(limits_when(prefs, true).memory, limits_when(prefs, false).memory)
               : INFINITY;
}

double client_memory_limit(const struct client *client)
{
    return memory_limit(client, fmax);
}

double client_memory_assured(const struct client *client)
{
    return memory_limit(client, fmin);
}

static bool is_auto(const struct client *client, enum activity activity)
{
    return client_mode(client, activity) == MODE_AUTO;
}

static bool gpus_are_auto(const struct client *client)
{
    bool any = false;
    for (int r = CPU + 1; r < client->workload.resource_count; r++)
        any |= client->workload.resources[r].count > 0;
    return any && is_auto(client, ACTIVITY_GPU);
}

/* Whether the owner would notice at once if their input went unseen. */
static bool input_is_vital(const struct client *client)
{
    const struct prefs *prefs = &client->settings.prefs;
    struct limits used = limits_when(prefs, true), unused = limits_when(prefs, false);
    return used.cpus != unused.cpus || used.cpu_time != unused.cpu_time ||
           (gpus_are_auto(client) && !prefs->run_gpu_if_user_active) ||
           (is_auto(client, ACTIVITY_TASKS) &&
            (!prefs->run_if_user_active || prefs->suspend_if_no_recent_input > 0));
}

static bool has_jobs(const struct client *client)
{
    for (size_t i = 0; i < client_project_count(client); i++)
        if (client->workload.suppliers[i]->jobs)
            return true;
    return false;
}

struct watchlist client_watchlist(const struct client *client)
{
    const struct settings *settings = &client->settings;
    const struct manners *guest = &client->guest;
    struct limits used = limits_when(&settings->prefs, true);
    struct limits unused = limits_when(&settings->prefs, false);
    struct watchlist list = { .load_limit = client_limits(client).load };
    bool automatic = is_auto(client, ACTIVITY_TASKS), working = has_jobs(client);
    bool vital = input_is_vital(client);
    if (vital || (working && (used.memory != unused.memory || used.load != unused.load)))
        list.senses |= SENSE_INPUT;
    if (automatic && working && list.load_limit > 0)
        list.senses |= SENSE_LOAD;
    if (automatic && (!settings->prefs.run_on_batteries || settings->own.min_battery_pct > 0))
        list.senses |= SENSE_POWER;
    if ((automatic && settings->options.exclusive_app.count) ||
        (gpus_are_auto(client) && settings->options.exclusive_gpu_app.count))
        list.senses |= SENSE_PROGRAMS;
    if (automatic && settings->own.min_free_memory_pct > 0 && working)
        list.senses |= SENSE_MEMORY;
    if (!settings->options.no_gpus)
        list.senses |= SENSE_GPUS;
    bool keen = vital || list.senses & SENSE_PROGRAMS || guest->busy || guest->load_doubt > 0 ||
                (guest->readings.has_battery && !settings->prefs.run_on_batteries) ||
                memory_is_tight(client);
    list.period = keen ? KEEN_PERIOD : working ? CALM_PERIOD : IDLE_PERIOD;
    if (vital && working && !guest->in_use && guest->readings.needs_polling)
        list.period = TERMINAL_PERIOD;
    if (working && heat_is_limited(client) && !client_suspend_reason(client, ACTIVITY_TASKS)) {
        const struct own_settings *own = &settings->own;
        list.senses |= own->max_cpu_temperature > 0 ? SENSE_CPU_HEAT : 0;
        list.senses |= own->max_gpu_temperature > 0 || own->max_gpu_watts > 0 ? SENSE_CARDS : 0;
        list.period = HEAT_PERIOD;
    }
    if (client_mode(client, ACTIVITY_TASKS) == MODE_NEVER || client->quitting)
        list.senses = 0;
    return list;
}

static void judge_load(struct client *client)
{
    struct manners *guest = &client->guest;
    const struct readings *readings = &guest->readings;
    double limit = client_limits(client).load;
    if (!(client_watchlist(client).senses & SENSE_LOAD)) {
        guest->busy = false;
        guest->load_doubt = 0;
    } else if (readings->has_load && (readings->load > limit) == guest->busy) {
        guest->load_doubt = 0;
    } else if (readings->has_load) {
        guest->load_doubt += fmin(readings->span, SAMPLE_WEIGHT_MOST);
    }
    if (guest->load_doubt >= LOAD_PATIENCE - SLACK) {
        guest->busy = !guest->busy;
        guest->load_doubt = 0;
    }
}

/* The name outlasts the program by the grace. */
static void judge_program(char *name, const char *last, size_t size, double *grace, double span)
{
    *grace = *name ? PROGRAM_GRACE : *grace - span;
    if (!*name && *grace > 0)
        memcpy(name, last, size);
}

static void tell_of_blindness(struct client *client)
{
    bool blind = client->guest.readings.blind && input_is_vital(client);
    if (blind == client->guest.said_blind)
        return;
    client->guest.said_blind = blind;
    const char *text =
        client->guest.readings.has_no_terminals
            ? _("The keyboard and the mouse cannot be watched, so this computer never counts as in "
                "use")
            : _("The keyboard and the mouse cannot be watched, so only typing in a terminal counts "
                "as use of this computer. Add the daemon's user to the group \"input\"");
    say_standing(client, BLIND_NOTICE, blind ? text : NULL);
}

static enum suspend_reason reason_for_tasks(const struct client *client)
{
    const struct settings *settings = &client->settings;
    const struct manners *guest = &client->guest;
    const struct readings *readings = &guest->readings;
    double absence = 60 * settings->prefs.suspend_if_no_recent_input;
    if (readings->on_batteries && !settings->prefs.run_on_batteries)
        return SUSPEND_BATTERIES;
    if (readings->on_batteries && readings->charge < settings->own.min_battery_pct)
        return SUSPEND_BATTERY_LOW;
    if (guest->in_use && !settings->prefs.run_if_user_active)
        return SUSPEND_IN_USE;
    if (absence > 0 && readings->sees_input && readings->idle > absence)
        return SUSPEND_NO_INPUT;
    if (*readings->program && settings->options.exclusive_app.count)
        return SUSPEND_EXCLUSIVE_APP;
    return guest->busy && client_limits(client).load > 0 ? SUSPEND_CPU_BUSY : SUSPEND_NONE;
}

static enum suspend_reason reason_for_gpus(const struct client *client)
{
    if (*client->guest.readings.gpu_program && client->settings.options.exclusive_gpu_app.count)
        return SUSPEND_EXCLUSIVE_APP;
    return client->guest.in_use && !client->settings.prefs.run_gpu_if_user_active ? SUSPEND_IN_USE
                                                                                  : SUSPEND_NONE;
}

static void announce(struct client *client, const struct manners *old)
{
    const struct manners *guest = &client->guest;
    if (guest->in_use != old->in_use && client->log->flags.idle_detection_debug)
        say(client, NULL, LOG_INFO, "[idle_detection] the computer is %s",
            guest->in_use ? "in use" : "not in use");
    if (guest->tasks != old->tasks && is_auto(client, ACTIVITY_TASKS))
        say(client, NULL, LOG_INFO,
            guest->tasks ? _("Suspending computation: %s") : _("Resuming computation"),
            suspend_reason_text((int)guest->tasks));
    if (guest->gpu != old->gpu && gpus_are_auto(client))
        say(client, NULL, LOG_INFO,
            guest->gpu ? _("Suspending GPU computation: %s") : _("Resuming GPU computation"),
            suspend_reason_text((int)guest->gpu));
}

bool guest_decide(struct client *client)
{
    struct manners *guest = &client->guest, old = *guest;
    guest->in_use = guest->readings.has_input &&
                    guest->readings.idle < 60 * client->settings.prefs.idle_time_to_run;
    guest->tasks = reason_for_tasks(client);
    guest->gpu = reason_for_gpus(client);
    announce(client, &old);
    tell_of_blindness(client);
    return guest->in_use != old.in_use || guest->tasks != old.tasks || guest->gpu != old.gpu;
}

void guest_on_readings(struct client *client, const struct readings *fresh)
{
    struct manners *guest = &client->guest;
    struct readings *readings = &guest->readings, last = *readings;
    *readings = *fresh;
    judge_program(readings->program, last.program, sizeof last.program, &guest->program_grace,
                  fresh->span);
    judge_program(readings->gpu_program, last.gpu_program, sizeof last.gpu_program,
                  &guest->gpu_program_grace, fresh->span);
    judge_load(client);
    heat_judge(client, client_watchlist(client).senses & (SENSE_CPU_HEAT | SENSE_CARDS));
    bool memory_changed = memory_judge(client);
    if (guest_decide(client) || memory_changed)
        machine_refresh(client);
}
