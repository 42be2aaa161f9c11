/* Finds out when a full or failing disk can be written again. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

struct disk_probe;

struct disk_probe *disk_probe_new(uv_loop_t *, struct client *);
/* Tries now and then, and posts EVENT_DISK_READY at the first success. */
void disk_probe_start(struct disk_probe *);
void disk_probe_free(struct disk_probe *);
