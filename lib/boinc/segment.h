/* Access to a segment's bytes, for channel.c. One file a platform implements this. */
#pragma once

#include "lib/boinc/channel.h"

enum { SEGMENT_SIZE = CHANNELS * CHANNEL_SIZE };

/* The other side sees them happen in the order of the calls. */
bool segment_get(const struct segment *, void *out, size_t size, size_t at);
bool segment_put(struct segment *, const void *data, size_t size, size_t at);
