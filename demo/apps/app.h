/* What the demo's apps share: the BOINC API, the input, checkpoints and the output. */
#pragma once

#include "demo/problem.h"
#include "lib/util/util.h"

struct app {
    /* Readies the device and returns its name. */
    const char *(*open)(void);
    /* Does one of the STEPS parts. The answer is the sum of what they return, modulo 2^64. */
    uint64_t (*step)(const struct problem *, unsigned step);
};

/* The one argument, if any, is the seconds to rest after each step. */
int app_main(const struct app *, int argc, char **argv);
_Noreturn void app_fail(const char *format, ...) PRINTF(1, 2);
/* The number of the GPU that the client assigned, or -1. */
int app_gpu_number(void);

/* Where a step begins when `total` things are divided among the steps. */
static inline uint64_t step_start(uint64_t total, unsigned step)
{
    return total * step / STEPS;
}
