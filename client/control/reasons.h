/* Why something is not happening, when that ends, and what would change it. */
#pragma once

#include "client/control/operations.h"

/* Each writes <reason> elements. */
void reasons_for_device(const struct call *, int resource, int instance, const char *name,
                        struct buf *);
/* Why its tasks rest for a part of the time, if they do. A NULL card is the CPU. */
void reasons_for_rest(const struct call *, const struct device *card, const char *name,
                      struct buf *);
void reasons_for_tasks(const struct call *, const struct project *, struct buf *);
void reason_for_task(const struct call *, const struct task *, struct buf *); /* if it waits */
void reasons_for_project(const struct call *, const struct project *, struct buf *);
