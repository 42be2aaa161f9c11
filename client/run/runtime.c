#include "client/run/runtime.h"

#include <assert.h>

static const struct runtime runtimes[RUNTIME_KINDS] = {
    [RUNTIME_NATIVE] = { .launch = child_start,
                         .pause = tree_hold,
                         .terminate = tree_terminate,
                         .kill = tree_kill,
                         .measure = tree_footprint,
                         .vitals = tree_vitals,
                         .cpu_time = tree_cpu_time },
};

const struct runtime *runtime_of(enum runtime_kind kind)
{
    assert(runtimes[kind].launch);
    return &runtimes[kind];
}
