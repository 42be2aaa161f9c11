/* Tells the loop when certain files change. Writes to other files, such as the database, do not
 * wake it. Each platform has a file that implements this. */
#pragma once

#include <uv.h>

#include "lib/util/util.h"

enum watch_kind {
    WATCH_WRITES, /* every write to an existing file */
    WATCH_SAVE,   /* once, when an existing file is closed after writing */
    /* A file is saved, created, replaced or removed, also through a symbolic link. Add the path
     * again after each report. */
    WATCH_EDITS,
};

/* Runs on the loop. `name` is NULL if the file of that id has changed. For WATCH_EDITS it can also
 * be a name that has appeared in a directory on the way to a missing file. */
typedef void file_change_handler(void *context, int id, const char *name);

struct file_watcher *file_watcher_new(uv_loop_t *, file_change_handler *, void *context);
/* Returns an id above 0, or -1 with errno set. Any thread may call it. */
int file_watcher_add(struct file_watcher *, const char *path, enum watch_kind);
void file_watcher_remove(struct file_watcher *, int id); /* an id that is not in use is ignored */
void file_watcher_free(struct file_watcher *);
