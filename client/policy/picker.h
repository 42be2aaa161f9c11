/* Hands out jobs in the order that the shares call for: the first job of the project with the
 * highest priority, which falls with each job that it holds of that resource. It also counts what
 * the held jobs take of the user's limits. The round-robin simulation and the run order both pick
 * this way, so the simulation agrees with what will happen. */
#pragma once

#include "client/model/model.h"

/* Within a project, jobs go by this and then by arrival. */
enum rank { RANK_RUNNING, RANK_PREEMPTED, RANK_READY, RANK_COMING };

struct picker {
    struct workload *workload;
    enum rank last_rank; /* that is offered; it may be raised at any time */
    unsigned round;
    double memory; /* of the held jobs */
};

/* Starts over. One picker at a time uses a workload. */
struct picker picker_begin(struct workload *, enum rank last_rank);
/* The next job for a resource, or NULL. It stays the next until it is skipped or its queue is
 * passed over. Chosen jobs are left out if `unchosen`. */
struct job *picker_peek(struct picker *, int resource, bool unchosen);
void picker_skip(struct version_queue *);
/* Offers no job of a queue until the next round. */
void picker_pass(const struct picker *, struct version_queue *);
void picker_next_round(struct picker *);

/* Counts a job as held, or with -1 stops counting it. */
void picker_charge(struct picker *, const struct job *, int jobs);
/* Which of the user's limits one more job would pass; WAIT_TURN if none. */
enum wait_reason picker_obstacle(const struct picker *, const struct version_queue *,
                                 double memory);
/* How many more jobs of a queue those limits leave room for; perhaps INFINITY. */
double picker_headroom(const struct picker *, const struct version_queue *);
