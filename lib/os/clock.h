/* Clocks that do not jump when the time of day is set. Each platform has a file that implements
 * this. */
#pragma once

/* Seconds, which do not pass while the host sleeps. */
double monotonic_now(void);
/* The seconds for which the host has slept since it booted. */
double clock_time_asleep(void);
