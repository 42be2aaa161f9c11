/* Small things in which the platforms differ. */
#pragma once

#include "lib/error.h"
#include "lib/text.h"

/* Comes first in main(). From then on a terminal takes UTF-8 and escape sequences, and
 * standard error may be buffered. */
void platform_init(void);

/* Whether a write to standard output would return at once. True where that cannot be known. */
bool platform_output_has_room(void);

/* Adds the places where an installed client may have its data directory, the likeliest first. */
void platform_data_directories(struct strings *);

/* Whether the file system takes a relative path for an ordinary file's, and for nothing else. */
bool platform_takes_name(const char *name);

/* Appends UTF-16 text, which begins with its byte order mark, as UTF-8. Fails with errno set. */
bool platform_decode_utf16(const char *bytes, size_t size, struct buf *out);
