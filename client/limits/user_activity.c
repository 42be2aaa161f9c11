/* Gives way to the host's owner: to their input, their programs and their battery. */
#include <math.h>

#include "client/limits/parts.h"

/* The seconds between two readings, by what is being watched. */
#define HEAT_PERIOD 2.0
#define TERMINAL_PERIOD 4.0
#define FAST_PERIOD 10.0
#define NORMAL_PERIOD 60.0
#define IDLE_PERIOD 600.0
/* A change in other programs' load counts once it has lasted this long. */
#define LOAD_PATIENCE 60.0
#define SAMPLE_WEIGHT_MOST 20.0
#define PROGRAM_GRACE 20.0 /* a game's launcher ends a moment before the game starts */

static bool gpus_are_auto(const struct limits_input *in)
{
    return in->has_gpus && is_auto(in, ACTIVITY_GPU);
}

/* Whether input changes what runs, so that the owner would notice at once if it were missed. */
static bool input_is_vital(const struct limits_input *in)
{
    const struct prefs *prefs = &in->settings->prefs;
    struct allowance used = allowance_when(prefs, true), unused = allowance_when(prefs, false);
    return used.cpus != unused.cpus || used.cpu_time != unused.cpu_time ||
           (gpus_are_auto(in) && !prefs->run_gpu_if_user_active) ||
           (is_auto(in, ACTIVITY_TASKS) &&
            (!prefs->run_if_user_active || prefs->suspend_if_no_recent_input > 0));
}

struct watchlist limits_watchlist(const struct limits *limits, const struct limits_input *in)
{
    const struct settings *settings = in->settings;
    const struct user_activity *user = &limits->user;
    struct allowance used = allowance_when(&settings->prefs, true);
    struct allowance unused = allowance_when(&settings->prefs, false);
    struct watchlist list = { .load_limit = limits->verdict.allowance.load };
    bool automatic = is_auto(in, ACTIVITY_TASKS), working = in->has_jobs;
    bool vital = input_is_vital(in) || in->shares_cards;
    if (vital || (working && (used.memory != unused.memory || used.load != unused.load)))
        list.senses |= SENSE_INPUT;
    if (automatic && working && list.load_limit > 0)
        list.senses |= SENSE_LOAD;
    if (automatic && (!settings->prefs.run_on_batteries || settings->own.min_battery_pct > 0))
        list.senses |= SENSE_POWER;
    if ((automatic && settings->options.exclusive_app.count) ||
        (gpus_are_auto(in) && settings->options.exclusive_gpu_app.count))
        list.senses |= SENSE_PROGRAMS;
    if (automatic && settings->own.min_free_memory_pct > 0 && working)
        list.senses |= SENSE_MEMORY;
    if (!settings->options.no_gpus)
        list.senses |= SENSE_GPUS;
    bool fast = vital || list.senses & SENSE_PROGRAMS || user->cpu_busy || user->load_doubt > 0 ||
                (user->readings.has_battery && !settings->prefs.run_on_batteries) ||
                in->memory_is_tight;
    list.period = fast ? FAST_PERIOD : working ? NORMAL_PERIOD : IDLE_PERIOD;
    if (vital && working && !limits->verdict.in_use && user->readings.needs_polling)
        list.period = TERMINAL_PERIOD;
    if (working && heat_is_limited(&settings->own) && !limits->verdict.of[ACTIVITY_TASKS].cause) {
        const struct own_settings *own = &settings->own;
        list.senses |= own->max_cpu_temperature > 0 ? SENSE_CPU_HEAT : 0;
        list.senses |= own->max_gpu_temperature > 0 || own->max_gpu_watts > 0 ? SENSE_CARDS : 0;
        list.period = HEAT_PERIOD;
    }
    if (mode_in_force(&in->machine->modes[ACTIVITY_TASKS]) == MODE_NEVER || in->quitting)
        list.senses = 0;
    return list;
}

static void judge_load(struct limits *limits, const struct limits_input *in)
{
    struct user_activity *user = &limits->user;
    const struct readings *readings = &user->readings;
    double limit = limits->verdict.allowance.load;
    if (!(limits_watchlist(limits, in).senses & SENSE_LOAD)) {
        user->cpu_busy = false;
        user->load_doubt = 0;
    } else if (readings->has_load && (readings->load > limit) == user->cpu_busy) {
        user->load_doubt = 0;
    } else if (readings->has_load) {
        user->load_doubt += fmin(readings->span, SAMPLE_WEIGHT_MOST);
    }
    if (user->load_doubt >= LOAD_PATIENCE - SLACK) {
        user->cpu_busy = !user->cpu_busy;
        user->load_doubt = 0;
    }
}

/* Keeps an exclusive program's name for PROGRAM_GRACE seconds after it has ended. */
static void judge_program(char *name, const char *last, size_t size, double *grace, double span)
{
    *grace = *name ? PROGRAM_GRACE : *grace - span;
    if (!*name && *grace > 0)
        memcpy(name, last, size);
}

void limits_take_readings(struct limits *limits, const struct limits_input *in,
                          const struct readings *fresh)
{
    struct user_activity *user = &limits->user;
    struct readings *readings = &user->readings, last = *readings;
    *readings = *fresh;
    judge_program(readings->program, last.program, sizeof last.program, &user->program_grace,
                  fresh->span);
    judge_program(readings->gpu_program, last.gpu_program, sizeof last.gpu_program,
                  &user->gpu_program_grace, fresh->span);
    judge_load(limits, in);
    heat_take_readings(&limits->heat, in, readings,
                       limits_watchlist(limits, in).senses & (SENSE_CPU_HEAT | SENSE_CARDS));
}

bool user_is_active(const struct user_activity *user, const struct prefs *prefs)
{
    return user->readings.has_input && user->readings.idle < 60 * prefs->idle_time_to_run;
}

struct limit_warning user_input_warning(const struct user_activity *user,
                                        const struct limits_input *in)
{
    const char *text =
        user->readings.has_no_terminals
            ? N_("The keyboard and the mouse cannot be watched, so this computer never counts "
                 "as in use")
            : N_("The keyboard and the mouse cannot be watched, so only typing in a terminal "
                 "counts as use of this computer. Add the daemon's user to the group \"input\"");
    return (struct limit_warning){ "input",
                                   user->readings.blind && input_is_vital(in) ? text : NULL };
}
