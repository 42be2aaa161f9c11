/* Writes small files on a worker thread, one after the other in the order asked. A failure is
 * logged. */
#pragma once

#include <uv.h>

#include "lib/buf.h"
#include "lib/log.h"

struct scribe;

struct scribe *scribe_new(uv_loop_t *, struct log *);
void scribe_free(struct scribe *); /* once all is written; it runs the loop until then */

/* Both take the text and leave the buffer empty. The first is fs_replace. The second moves a file
 * that has passed 8 MiB to PATH.old. */
void scribe_replace(struct scribe *, const char *path, struct buf *text);
void scribe_append(struct scribe *, const char *path, struct buf *text);
void scribe_remove(struct scribe *, const char *path);
/* Calls back on the loop once all that was asked for so far has been done. */
void scribe_then(struct scribe *, void (*callback)(void *), void *context);
