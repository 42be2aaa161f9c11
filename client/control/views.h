/* Writes projects, tasks and transfers in the XML that managers read. */
#pragma once

#include "client/core/core.h"

/* Whom a view is for. Some of BOINC's tools refuse an element that they do not know, so Gleaner's
 * additions to BOINC's records go only to a caller that has asked for them. */
struct viewer {
    const struct client *client;
    const char *directory; /* the data directory's absolute path */
    bool extended;
    const char *language; /* of the messages among those additions */
};

/* The view of a field table that it gets. */
static inline unsigned viewer_fields(const struct viewer *viewer)
{
    return viewer->extended ? IN_GUI | IN_EXTENDED : IN_GUI;
}

void view_project(const struct viewer *, const struct project *, struct buf *);
void view_task(const struct viewer *, const struct task *, struct buf *);
void view_transfer(const struct viewer *, const struct transfer *, struct buf *);

enum task_stage view_stage(const struct task *);
/* Whether it has failed or finished its computing, so that it will run no more. */
bool view_has_ended(const struct task *);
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
