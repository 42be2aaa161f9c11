/* The part of gauges.h that is the same on every platform. */
#include "client/host/gauges.h"

/* Programs under Wine have Windows paths. */
static const char *last_part(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

static void match(const struct strings *names, const char *program, char *found, size_t size)
{
    for (size_t i = 0; *program && i < names->count; i++)
        if (text_compare_folded(last_part(names->items[i]), program) == 0)
            snprintf(found, size, "%s", last_part(names->items[i]));
}

void gauge_note_program(const char *path, const struct strings *names,
                        const struct strings *gpu_names, struct readings *readings)
{
    match(names, last_part(path), readings->program, sizeof readings->program);
    match(gpu_names, last_part(path), readings->gpu_program, sizeof readings->gpu_program);
}
