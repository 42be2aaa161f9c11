/* What a real host's past says of its future, for --dir. Each guess is put into words in the
 * scenario's `assumed`. */
#pragma once

#include "sched_sim/scenario.h"

struct finished;

/* Takes one task of the database's history. The context is the scenario. */
void past_take_finished(const struct finished *, void *context);
/* Reads the project's job log, in the current directory, if the history has nothing of it. */
void past_read_job_log(struct scenario *, struct sim_project *);
/* Sets the host's up and down times. The settings are those under which the past was recorded. */
void past_set_availability(struct scenario *, const struct settings *);
/* The history's run times are those of tasks that shared devices as the tuner had chosen, so this
 * makes its choices fixed settings. Call it before the client is configured. */
void past_set_sharing(struct scenario *, struct sim_project *, const struct settings *);
/* Sets the mix, sizes and deadlines of the project's coming jobs. Its versions must be offered. */
void past_set_jobs(struct scenario *, struct sim_project *);

/* The true size of the app's jobs on one of its versions. */
struct normal past_job_size(const struct sim_app *, const struct version *);
