/* What containers leave on the disk: a store for each slot, one of images for each project, and
 * files that belong to the containers' own users. Each platform has a file that implements this. */
#pragma once

#include <uv.h>

#include "client/run/slot.h"

/* Keeps track of the projects' images. */
struct stores *stores_open(uv_loop_t *, const struct client *);
void stores_note_use(struct stores *, const struct project *);
/* Deletes the images of a project that is gone or reset, has not used them for a week, or has no
 * room on the disk. It is cheap enough to call after each step. */
void stores_review(struct stores *);
void stores_close(struct stores *);

/* The rest can block. */

/* Removes a tree, whichever of a container's users own its files. */
bool stores_remove_tree(const char *path, struct error *);
bool stores_clear_slot(const char *slot, struct error *);
/* Before a task goes on: takes its slot back if the job has given that away. */
void stores_reopen(const struct slot_plan *);
/* Before its outputs are collected: takes back all its files. */
void stores_reclaim(const struct slot_plan *);
