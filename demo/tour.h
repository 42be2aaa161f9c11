/* The demo proper: a daemon computes the project's batch while the user watches. */
#pragma once

#include <signal.h>

#include "demo/project/project.h"

/* True if every result was right. It ends early once `interruption` is set. */
bool tour_run(struct project *, const char *daemon, const volatile sig_atomic_t *interruption,
              struct error *);
