/* What an NVIDIA card is doing. The kernel does not say, so a child process asks NVML. */
#pragma once

#include "lib/base.h"

#define GPU_LOAD_FLAG "--gpu_is"
#define GPU_IDLE "idle"
#define GPU_VACANT "vacant" /* at most a sixteenth of its memory is in use */

/* Blocks for a moment, and at most for seconds. False also if it cannot be told. */
bool gpu_is(const char *quality, const char *uuid);
/* The child: the exit status is 0 for yes. */
int gpu_load_main(const char *quality, const char *uuid);
