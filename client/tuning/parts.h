/* What the tuner's files share. These terms are used throughout:
 *
 * trial       a comparison of the setting in use (the incumbent) with one other (the challenger)
 * block       a span of time in which one of the two is in force; they take turns
 * round       the trials of all the settings near the one in use
 * experience  the seconds for which the app version has run on this kind of device
 *
 * Throughputs are compared as logarithms of their ratio, so 0.04 is about 4% more work. */
#pragma once

#include "client/tuning/tuning.h"

#define REPORT_PERIOD 10.0 /* apps' progress is read this often, and is up to this old */
#define REPORT_JITTER 0.5

static inline struct tuning_block *block_of(struct tuning *tuning, unsigned number)
{
    return &tuning->blocks[number % TUNING_BLOCKS];
}

/* measure.c */
/* The challenger's throughput over the incumbent's. */
struct evidence {
    bool exists;
    double gain, error;
    double freedom; /* the degrees of freedom behind the error; few make it doubtful itself */
};

struct evidence evidence_of(const struct tuning *);
/* Ends the current block, and opens the next. */
void block_open(struct tuning *, enum trial_side);
/* Compares the blocks for which all reports have come in. Returns whether there were any. */
bool blocks_judge(struct tuning *);
/* How many whole tasks a block of that side times. */
int block_cohort(const struct trial *, enum trial_side);
/* The usual wait for an app's progress to change, or 0 if it changes at every report. */
double progress_wait(const struct tuning *);
/* Lets the samples so far count for at most `most`, so that new ones soon outweigh them. */
void moments_limit(struct moments *, double most);

/* trial.c */
enum trial_state { TRIAL_GOES_ON, TRIAL_WON, TRIAL_LOST };

/* Begins a trial, unless it could cost more than may be spent yet. */
void trial_begin(struct tuning *, const struct tuning_situation *, struct tuning_setting incumbent,
                 struct tuning_setting challenger);
enum trial_state trial_review(struct tuning *, const struct tuning_situation *);
/* The seconds of work that the trial has cost so far. */
double trial_cost(const struct tuning *);

/* curve.c */
/* Records the throughput of `to` tasks over that of `from`. */
void curve_add(struct tuning *, int from, int to, struct evidence);
