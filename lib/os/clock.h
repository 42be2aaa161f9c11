/* Clocks that are never set. One file a platform implements this. */
#pragma once

/* Seconds, which do not pass while the host sleeps. */
double monotonic_now(void);
/* The seconds for which the host has slept since it booted. */
double clock_time_asleep(void);
