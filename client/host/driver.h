/* Where this system keeps the GPU drivers' libraries. One file a platform implements this. */
#pragma once

#include "lib/util/util.h"

enum driver { DRIVER_CUDA, DRIVER_NVML, DRIVER_OPENCL };

/* The names to load it by, the best first. Only a child of the daemon may call this. */
struct strings driver_names(enum driver);
