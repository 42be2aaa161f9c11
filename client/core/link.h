/* Resolves the names by which records read from XML refer to each other, and refuses unsafe ones.
 */
#pragma once

#include "client/core/reply.h"

bool file_name_check(const char *name, struct error *);
/* Sets the version's app and files. */
bool version_link(const struct project *, struct version *, struct error *);
/* Gives the task its project, its version for `platform`, its files, and a copy of its workunit
 * from `reply`. */
bool task_link(struct project *, const struct reply *, const struct offered_task *,
               const char *platform, struct error *);
