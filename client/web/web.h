/* The web page's files, which embed.sh turns into C. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name;   /* without its directory */
    size_t start, size; /* once unpacked */
};

/* All files in one gzip stream: the kernel maps these pages along with their neighbours, so they
 * take memory even if nobody opens the page. */
extern const unsigned char assets_packed[];
extern const size_t assets_packed_size;
extern const struct asset assets[]; /* ends with a zeroed row */

/* Each text that the page may show, and then its plural or an empty string. An empty text ends
 * them. */
extern const char page_texts[];
