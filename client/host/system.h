/* What the operating system says about the machine. One file a platform implements this. */
#pragma once

#include "client/core/event.h"

/* All but the speeds. Servers tell hosts apart by these texts, so they are spelt as BOINC does. */
struct host_info system_describe(void);
/* For system_describe: the CPU, the memory, the operating system and the platforms. */
void system_describe_platform(struct host_info *);
/* The CPU time of the calling thread, in seconds. It may go in steps of a clock tick. */
double system_thread_time(void);
/* Readies the process for being a daemon with many children. */
void system_prepare_process(void);
int system_timezone(double time); /* seconds east of UTC */
void system_lower_priority(void); /* of every thread, for good */
