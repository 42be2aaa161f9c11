/* Finds out when a full or failing disk can be written again. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

struct disk_probe;

/* Slots are emptied and results sent only once the state is saved, so a full disk would stay full
 * if no room had been kept back for saving it. This keeps some if there is room for work, which it
 * returns, and else gives it up. It can block. */
bool disk_review_reserve(void);

struct disk_probe *disk_probe_new(uv_loop_t *, struct client *);
/* Tries now and then, and posts EVENT_DISK_READY at the first success. */
void disk_probe_start(struct disk_probe *);
void disk_probe_free(struct disk_probe *);
