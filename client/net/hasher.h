/* The MD5 of a stream. It costs about as much as decrypting and writing the same bytes, so that of
 * a long stream is taken on a thread of its own, a bounded way behind. */
#pragma once

#include "lib/util/util.h"

struct hasher;
struct hasher *hasher_new(void);
void hasher_add(struct hasher *, const char *data, size_t size);
struct hex128 hasher_finish(struct hasher *); /* also frees it */
