/* How an emulated app's jobs slow each other, and how unevenly they report their progress. These
 * are the facts that the tuner has to find. */
#pragma once

#include "client/core/core.h"

enum { THROUGHPUT_POINTS = 32 };

struct sharing {
    /* The work that this many jobs do together on one device, in order of jobs. */
    struct throughput {
        double jobs, work;
    } curve[THROUGHPUT_POINTS];
    int points;
    double neighbour_weight; /* another app's job on the CPUs counts as this much of one */
    double gpu_memory_part;  /* of a card's, for each job; 0 if the client cannot tell */
    double gpu_cpu_use;      /* the CPUs that a GPU job really uses, or 0 for its avg_ncpus */
    double progress_noise;   /* the standard deviation of the rate of its reported progress */
    int progress_steps;      /* in which its fraction rises; 0 is smoothly, and 1 is never */
};

/* Reads a curve such as "1:1 2:1.7 4:2". */
bool sharing_read_curve(struct sharing *, const char *text, struct error *);
/* The speed of one among that many jobs, as a fraction of its speed alone. */
double sharing_speed(const struct sharing *, double jobs);
/* The fraction that a job reports when it has done so many of its seconds of work. */
double sharing_fraction(const struct sharing *, uint64_t job, double done, double total);
