/* How the daemon runs apps in their slots. */
#pragma once

#include <uv.h>

#include "client/core/core.h"

/* run.c: The daemon's run port. */

/* Sets client->ports.run. `directory` is the data directory's absolute path. `secret` is a file
 * elsewhere that confined apps must not read, or NULL. */
struct run *run_open(uv_loop_t *, struct client *, const char *directory, const char *secret);
void run_close(struct run *); /* when no app is left */

/* Has each app read its init_data.xml again if its preferences have changed. */
void run_tell_settings(struct run *);
/* The seconds within which it will wake the loop; INFINITY while no app runs. */
double run_tick(const struct run *);
/* The seconds, beyond the usual, that some running app may need to quit. */
double run_longest_save(const struct run *);
/* Call it before each step of the core. It starts the trials of containers and VirtualBox that the
 * settings call for, and deletes the images that are no longer wanted. */
void run_review(struct run *);
/* Call it when a user asks for progress. It posts each app's latest status, and polls every
 * second for a few seconds. */
void run_watch(struct run *);

/* graphics.c: Where a running app says that it can be seen. Either may be NULL. */
struct graphics {
    char *web_url, *remote_desktop;
};

const struct graphics *run_graphics(const struct task *); /* NULL if it has no process */

/* rehearsal.c: Tries a program as if it were a GPU task. */
struct rehearsal_runner run_rehearsal_runner(struct run *);

/* slot_label.c: Each slot has a label that names its task. After a crash the database can be
 * older than the slots, so the label is what counts. Both functions can block. */

/* BOINC marks a slot that is set up with an empty file of this name. Gleaner writes the label
 * into it. */
#define SETUP_FILE "boinc_setup_complete"

/* Sets `label`, as task_slot_label spells it, or NULL if the slot names no task. */
bool slot_label_read(const char *slot, char **label, struct error *);
bool slot_label_write(const char *slot, const char *label, struct error *);
