/* Finds out whether this host can run containers and virtual machines, by trying each as a task
 * would, and tells the core. Each platform has a file that implements this. */
#pragma once

#include "client/run/run.h"

struct runtime_trials *runtime_trials_open(struct run *);
/* Starts the trials that are due. It is cheap enough to call after each step. */
void runtime_trials_review(struct runtime_trials *);
/* Asks for a look at what is installed, and for a new trial of what had failed. */
void runtime_trials_refresh(struct runtime_trials *);
/* Asks for a new trial, since a task has met trouble that may be the runtime's. */
void runtime_trials_doubt(struct runtime_trials *, enum runtime_kind);
void runtime_trials_close(struct runtime_trials *);
