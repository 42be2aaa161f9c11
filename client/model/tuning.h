/* What is known of how an app version's tasks share one kind of device, and the trial in progress.
 * client/tuning fills it in. The core writes only `device` and `identity`. */
#pragma once

#include "client/model/topology.h"
#include "client/model/workload.h"

/* One way to run an app version. Zeroed, it is the way without tuning. */
struct tuning_setting {
    int tasks;     /* on each card, or on the CPUs; 0 is as many as the project's figures allow */
    bool reserves; /* the CPUs that this leaves free are kept from other apps */
    bool placed;   /* its tasks are kept to the processors that suit them */
};

/* The work done in a second by this many tasks, as a multiple of that of the untuned number. */
struct tuning_point {
    int tasks;
    double gain;
    double error; /* the standard error, as a fraction of the gain */
};

/* The count, the mean and the summed squared deviations of some samples. */
struct moments {
    double count, mean, squares;
};

enum trial_side { INCUMBENT, CHALLENGER, TRIAL_SIDES };

/* A span of time in which one side's setting is in force. */
struct tuning_block {
    enum trial_side side;
    double start, end; /* `start` is 0 until it is measured, and `end` while it lasts */
    /* The tuning's own two, at the start, and after the end what the block has added to them. */
    double experience, task_seconds;
    double seconds, work;  /* of the progress reported within it */
    double paired_seconds; /* those of tasks that also reported within the block before */
    double paired_work;    /* what they did, in seconds at their own speed in that block */
    int enrolled, timed;   /* whole tasks that began in it, and those of them that have ended */
};

enum { TUNING_POINTS = 12, TUNING_BLOCKS = 4, TRIALS_A_ROUND = 10 };

/* A comparison of the setting in use with another, which take turns. */
struct trial {
    bool is_on;
    bool times_tasks; /* it compares whole tasks, and not the progress within them */
    bool is_quick;    /* its blocks are as short as can be, at some cost in exactness */
    struct tuning_setting sides[TRIAL_SIDES];
    double margin; /* by which the challenger must win, as a logarithm */
    double offset; /* what its win or loss on this app leaves out, likewise */
    double risk;   /* the part of the work that it is feared to lose, until that is measured */
    unsigned first_block;
    double resumes_at;                  /* after it was disturbed */
    int turns;                          /* that the challenger has had */
    double challenger_seconds, news_at; /* `news_at` is the experience at the last evidence */
    struct moments ratios;              /* of throughput, between neighbouring blocks */
    struct moments speeds[TRIAL_SIDES]; /* of whole tasks; the incumbent's go on between trials */
};

struct tuning {
    struct link link;
    char *device;   /* the model of the card or the CPU */
    char *identity; /* its driver and size; when they change, all is learnt again */

    /* Stored. */
    struct tuning_setting choice;
    struct tuning_point curve[TUNING_POINTS]; /* in order of tasks */
    int points;
    int base;                 /* the untuned number of tasks, whose gain is 1 */
    int ceiling;              /* more tasks than this have failed; 0 if none have */
    double placement_gain;    /* of placed tasks over others, or 0 if that is not known */
    double card_memory;       /* the part of a card's memory that a task needs, or 0 likewise */
    double experience, lost;  /* the seconds that the app has run, and that trials have cost */
    int rounds;               /* of trials that are over */
    double pause, next_round; /* in seconds of experience */
    struct moments sizes;     /* how much whole tasks differ; `count` is the degrees of freedom */

    /* Decided. */
    struct tuning_setting planned;  /* the run plan makes room for this */
    struct tuning_setting in_force; /* and tasks beyond this rest */

    struct trial trial;
    struct tuning_setting tried[TRIALS_A_ROUND]; /* in this round */
    int tried_count;
    bool round_has_changed;
    struct tuning_block blocks[TUNING_BLOCKS]; /* the latest, by their number */
    unsigned block, judged;
    int steady_tasks;                /* the number at which the incumbent's speeds were taken */
    double running, now;             /* the tasks that compute on each busy device, since `now` */
    double task_seconds;             /* `running`, summed over time */
    bool has_report;                 /* a task has reported since the last review */
    double memory_read_at, saved_at; /* in seconds of experience */
    double strikes;                  /* recent failures that sharing may have caused */
    /* Fading sums over the changes of tasks' progress, in seconds at the untuned speed. The waits
     * are weighted by their own length, and `seen_watched` is the time in which they could be seen.
     */
    double seen_seconds, seen_fraction, seen_waits, seen_watched;
};

/* What the tuner remembers of one task. */
struct tuning_probe {
    double at, fraction; /* when its progress last changed; `at` is 0 if that is not known */
    bool has_stalled;    /* it has since reported the same fraction again */
    bool has_moved;      /* its progress has changed since its process started */
    unsigned cohort;     /* the block that times it as a whole, or 0 */
    double started, stopped, task_seconds;
    struct tuning_sum {
        unsigned block;
        double seconds, fraction;
    } sums[2]; /* of an even block and of an odd one */
};

/* Why an app version runs as if there were no tuning, or tries nothing else for now. */
enum tuning_hold {
    TUNING_FREE,
    TUNING_OFF,
    TUNING_BY_USER,
    TUNING_UNSUITED,
    TUNING_MEMORY_UNKNOWN,
    TUNING_MEMORY_SHORT,
    TUNING_IN_USE,
    TUNING_ALONE,
    TUNING_DEADLINES,
    TUNING_THROTTLED,
    TUNING_ENDING,
};

/* How much of a card's memory is in use, by all programs, and whether the card drives a display. */
struct card_use {
    size_t device; /* its place among the machine's */
    double part;
    enum { DISPLAY_UNKNOWN, DISPLAY_NONE, DISPLAY_ACTIVE } display;
};

/* The tuning of one app version. */
struct version_tuning {
    struct list kinds;         /* a struct tuning for each kind of device that it has met */
    struct tuning **of_device; /* by GPU instance, or at 0 for the CPU; NULL if it is not tuned */
    struct card_share *shares; /* by GPU instance */
    struct quota quota;
    enum tuning_hold hold;
    bool by_user;                /* app_config.xml or app_info.xml says how it shares devices */
    bool placeable;              /* placement would keep its tasks off some processors */
    double cpus, gpus;           /* that a task takes before tuning */
    double cpu_use, cpu_given;   /* what a GPU task is seen to use, and is counted as using */
    uint64_t displays, headless; /* the GPUs that are known to drive a display, and not to */
    bool may_overlap;            /* a card has memory for a new task while an old one exits */
    struct strings stored;       /* a line for each kind: see tuning/stored.c */
};

/* The tuning of one task. */
struct task_tuning {
    struct tuning_probe probe;
    double crowding;       /* the most tasks that it has run among, over the untuned number */
    int failed_among;      /* how many shared its card when it failed, if it is being run again */
    bool runs_alone;       /* its app version is not tuned until it has ended */
    bool rests;            /* it is suspended for a turn of a trial */
    double speed, elapsed; /* its expected speed, since it had run for this long */
    struct placement placement;
};

void version_tuning_free(struct version_tuning *);
