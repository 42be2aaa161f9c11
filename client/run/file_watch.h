/* Tells when a file is written, or closed after writing. Nothing else in its directory wakes the
 * loop. One file a platform implements this. */
#pragma once

#include <uv.h>

struct saves;

struct saves *saves_open(uv_loop_t *, void (*saved)(void *context, int id), void *context);
/* From any thread. The id is reported at most once; it is negative if the file cannot be watched.
 */
int saves_await(struct saves *, const char *path);
/* Lets go of the file, if that id is still awaited. */
void saves_forget(struct saves *, int id);

/* On the loop. Calls back as the file is written to, until it is unfollowed. */
struct file_watch *saves_follow(struct saves *, const char *path, void (*written)(void *context),
                                void *context);
void saves_unfollow(struct file_watch *);

void saves_close(struct saves *);
