/* The kinds of task, with what each asks and what the answer must be. */
#pragma once

#include "demo/problem.h"
#include "lib/util/util.h"

enum kind { KIND_CPU, KIND_CUDA, KIND_OPENCL, KIND_OPENCL_CPU, KIND_CONTAINER, KINDS };

struct science {
    const char *name;  /* of the app, and the start of its tasks' names */
    const char *title; /* for people */
    const char *program, *plan_class;
    bool on_gpu;
    struct problem (*pose)(unsigned number, double scale);
    /* By another method than the app's, with none of its code. */
    uint64_t (*solve)(const struct problem *);
    /* What an answer means, in a few words. The caller frees them. */
    char *(*explain)(const struct problem *, uint64_t answer);
};

extern const struct science sciences[KINDS];
