/* The daemon's run port. */
#pragma once

#include <uv.h>

#include "client/core/client.h"

struct run;

/* Sets client->ports.run. `directory` is the data directory's absolute path. `secret` is a file
 * elsewhere that confined apps must not read, or NULL. */
struct run *run_open(uv_loop_t *, struct client *, const char *directory, const char *secret);
void run_close(struct run *); /* when no app is left */

/* Has each app read its init_data.xml again if its preferences have changed. */
void run_tell_settings(struct run *);
/* The seconds within which it will wake the loop; INFINITY while no app runs. */
double run_tick(const struct run *);
/* Someone is watching: posts each app's latest status, and keeps it fresh for a few seconds. */
void run_watch(struct run *);
