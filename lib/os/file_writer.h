/* Writes small files on a worker thread, one after the other in the order asked. A failure is
 * logged. */
#pragma once

#include <uv.h>

#include "lib/util/util.h"

struct file_writer *file_writer_new(uv_loop_t *, struct log *);
void file_writer_free(struct file_writer *); /* runs the loop until all is written */

/* Both take the text and leave the buffer empty. Replacing is atomic, as for fs_replace. Before
 * an append, a file that has passed 8 MiB is moved to PATH.old. */
void file_writer_replace(struct file_writer *, const char *path, struct buf *text);
void file_writer_append(struct file_writer *, const char *path, struct buf *text);
void file_writer_remove(struct file_writer *, const char *path);
/* Calls back on the loop once all that was asked for so far has been done. */
void file_writer_then(struct file_writer *, void (*callback)(void *), void *context);
