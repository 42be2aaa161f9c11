/* Reads a daemon's control reply in place. It is for programs that run for a millisecond: loading
 * libxml2 takes longer than a whole query. It forgives what BOINC's daemon relays from servers: a
 * bare '&' or '<', a declaration in mid-reply, an element that is never closed. */
#pragma once

#include "lib/xml_read.h"

/* Owns the nodes of any number of scans. A zeroed one is empty. */
struct xml_arena {
    struct xml_node **blocks;
    size_t block_count, used;
};

/* Returns the first element, or NULL. The nodes point into `text`, which is rewritten. They have
 * no attributes or line numbers. */
const struct xml_node *xml_scan(struct xml_arena *, char *text, struct error *);
void xml_arena_free(struct xml_arena *);
