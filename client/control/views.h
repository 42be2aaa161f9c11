/* Writes projects, tasks and transfers in the XML that managers read. */
#pragma once

#include "client/core/core.h"

void view_project(const struct client *, const struct project *, const char *directory,
                  struct buf *);
void view_task(const struct client *, const struct task *, struct buf *);
void view_transfer(const struct client *, const struct transfer *, struct buf *);

/* How far a task has come, as boinccmd --status, the web page and the metrics count it. */
enum task_stage {
    STAGE_RUNNING,
    STAGE_WAITING,
    STAGE_DOWNLOADING,
    STAGE_UPLOADING,
    STAGE_TO_REPORT,
    STAGES
};
extern const char *const stage_names[STAGES];
enum task_stage view_stage(const struct task *);
/* The fraction done. It is 1 for an app that has called boinc_finish, whatever it last reported. */
double view_fraction(const struct client *, const struct task *);

/* Sums over a project's tasks. */
struct queue_summary {
    int stages[STAGES], overdue;
    int at_risk;      /* expected to miss their deadline */
    double remaining; /* estimated seconds of run time */
    double deadline;  /* the earliest, as wall time, or INFINITY */
};
struct queue_summary view_queue(const struct client *, const struct project *);
