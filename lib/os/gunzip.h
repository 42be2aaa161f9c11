#pragma once

#include "lib/util/util.h"

/* Unpacks a gzip file, and gives the digest of what came out. ERR_WRONG_SIZE if the packed file is
 * damaged, or holds more than `most` bytes. It blocks. */
bool gunzip(const char *from, const char *to, int64_t most, struct hex128 *, struct error *);
