/* How the host's processors share cores, caches and memory. */
#pragma once

#include "lib/util/util.h"

/* One hardware thread. Each group is named by the lowest `number` in it. */
struct processor {
    int number;            /* as the system counts them */
    int core, cache, node; /* `cache` is the L3, and `node` the NUMA node */
    int rank;              /* higher for a faster kind of core */
};

/* The NUMA node that a card is attached to. */
struct card_site {
    char *pci_address;
    int node;
};

/* It has only the processors that the daemon may use, and is empty until they are known. */
struct topology {
    struct processor *processors;
    size_t count;
    struct card_site *cards;
    size_t card_count;
};

enum { PROCESSORS_MAX = 1024, ANY_GROUP = -1 };

struct processor_set {
    uint64_t words[PROCESSORS_MAX / 64];
};

static inline bool processor_set_has(const struct processor_set *set, int number)
{
    return set->words[number / 64] >> number % 64 & 1;
}

/* The processors to which a task is kept. Zeroed, it has not been placed. */
struct placement {
    int cpus_allowed; /* when it was chosen */
    int cache, node;  /* or ANY_GROUP */
    int least_rank, most_rank;
    bool whole_cores; /* only the first thread of each core */
};

void topology_free(struct topology *);
