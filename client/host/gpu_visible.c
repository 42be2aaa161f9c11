#include "client/host/gpu_visible.h"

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
    for (struct device *view = opencl->items; view < opencl->items + opencl->count; view++) {
        const struct gpu_vendor *vendor = gpu_vendor_named(view->type);
        for (size_t i = 0; i < COUNT(vendor->visible) && vendor->visible[i]; i++) {
            const char *list = getenv(vendor->visible[i]);
            if (list && (text_equal(view->type, NVIDIA) || !is_allotted(opencl, view, list)))
                view->withheld_by = vendor->visible[i];
        }
    }
}
