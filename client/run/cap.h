/* Having the kernel hold an app to so much CPU time. One file a platform implements this. */
#pragma once

#include "lib/util/util.h"

struct cap_groups;

/* NULL if this process has been given no such means. It changes nothing yet. */
struct cap_groups *cap_groups_find(void);
/* Whether apps belong in another group than the daemon's, so that only they give way to the host's
 * other programs. Each is then to be admitted after its start, which can block. */
bool cap_groups_are_apart(const struct cap_groups *);
bool cap_groups_admit(struct cap_groups *, int pid, struct error *);
/* Holds the app of a slot, with all that it has started, to the time of `cpus` CPUs; INFINITY frees
 * it. It can block, and one call runs at a time. */
bool cap_groups_set(struct cap_groups *, int slot, int pid, double cpus, struct error *);
/* Undoes all of that. Call it when no app is left. */
void cap_groups_close(struct cap_groups *);
