/* Writes JSON. The last byte in the buffer decides whether a comma is needed, so no other state
 * is kept. `name` is the member's name and must need no escaping. It is NULL in an array and at the
 * top level. */
#pragma once

#include "lib/util/buf.h"

/* Starts a value that the caller then appends. */
void json_key(struct buf *, const char *name);
void json_open(struct buf *, const char *name, char bracket);
void json_close(struct buf *, char bracket);

void json_text(struct buf *, const char *name, const char *text); /* any bytes; NULL is "" */
void json_int(struct buf *, const char *name, int64_t);
void json_real(struct buf *, const char *name, double); /* null unless it is finite */
void json_bool(struct buf *, const char *name, bool);
void json_null(struct buf *, const char *name);
