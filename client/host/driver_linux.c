/* The names of the GPU drivers' libraries on Linux. */
#include "client/host/probe.h"

struct strings driver_names(enum driver driver)
{
    static const char *const known[][3] = {
        [DRIVER_CUDA] = { "libcuda.so.1", "libcuda.so" },
        [DRIVER_NVML] = { "libnvidia-ml.so.1" },
        [DRIVER_OPENCL] = { "libOpenCL.so.1", "libOpenCL.so" },
    };
    struct strings names = { 0 };
    for (const char *const *name = known[driver]; *name; name++)
        strings_add(&names, *name);
    return names;
}
