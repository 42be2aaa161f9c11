/* An intrusive min-heap. A zeroed heap is empty, and a zeroed node is in no heap. */
#pragma once

#include "lib/util/base.h"

struct heap_node {
    double key;
    size_t place; /* position + 1 */
};

/* The key is repeated here, so that sifting reads no node. */
struct heap_entry {
    double key;
    struct heap_node *node;
};

struct heap {
    struct heap_entry *entries;
    size_t count, capacity;
};

void heap_set(struct heap *, struct heap_node *, double key); /* inserts or moves */
void heap_remove(struct heap *, struct heap_node *);          /* if it is there */
double heap_least(const struct heap *);                       /* INFINITY if empty */
/* Removes and returns the least node if its key is at most `limit`. */
struct heap_node *heap_pop(struct heap *, double limit);
void heap_free(struct heap *);
