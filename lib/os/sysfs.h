/* The kernel's files under /sys, /proc and /dev. The environment's GLEANER_SYSTEM_ROOT, if set,
 * goes before each path. What is missing or unreadable is empty. */
#pragma once

#include "lib/util/util.h"

/* The caller frees what these three give. Text comes without the white space around it. */
char *sysfs_path(const char *format, ...) PRINTF(1, 2);
char *sysfs_read(const char *format, ...) PRINTF(1, 2);
struct strings sysfs_list(const char *directory);

/* NAN unless the file begins with a number. */
double sysfs_number(const char *directory, const char *name);
bool sysfs_says(const char *directory, const char *name, const char *text);
