/* Tells when a file is closed after writing. Nothing else in its directory wakes the loop. */
#pragma once

#include <uv.h>

struct saves;

struct saves *saves_open(uv_loop_t *, void (*saved)(void *context, int id), void *context);
/* From any thread. The id is reported at most once; it is negative if the file cannot be watched.
 */
int saves_await(struct saves *, const char *path);
/* Lets go of a file and its directory, if that id is still awaited. */
void saves_forget(struct saves *, int id);
void saves_close(struct saves *);
