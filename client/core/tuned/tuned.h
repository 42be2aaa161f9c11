/* Joins the tuner (client/tuning) to the tasks: tells it what they do, and puts its settings into
 * effect. */
#pragma once

#include "client/core/tasks/tasks.h"

/* terms.c */
/* Changes a version's queue, which has the project's and the user's figures, to the tuned ones. */
void tuned_apply(struct client *, struct version *, struct version_queue *);
void tuned_refresh(struct client *, struct version *); /* after a change to those */
void tuned_save(struct client *, struct version *);
struct tuning *tuning_of(const struct task *);                  /* NULL if it is not tuned */
bool tuned_uses(const struct version *, const struct tuning *); /* on some device, now */
/* The tasks that fit on a card without tuning. */
int tuned_untuned(const struct version *);
/* The most that may share a card now, and what holds them to that. */
int tuned_card_limit(const struct client *, const struct version *, int card, enum tuning_hold *);
/* Whether the queue no longer has the figures that tuned_apply would give it. */
bool tuned_is_outdated(const struct client *, const struct version *);

/* review.c */
void tuned_review(struct client *); /* after the run plan */

/* deadlines.c */
/* The seconds for which the queue's resource is expected to compute before then. */
double deadlines_time_left(const struct client *, const struct version_queue *, double until);
/* False if the number of tasks on trial would put one that has started at risk. */
bool deadlines_allow_trial(const struct client *, const struct version *, const struct tuning *);
/* For a version that shares cards: lets a task that this puts at risk go on alone. */
void deadlines_guard(struct client *, struct version *);

/* rests.c */
/* Suspends the tasks beyond the setting that a trial has in force, and resumes the others. */
void rests_review(struct client *);
/* Whether a task that the plan has left out waits only because fewer are to run beside it. */
bool rests_is_surplus(const struct client *, const struct task *);

/* placing.c */
void placing_on_topology(struct client *, struct topology *);
void placing_review(struct client *, struct version *);
bool placing_has_effect(const struct client *, const struct version *,
                        const struct version_queue *);

/* observe.c */
void tuned_on_state(struct client *, struct task *, enum task_state next);
void tuned_on_progress(struct client *, struct task *, const struct progress *);
void tuned_on_card_use(struct client *, const struct card_use *);
void tuned_on_end(struct client *, struct task *); /* of its computing, in success or failure */
/* Keeps job.speed the mean over the task's run time. From now on it runs at `speed`. */
void tuned_set_speed(struct client *, struct task *, double speed);
/* If the task failed on a card that tuning had shared, runs it again alone and returns true. */
bool tuned_excuses(struct client *, struct task *);
/* It has put itself off, as apps do when a card's memory is short. It will go on alone. */
void tuned_on_postponed(struct client *, struct task *);
