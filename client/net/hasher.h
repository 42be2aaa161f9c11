/* Computes the MD5 of a stream. That costs about as much as decrypting and writing the same bytes,
 * so a long stream is hashed on a thread of its own, which may lag by up to 1 MiB. */
#pragma once

#include "lib/util/util.h"

struct hasher;
struct hasher *hasher_new(void);
void hasher_add(struct hasher *, const char *data, size_t size);
struct hex128 hasher_finish(struct hasher *); /* also frees it */
