/* Sets up a situation on the stage with work fetch held back, and then lets it go. */
#pragma once

#include "tests/unit/core/stage.h"

enum { GPU = 1 }; /* the stage's only other resource */

/* A project that has been contacted, and that is not asked for work until open_fetch. */
struct project *join(struct stage *, const char *name, double share, double rec);
/* Gives it jobs in one reply, and returns the first. */
struct task *queue_jobs(struct stage *, struct project *, int count, struct job_spec);
void open_fetch(struct stage *);

/* Applies what a test has changed in client->settings. */
void reconfigure(struct stage *);
struct app_config *add_app_config(struct stage *, const struct project *);
void exclude_gpu(struct stage *, const struct project *, int device);

bool is_called(const struct stage *, const struct project *);
/* The seconds of a resource in the project's open request. */
double asked(const struct stage *, const struct project *, int resource);
/* Answers it with jobs, and acknowledges what it reports. */
void answer(struct stage *, struct project *, int count, struct job_spec);
int running(const struct project *);
struct task *a_running_task(const struct project *);
