/* Notices when a file that has been read for settings is saved, made or removed. The daemon's
 * writes to its database and logs wake nothing. */
#pragma once

#include <uv.h>

#include "client/config/file.h"

struct watch;

struct watch *watch_open(uv_loop_t *, struct config *, void (*changed)(void *), void *context);
/* Call it after reading the files, to take in those that were read for the first time. */
void watch_renew(struct watch *);
void watch_close(struct watch *);
