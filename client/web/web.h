/* The web page's files, which embed.sh turns into C. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name;   /* its path below client/web/ */
    size_t start, size; /* once unpacked */
};

/* All files in one gzip stream. They are compressed because the kernel maps these pages along with
 * their neighbours, so they take memory even if nobody opens the page. */
extern const unsigned char assets_packed[];
extern const size_t assets_packed_size;
extern const struct asset assets[]; /* ends with a zeroed row */

/* The English texts that the page may show, as NUL-terminated strings. Each is followed by its
 * plural, or by "" if it has none. An empty text ends the list. */
extern const char page_texts[];
