/* Comes before every file of a Windows build: it chooses the system's interfaces, and supplies the
 * little of POSIX that portable code uses and the C library lacks. */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define _WIN32_WINNT 0x0A00 /* Windows 10 */
#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L
#define __USE_MINGW_ANSI_STDIO 1
/* NOLINTEND(bugprone-reserved-identifier) */
#define WIN32_LEAN_AND_MEAN
#define NOGDI

#include <math.h>
#include <stdio.h>
#include <time.h>

/* mingw's versions of these macros convert between floating types, which -Wconversion
 * reports. */
#undef isfinite
#undef isinf
#undef isnan
#undef signbit
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit

#define PRINTF_STYLE __MINGW_PRINTF_FORMAT
#define EDQUOT 1000    /* never set */
#define MSG_NOSIGNAL 0 /* there is no SIGPIPE */
#define timegm _mkgmtime
#define strftime posix_strftime

size_t posix_strftime(char *out, size_t room, const char *format, const struct tm *);
char *strptime(const char *text, const char *format, struct tm *); /* gnulib's */
char *strcasestr(const char *text, const char *part);
