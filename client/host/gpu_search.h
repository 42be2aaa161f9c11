/* One search for devices: a probe process for each API, side by side. */
#pragma once

#include <uv.h>

#include "client/core/core.h"

/* Posts one EVENT_DEVICES, with whatever the probes that worked have found. `*search` is set while
 * that is still to come. */
struct search;
void search_start(struct search **search, uv_loop_t *, struct client *);
/* Likewise, but says nothing and posts nothing unless it finds more than the client has. Then the
 * event is EVENT_MORE_DEVICES. */
void search_again(struct search **search, uv_loop_t *, struct client *);
/* Ends the probes and posts the event now. */
void search_cut_short(struct search *);
