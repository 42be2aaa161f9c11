/* Finds how many tasks of an app version should share a device, and on which processors, by trying
 * settings in turn and measuring the work done. It does no I/O. The core tells it what tasks do,
 * calls tuner_review once a step, and puts `planned` and `in_force` into effect.
 * docs/tuning.md describes the method. */
#pragma once

#include "client/model/model.h"

/* What an app version meets on one kind of device. Numbers of tasks are for each card, or for all
 * the CPUs together. */
struct tuning_situation {
    double now;
    bool on_gpu;
    int untuned;     /* the tasks that would run without tuning */
    int least, most; /* that a trial may use */
    double held;     /* the tasks that the run plan has put on each busy device */
    bool is_warm;    /* each of those has shown progress since it started */
    bool may_try;    /* nothing would spoil a trial, or be spoilt by one */
    bool placeable;
    double task_cost; /* the CPU time that one more task takes from other work, in cards' worth */
    double others;    /* the CPUs that other apps would use, as a multiple of this one's */
};

/* search.c */
/* Goes on with the trial, or begins the next. Returns true if one has ended, and so has changed
 * what is stored. */
bool tuner_review(struct tuning *, const struct tuning_situation *);
/* Whether no trial is under way or awaited, as opposed to still learning. */
bool tuner_is_settled(const struct tuning *);
/* A task that failed among this many has succeeded alone. With 0, one has succeeded among others.
 */
void tuner_note_failure(struct tuning *, int tasks);

/* measure.c */
/* From now on, this many tasks compute on each busy device. */
void tuner_note_running(struct tuning *, double running, double now);
/* A task begins to compute. `is_new` means from the very start of its work. */
void tuner_note_run(struct tuning *, struct tuning_probe *, bool is_new, double now);
/* It stops computing. Unless it `may_be_done`, it will no longer be timed as a whole. */
void tuner_note_stop(struct tuning *, struct tuning_probe *, bool may_be_done, double now);
/* It had done this `fraction` of its `size` at the time `at`. */
void tuner_note_progress(struct tuning *, struct tuning_probe *, double size, double fraction,
                         double at);
/* The same for the report that is found when its process has ended, which is between two polls. */
void tuner_note_last_progress(struct tuning *, struct tuning_probe *, double size, double fraction,
                              double at);
/* Its computing is over. `size` is 0 if it failed. */
void tuner_note_end(struct tuning *, struct tuning_probe *, double size);
/* This part of a card's memory is in use for each task on it. */
void tuner_note_memory(struct tuning *, double part, double now);
/* The run time of a usual task without tuning, or 0 if that is not known yet. */
double tuner_task_seconds(const struct tuning *);

/* curve.c */
/* The point for a number of tasks or, if that has not been measured, the nearest one on the way to
 * the untuned number. */
struct tuning_point tuner_point(const struct tuning *, int tasks);
/* The speed of one of that many tasks, as a fraction of its speed without tuning. */
double tuner_speed(const struct tuning *, int tasks);

/* stored.c: what has been learnt, as a line of text. The caller frees either result. */
char *tuner_write(const struct tuning *);
struct tuning *tuner_read(const char *line); /* NULL if the line makes no sense */

/* placement.c */
struct placement_request {
    double threads;
    const char *pci_address; /* of its GPU, or NULL */
    int cpus_allowed;
};

/* Chooses the processors for a task. `loads` has, for each of the topology's processors, the
 * threads that are already placed on it. */
struct placement placement_choose(const struct topology *, const struct placement_request *,
                                  const double *loads);
void placement_add_load(const struct topology *, struct placement, double threads, double *loads);
/* Fills in the set, and returns its size. A task that is not placed gets every processor. */
size_t placement_set(const struct topology *, struct placement, struct processor_set *);
