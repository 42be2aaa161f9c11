#include "client/run/runtime.h"

static struct child *launch_native(struct launch *launch, int *pid, struct error *error)
{
    return child_start(launch, pid, error);
}

static const struct runtime native_runtime = { .launch = launch_native,
                                               .pause = tree_hold,
                                               .terminate = tree_terminate,
                                               .kill = tree_kill,
                                               .measure = tree_footprint,
                                               .vitals = tree_vitals,
                                               .cpu_time = tree_cpu_time };

const struct runtime *runtime_of(enum runtime_kind kind)
{
    static const struct runtime *const runtimes[RUNTIME_KINDS] = {
        [RUNTIME_NATIVE] = &native_runtime,
        [RUNTIME_CONTAINER] = &container_runtime,
        [RUNTIME_VM] = &vm_runtime,
    };
    return runtimes[kind];
}
