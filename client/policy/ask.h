/* How much of a resource a project is asked for. */
#pragma once

#include "client/policy/workload.h"

struct ask {
    double seconds, instances;
    double delay; /* until an instance is free of urgent work */
    bool steers;  /* the delay is meant to keep some apps out: see room.h */
};

/* Never empty. */
struct ask ask_size(const struct workload *, const struct supplier *, int resource);
/* For a project of whose jobs nothing is known yet: only enough to start on. */
struct ask ask_first(const struct workload *, const struct supplier *, int resource);
