/* Has the kernel limit an app's CPU time. Each platform has a file that implements this. */
#pragma once

#include "lib/util/util.h"

/* NULL if no control group is delegated to this process. It changes nothing yet. `apart` tells
 * whether apps run in a group apart from the daemon's, so that they yield to other programs and
 * the daemon does not. If so, each app must be moved there after its start by cap_groups_admit,
 * which can block. */
struct cap_groups *cap_groups_find(bool *apart);
bool cap_groups_admit(struct cap_groups *, int pid, struct error *);
/* Limits a slot's process tree to the time of `cpus` CPUs, or with INFINITY lifts the limit. It
 * can block, and only one call may run at a time. */
bool cap_groups_set(struct cap_groups *, int slot, int pid, double cpus, struct error *);
/* Undoes all of that. Call it when no app is left. */
void cap_groups_close(struct cap_groups *);
