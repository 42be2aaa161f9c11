#include "client/host/visible.h"

static const struct {
    const char *type, *name;
} variables[] = { { "NVIDIA", "CUDA_VISIBLE_DEVICES" },
                  { "ATI", "ROCR_VISIBLE_DEVICES" },
                  { "ATI", "GPU_DEVICE_ORDINAL" },
                  { "ATI", "HIP_VISIBLE_DEVICES" },
                  { "intel_gpu", "ZE_AFFINITY_MASK" } };

static bool is_sibling(const struct device *a, const struct device *b)
{
    return a->number == b->number && text_equal(a->type, b->type);
}

/* The list has numbers or UUIDs, and ends at anything else, as in "-1" or "NoDevFiles". A platform
 * with no more cards than the list has applied it already. */
static bool is_allotted(const struct devices *views, const struct device *view, const char *list)
{
    long place = 0, siblings = 0, listed = 0;
    for (const struct device *other = views->items; other < views->items + views->count; other++) {
        siblings += is_sibling(other, view);
        place += is_sibling(other, view) && other < view;
    }
    for (const char *at = list; *at; at += strcspn(at, ","), at += strspn(at, ", "), listed++) {
        char *end = NULL;
        long number = strtol(at, &end, 10);
        if ((end == at || number < 0) && !text_starts(at, "GPU-"))
            break;
        if (end != at && number == place)
            return true;
    }
    return siblings <= listed;
}

void visible_mark(struct devices *opencl)
{
    for (size_t v = 0; v < COUNT(variables); v++) {
        const char *list = getenv(variables[v].name);
        for (size_t i = 0; list && i < opencl->count; i++) {
            struct device *view = &opencl->items[i];
            if (text_equal(view->type, variables[v].type) &&
                (text_equal(view->type, "NVIDIA") || !is_allotted(opencl, view, list)))
                view->withheld_by = variables[v].name;
        }
    }
}
