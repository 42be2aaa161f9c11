/* How a slot says whose it is. The store can be older than the slots, so only they can say. All of
 * this can block. */
#pragma once

#include "lib/error.h"

/* BOINC marks a furnished slot with an empty file of this name. Gleaner's holds the label. */
#define SETUP_FILE "boinc_setup_complete"

/* Sets `label`, as task_slot_label spells it, or NULL if the slot names no task. */
bool slot_label_read(const char *slot, char **label, struct error *);
bool slot_label_write(const char *slot, const char *label, struct error *);
