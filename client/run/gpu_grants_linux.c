/* The files that each GPU driver opens, beyond those that every app may read. They are looked for
 * at each start of an app, since drivers make their device files on demand. */
#include "client/run/landlock.h"

const struct grant gpu_grants[] = {
    /* Mesa's drivers and Intel's use only these. Most others use them too. */
    { "/dev/dri /dev/accel", DEVICE },
    { "/dev", READ_DIR },
    /* AMD's ROCm. */
    { "/dev/kfd", DEVICE },
    /* NVIDIA's cards. CUDA names its threads in /proc, and fails if it cannot. */
    { "/dev/nvidia*", DEVICE },
    { "/run/nvidia-persistenced /tmp/nvidia-mps", READ | RESOLVE_UNIX },
    { "/proc", WRITE_FILE | TRUNCATE },
    /* NVIDIA's Jetson boards. */
    { "/dev/nvmap /dev/nvgpu /dev/nvhost-*gpu /dev/nvhost-ctrl /dev/host1x-fence", DEVICE },
    /* Arm's Mali and Qualcomm's Adreno, and the allocators from which both take memory. */
    { "/dev/mali* /dev/kgsl-3d*", DEVICE },
    { "/dev/dma_heap /dev/ion", DEVICE },
    /* Every card under the Windows Subsystem for Linux. */
    { "/dev/dxg", DEVICE },
    { 0 },
};
