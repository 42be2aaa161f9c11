/* The replies that grow with the queue. One is written a part at a time, as its caller takes it, so
 * it costs little memory and holds nothing up. Tasks may come and go between two parts: each that
 * stays is listed once, and none without its workunit and version. */
#pragma once

#include "client/control/views.h"

enum listing_kind { LISTING_RESULTS, LISTING_STATE };

/* Takes `tail`, the text that follows the last project's tasks. */
struct listing *listing_new(const struct viewer *, enum listing_kind, struct buf *tail);
/* Adds to `out` until that holds `size` bytes or more. Returns false once all is written. */
bool listing_write(struct listing *, struct buf *out, size_t size);
void listing_free(struct listing *);
