/* Reads the kernel's files under /proc, /sys and /dev. What is missing or unreadable is empty, and
 * the caller frees all results. Linux only. */
#pragma once

#include "lib/util/util.h"

char *proc_read(const char *format, ...) PRINTF(1, 2);
char *proc_read_start(const char *path); /* the first 8 KiB */
struct strings proc_list(const char *directory);
/* The paths that match any of the shell patterns, which have spaces between them. */
struct strings proc_glob(const char *patterns);
/* The first program of that name in a directory of PATH that is absolute, or NULL. */
char *program_find(const char *name);
/* The parts of a file in which each ends with a NUL, such as "cmdline". */
struct strings proc_words(const char *path);
/* The value on the first line that has `key`, the separator and a value; NULL if there is none. */
char *proc_value(const char *text, const char *key, char separator);
/* The sum of the numbers on the "name: number" lines whose name begins with `prefix`. */
double proc_sum(const char *text, const char *prefix);

/* The rest put the variable GLEANER_SYSTEM_ROOT, if it is set, before each path. sysfs_read gives
 * the start of a file, without the white space around it. */
char *sysfs_path(const char *format, ...) PRINTF(1, 2);
char *sysfs_read(const char *format, ...) PRINTF(1, 2);
struct strings sysfs_list(const char *directory);

/* NAN unless the file begins with a number. */
double sysfs_number(const char *directory, const char *name);
bool sysfs_says(const char *directory, const char *name, const char *text);
