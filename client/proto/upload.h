/* The messages of the file upload handler, which reads one element a line. */
#pragma once

#include "client/core/model.h"

/* Asks how much of a file the server has. */
void upload_size_request_write(const struct file *, struct buf *);
/* What goes before the file's bytes from `offset` on. Nothing follows them. */
void upload_header_write(const struct file *, int64_t offset, struct buf *);
/* Fails with ERR_UPLOAD_PERMANENT or ERR_UPLOAD_TRANSIENT. `size` is 0 if the reply has none. */
bool upload_reply_read(const struct buf *reply, int64_t *size, struct error *);
