/* Waits that double with each failure, spread at random so that hosts do not return in step. */
#pragma once

#include "client/policy/workload.h"
#include "lib/rng.h"

/* After failure number `failures` in a row. */
double backoff_contact(struct rng *, int failures);
double backoff_doubling(struct rng *, int failures, double least, double most);

/* After a request for a resource that brought no job. */
void backoff_resource(struct rng *, struct supply *, double now);
void backoff_resource_clear(struct supply *);
