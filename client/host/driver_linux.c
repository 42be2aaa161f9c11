/* The names of the GPU drivers' libraries on Linux. */
#include "client/host/probe.h"

bool probe_load_driver(enum driver driver, const struct symbol *symbols)
{
    static const char *const known[][3] = {
        [DRIVER_CUDA] = { "libcuda.so.1", "libcuda.so" },
        [DRIVER_NVML] = { "libnvidia-ml.so.1" },
        [DRIVER_OPENCL] = { "libOpenCL.so.1", "libOpenCL.so" },
    };
    return probe_load(known[driver], symbols);
}
