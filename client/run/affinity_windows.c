#include "client/run/affinity.h"

/* No topology is read on Windows, so the core never places a task there. */
void affinity_move(void *self, struct task *task, const struct processor_set *from,
                   const struct processor_set *to)
{
    (void)self, (void)task, (void)from, (void)to;
}
