/* Keeps an app's threads to some of the processors. */
#pragma once

#include "client/core/core.h"

/* The run port's `place`. */
void affinity_move(void *self, struct task *, const struct processor_set *from,
                   const struct processor_set *to);
