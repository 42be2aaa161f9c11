/* One search for devices: a probe process for each API, side by side. */
#pragma once

#include <uv.h>

#include "client/core/core.h"

enum search_kind {
    SEARCH_FIRST, /* posts EVENT_DEVICES, with whatever the probes that worked have found */
    SEARCH_AGAIN, /* logs, and posts EVENT_MORE_DEVICES, only if it finds more than the client has
                   */
};

/* `*search` is set until the search has ended. */
struct search;
void search_start(struct search **search, uv_loop_t *, struct client *, enum search_kind);
/* Ends the probes and posts the event now. */
void search_cut_short(struct search *);
