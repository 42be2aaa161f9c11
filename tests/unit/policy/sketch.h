/* Writes a small scenario and runs it in the emulator's world, under the policy's invariants. */
#pragma once

#include "sched_sim/figures.h"
#include "tests/unit/harness.h"

#define GPU_ONLY "<no_rsc_apps>CPU</no_rsc_apps>" /* a project's tags */

struct sketch {
    struct scratch directory;
    struct buf state;
    int jobs;
    struct source source;
    struct conditions conditions;
    struct scenario scenario;
    struct world world;
    void (*watch)(struct sketch *, const struct world *); /* if set, sees each moment of rest */
    double seen[4];                                       /* for its notes */
};

/* CPUs do a GFLOPS each. */
struct sketch *sketch_new(int cpus, int gpus, double memory);
void sketch_free(struct sketch *);

/* `tags` are added to the element as they are. */
void sketch_project(struct sketch *, const char *name, double share, const char *tags);
void sketch_app(struct sketch *, const char *name, double seconds, double cpus, double gpus,
                const char *tags);
/* A job that the client starts with. */
void sketch_job(struct sketch *, const char *app, double seconds, double deadline);
void sketch_file(struct sketch *, const char *name, const char *text);
void sketch_set(struct sketch *, const char *format, ...) PRINTF(2, 3);

struct figures sketch_run(struct sketch *, double seconds);
/* The part of a resource's time that a project had. Projects are numbered alphabetically. */
double sketch_part(const struct sketch *, size_t project, int resource);

/* invariants.c: fails the test unless the client, at rest, keeps each of them. */
void check_invariants(const struct world *);
