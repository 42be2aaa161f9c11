/* Comes before every file of a Windows build: it chooses the system's interfaces, and declares the
 * few functions of POSIX that portable code uses and the C library lacks. */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define _WIN32_WINNT 0x0A00 /* Windows 10 */
#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L
#define __USE_MINGW_ANSI_STDIO 1
/* NOLINTEND(bugprone-reserved-identifier) */
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOMINMAX
