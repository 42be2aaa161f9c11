/* The speed of one core, on the scale that servers expect from BOINC's benchmarks. */
#pragma once

#include "client/core/core.h"

/* Takes a fraction of a second of one thread's CPU time, so tasks need not stop for it. */
struct speed benchmark_run(void);
