/* Having the kernel hold an app to so much CPU time. One file a platform implements this. */
#pragma once

#include "lib/error.h"

struct cap_groups;

/* NULL if this process has been given no such means. It changes nothing yet. */
struct cap_groups *cap_groups_find(void);
/* Holds the app of a slot, with all that it has started, to the time of `cpus` CPUs; INFINITY frees
 * it. It can block, and one call runs at a time. */
bool cap_groups_set(struct cap_groups *, int slot, int pid, double cpus, struct error *);
/* Undoes all of that. Call it when no app is left. */
void cap_groups_close(struct cap_groups *);
