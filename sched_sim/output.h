/* The results of one run, as text. */
#pragma once

#include "sched_sim/figures.h"

extern const char *const figure_labels[FIGURES]; /* as in results.txt, which programs read */
extern const char *const figure_keys[FIGURES];   /* as in JSON */

void output_line(const struct world *, struct buf *);    /* results.dat */
void output_figures(const struct world *, struct buf *); /* results.txt */
void output_conditions(const struct world *, struct buf *);
void output_device_time(const struct world *, struct buf *); /* one line for each device */
void output_summary(const struct world *, struct buf *);
void output_json(const struct world *, struct buf *);
