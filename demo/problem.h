/* What the demo project and its apps agree on. An input file holds a problem's two numbers. An
 * output file holds the answer, a space and the name of the device that found it. */
#pragma once

#include <stdint.h>
#include <time.h>

struct problem {
    uint64_t first, size;
};

static inline double time_of_day(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* An app's note on standard error, with the wall-clock times of its first step and of its end. */
#define WORK_NOTE "Worked from %lf to %lf"

enum { STEPS = 20 }; /* an app can checkpoint after each */
