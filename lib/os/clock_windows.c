/* The performance counter, which libuv reads, and the tick count keep running while the host
 * sleeps. The unbiased interrupt time stops, but is as coarse as the tick count. So the difference
 * of the two coarse clocks gives the time asleep, which is subtracted from the precise one. */
#include "lib/os/platform.h"

#include <stdatomic.h>
#include <uv.h>

enum { SHORTEST_SLEEP_MS = 1000 }; /* a smaller difference is jitter */

double monotonic_now(void)
{
    double asleep = clock_time_asleep();
    return (double)uv_hrtime() / 1e9 - asleep;
}

/* The tick count is read first, so that a delay between the two cannot pass for sleep. */
double clock_time_asleep(void)
{
    static _Atomic int64_t known_ms;
    ULONGLONG all_ms = GetTickCount64(), awake = 0;
    QueryUnbiasedInterruptTime(&awake);
    int64_t asleep_ms = (int64_t)all_ms - (int64_t)(awake / 10000);
    if (asleep_ms > known_ms + SHORTEST_SLEEP_MS)
        known_ms = asleep_ms;
    return (double)known_ms / 1e3;
}
