/* Samples of a run, for the report. It only looks, so sampling never changes a result, and the
 * number of samples is bounded, so its memory does not grow with the days. */
#pragma once

#include "sched_sim/world.h"

enum { OWNER_IDLE = -1, OWNER_OFF = -2 }; /* any other owner is the index of a site */

struct project_sample {
    float jobs;            /* queued or running */
    float received;        /* FLOPs so far */
    long requests, misses; /* so far */
};

struct trace {
    double step;
    size_t count, capacity; /* samples */
    size_t rows;            /* one for each CPU and each GPU */
    size_t first_row[RESOURCES_MAX + 1];
    int *owners;                     /* [sample][row] */
    struct project_sample *projects; /* [sample][site] */
    double *received;                /* [site] */
};

void trace_observe(struct trace *, const struct world *, double delta, double until);
void trace_free(struct trace *);

/* report.c: one self-contained HTML page. */
void report_write(const struct world *, const struct trace *, struct buf *);
