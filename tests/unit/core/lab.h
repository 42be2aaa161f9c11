/* A host whose tasks slow each other by a curve, for the tests of the tuner. */
#pragma once

#include "tests/unit/core/stage.h"

enum { TASKS = 400, CURVE_LENGTH = 16 };

struct lab {
    struct stage *stage;
    struct project *project, *other;
    double curve[CURVE_LENGTH]; /* the work of 1, 2... tasks together; the last holds on */
    double neighbours;          /* what a task of `other` counts as */
    double placed_speed;
    double cpu_use, card_part;
    int display;
    bool is_mute;
    double done[2 * TASKS], work, lost; /* in seconds */
    int clock, starts;
};

#define CURVE(...) ((const double[CURVE_LENGTH]){ __VA_ARGS__ })
#define ON_GPU(length) ((struct job_spec){ .seconds = (length), .cpus = 0.5, .gpus = 1 })

struct project *lab_supply(struct lab *lab, const char *name, int tasks, struct job_spec spec);
struct lab *lab_with_cards(int cpus, int cards, struct job_spec spec, const double *curve);
struct lab *lab_new(int cpus, struct job_spec spec, const double *curve);
void lab_free(struct lab *lab);
struct version *lab_version(const struct lab *lab);
struct tuning *lab_tuning(const struct lab *lab);
int lab_running(const struct lab *lab);
int lab_count_on(const struct lab *lab, uint64_t devices, enum task_state state);
void lab_end_process(struct lab *lab, struct task *task, struct ending ending);
/* One second passes. Every ten, the tasks report. */
void lab_tick(struct lab *lab);
void lab_run_for(struct lab *lab, int seconds);
/* A card that has settled at four long tasks. */
struct lab *lab_shared_card(void);
struct task *lab_running_task(const struct lab *lab);
