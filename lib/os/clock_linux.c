/* The monotonic clock, and the time that the host has slept, on Linux. */
#include "lib/os/platform.h"

#include <time.h>
#include <uv.h>

double monotonic_now(void)
{
    return (double)uv_hrtime() / 1e9;
}

double clock_time_asleep(void)
{
    struct timespec time = { 0 };
    clock_gettime(CLOCK_BOOTTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9 - monotonic_now();
}
