/* May the client compute, with how much of the host, and if not, why not? The functions here are
 * pure. The core calls limits_review once a step, and everything else reads its verdict. */
#pragma once

#include "client/model/model.h"

/* A reason to suspend an activity. Each is a row of causes.def. */
struct cause {
    enum activity activity;
    unsigned traits;
    enum suspend_reason number; /* as managers know it */
    const char *text;           /* untranslated */
    const char *remedy;         /* the arguments of boinccmd that end it, or NULL */
};

enum cause_trait {
    IN_ANY_MODE = 1, /* the others apply only while the activity's mode is auto */
    IS_BRIEF = 2,    /* it comes and goes, so suspended apps stay in memory */
};

struct suspension {
    const struct cause *cause; /* NULL if the activity may go on */
    double until;              /* when it will end by itself, or 0 if that is not known */
    const char *detail;        /* a name to show after the cause's text, or NULL */
};

/* What tasks may use of the host, each as a fraction from 0 to 1. */
struct allowance {
    double cpus, cpu_time, memory;
    double load; /* other programs may use this much of the CPUs before tasks stop; 0 is any */
    const char *cpus_setting, *cpu_time_setting, *memory_setting; /* that those three come from */
};

#define QUIET_CPUS_SETTING "quiet_ncpus_pct"

/* A limit that cannot be kept. The text is untranslated, and its one %s takes the subject. */
struct limit_warning {
    const char *subject, *text;
};

enum {
    WARN_INPUT,
    WARN_PRICES,
    WARN_SENSORS,
    THERMAL_KINDS = 3,
    WARNINGS = WARN_SENSORS + THERMAL_KINDS
};

struct verdict {
    struct suspension of[ACTIVITIES]; /* whatever suspends tasks suspends the GPUs too */
    bool gpus_barred; /* a GPU cause holds, even if one for all tasks is shown instead */
    struct allowance allowance;
    bool in_use, quiet_hours;
    bool pause_is_near; /* finished work should be reported before the allowed hours end */
    struct limit_warning warnings[WARNINGS];
};

/* The structs from here to struct limits hold what is remembered from one review to the next. */
struct user_activity {
    struct readings readings;
    bool cpu_busy;
    double load_doubt; /* for how long the load has contradicted `cpu_busy` */
    double program_grace, gpu_program_grace;
};

/* A PI controller that holds one temperature or power below its limit, by having tasks rest. */
struct thermal_limit {
    double rest;     /* the fraction of the time for which tasks rest */
    double settled;  /* the controller's integral term */
    double unsensed; /* the seconds since its last reading */
};

struct heat {
    struct thermal_limit cpu;
    struct card_limits {
        struct thermal_limit heat, power;
    } cards[CARDS_SENSED];                 /* in the order of the machine's devices */
    double usual_cpu_rest, usual_gpu_rest; /* averages over about an hour */
    bool lacks_sensor[THERMAL_KINDS];
    bool holding; /* some device's tasks have to rest */
};

#define PRICE_SLOT 300.0 /* prices are looked at in steps of this many seconds */

enum { SLOTS_A_DAY = 288, DAYS_PLANNED = 3 };

/* For the next two weeks: the fraction of the time in which computing will not be allowed, and the
 * mean wait until it is. */
struct prospect {
    double off_part, wait;
};

struct price_schedule {
    bool has_plan;                       /* clear it when the settings change */
    double midnight;                     /* the wall time at which the plan begins */
    bool on[DAYS_PLANNED * SLOTS_A_DAY]; /* whether each slot's price allows computing */
    bool too_dear, has_no_price;
    double off_until, quiet_until;
    struct prospect tasks, gpus; /* in the mode auto */
    double quiet_part;           /* the fraction of the allowed hours that are quiet hours */
};

struct limits {
    struct verdict verdict;
    struct user_activity user;
    struct heat heat;
    struct price_schedule prices;
    bool past_start_delay;
};

/* What the limits are judged by. */
struct limits_input {
    const struct settings *settings;
    const struct machine *machine;
    const struct traffic *traffic;
    double now, wall_offset;
    double started;  /* when the client started, or 0 before that */
    double leave_at; /* when it will quit, if it is leaving an allotment; else 0 */
    bool quitting, finished, disk_failing;
    bool has_jobs, has_gpus, memory_is_tight;
    bool shares_cards; /* tuning does, which it stops while the computer is in use */
};

struct limits_news {
    bool changed; /* the verdict, or the hours that are planned */
    double due;   /* when the passing of time may next change them */
};

struct limits_news limits_review(struct limits *, const struct limits_input *);
void limits_take_readings(struct limits *, const struct limits_input *, const struct readings *);
struct watchlist limits_watchlist(const struct limits *, const struct limits_input *);

/* The larger and the smaller of the memory limits for a host that is in use and one that is not, in
 * bytes. A task that alone needs more than the larger one fails. */
double limits_memory_most(const struct prefs *, double host_bytes);
double limits_memory_least(const struct prefs *, double host_bytes);
/* The bytes that all projects together may use of a disk. */
double limits_disk(const struct prefs *, double used, double total, double free);

/* The setting that makes a device's tasks rest, or NULL, and the part of the time that they run. */
struct restraint {
    const char *setting;
    double part;
};

/* A NULL card is the CPU. */
struct restraint limits_restraint(const struct limits *, const struct devices *,
                                  const struct device *card);
/* The price at a wall time, or NAN. Outside the data it is that of the same hour on the nearest
 * day. `zone` is the host's offset from UTC. */
double limits_price(const struct prices *, double zone, double time);
