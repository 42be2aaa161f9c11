/* Windows has no cgroups, so the core limits CPU use by suspending tasks for part of the
 * time. */
#include "client/run/cap.h"

struct cap_groups *cap_groups_find(bool *apart)
{
    *apart = false;
    return NULL;
}

bool cap_groups_set(struct cap_groups *groups, int slot, int pid, double cpus, struct error *error)
{
    (void)groups, (void)slot, (void)pid, (void)cpus, (void)error;
    abort();
}

void cap_groups_close(struct cap_groups *groups)
{
    (void)groups;
}

bool cap_groups_admit(struct cap_groups *groups, int pid, struct error *error)
{
    (void)groups, (void)pid, (void)error;
    return true;
}
