#include "lib/util/heap.h"

#include <math.h>

static void put(struct heap *heap, size_t at, struct heap_node *node)
{
    heap->nodes[at] = node;
    node->place = at + 1;
}

/* Fills the hole at `at` with `node`, moving it up or down to where it belongs. */
static void sift(struct heap *heap, size_t at, struct heap_node *node)
{
    for (; at && node->key < heap->nodes[(at - 1) / 2]->key; at = (at - 1) / 2)
        put(heap, at, heap->nodes[(at - 1) / 2]);
    for (size_t child = 2 * at + 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->nodes[child + 1]->key < heap->nodes[child]->key)
            child++;
        if (node->key <= heap->nodes[child]->key)
            break;
        put(heap, at, heap->nodes[child]);
    }
    put(heap, at, node);
}

void heap_set(struct heap *heap, struct heap_node *node, double key)
{
    if (!node->place) {
        if (heap->count == heap->capacity) {
            heap->capacity = 2 * heap->capacity + 16;
            heap->nodes = xrealloc(heap->nodes, heap->capacity * sizeof *heap->nodes);
        }
        node->place = ++heap->count;
    }
    node->key = key;
    sift(heap, node->place - 1, node);
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
    if (!node->place)
        return;
    struct heap_node *last = heap->nodes[--heap->count];
    if (last != node)
        sift(heap, node->place - 1, last);
    node->place = 0;
}

double heap_least(const struct heap *heap)
{
    return heap->count ? heap->nodes[0]->key : INFINITY;
}

struct heap_node *heap_pop(struct heap *heap, double limit)
{
    if (!heap->count || heap->nodes[0]->key > limit)
        return NULL;
    struct heap_node *least = heap->nodes[0];
    heap_remove(heap, least);
    return least;
}

void heap_free(struct heap *heap)
{
    free(heap->nodes);
    *heap = (struct heap){ 0 };
}
