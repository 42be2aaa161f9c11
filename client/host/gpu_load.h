/* Whether an NVIDIA card is working. The kernel does not say, so a child process asks NVML. */
#pragma once

#include "lib/base.h"

#define GPU_LOAD_FLAG "--gpu_is_idle"

/* Blocks for a moment, and at most for seconds. False also if it cannot be told. */
bool gpu_is_idle(const char *uuid);
/* The child: the exit status is 0 if the card is idle. */
int gpu_load_main(const char *uuid);
