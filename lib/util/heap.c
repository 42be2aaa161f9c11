#include "lib/util/heap.h"

#include <math.h>

static void put(struct heap *heap, size_t at, struct heap_entry entry)
{
    heap->entries[at] = entry;
    entry.node->place = at + 1;
}

/* Fills the hole at `at` with `entry`, moving it up or down to where it belongs. */
static void sift(struct heap *heap, size_t at, struct heap_entry entry)
{
    const struct heap_entry *entries = heap->entries;
    for (; at && entry.key < entries[(at - 1) / 2].key; at = (at - 1) / 2)
        put(heap, at, entries[(at - 1) / 2]);
    for (size_t child = 2 * at + 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
        if (entry.key <= entries[child].key)
            break;
        put(heap, at, entries[child]);
    }
    put(heap, at, entry);
}

void heap_set(struct heap *heap, struct heap_node *node, double key)
{
    if (!node->place) {
        if (heap->count == heap->capacity) {
            heap->capacity = 2 * heap->capacity + 16;
            heap->entries = xrealloc(heap->entries, heap->capacity * sizeof *heap->entries);
        }
        node->place = ++heap->count;
    }
    node->key = key;
    sift(heap, node->place - 1, (struct heap_entry){ key, node });
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
    if (!node->place)
        return;
    struct heap_entry last = heap->entries[--heap->count];
    if (last.node != node)
        sift(heap, node->place - 1, last);
    node->place = 0;
}

double heap_least(const struct heap *heap)
{
    return heap->count ? heap->entries[0].key : INFINITY;
}

struct heap_node *heap_pop(struct heap *heap, double limit)
{
    if (!heap->count || heap->entries[0].key > limit)
        return NULL;
    struct heap_node *least = heap->entries[0].node;
    heap_remove(heap, least);
    return least;
}

void heap_free(struct heap *heap)
{
    free(heap->entries);
    *heap = (struct heap){ 0 };
}
