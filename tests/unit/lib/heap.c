#include <math.h>

#include "tests/unit/harness.h"

TEST_LOOP(the_heap_agrees_with_a_linear_search, 10)
{
    struct rng rng = { (uint64_t)_i };
    struct heap heap = { 0 };
    struct heap_node nodes[100] = { 0 };
    for (int round = 0; round < 2000; round++) {
        struct heap_node *node = &nodes[rng_next(&rng) % COUNT(nodes)];
        uint64_t action = rng_next(&rng) % 4;
        if (action == 0)
            heap_remove(&heap, node);
        else if (action == 1)
            heap_pop(&heap, 0.5);
        else
            heap_set(&heap, node, rng_between(&rng, 0, 1));
        double least = INFINITY;
        for (size_t i = 0; i < COUNT(nodes); i++)
            least = nodes[i].place ? fmin(least, nodes[i].key) : least;
        if (heap_least(&heap) != least)
            ck_abort_msg("round %d: %g, not %g", round, heap_least(&heap), least);
    }
    ck_assert_ptr_null(heap_pop(&heap, -1));
    heap_free(&heap);
}
