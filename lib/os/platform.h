/* Small things in which the platforms differ. */
#pragma once

#include "lib/util/util.h"

/* Comes first in main(). From then on a terminal takes UTF-8 and escape sequences, and
 * standard error may be buffered. */
void platform_init(void);

/* Whether a write to standard output would return at once. True where that cannot be known. */
bool platform_output_has_room(void);

/* Whether a relative path can only name an ordinary file. On Windows, "nul" and "a:b" cannot. */
bool platform_takes_name(const char *name);

/* Clocks that do not jump when the time of day is set. The first gives seconds that do not pass
 * while the host sleeps, and the second the seconds for which it has slept since it booted. */
double monotonic_now(void);
double clock_time_asleep(void);
