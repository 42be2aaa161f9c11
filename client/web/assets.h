/* The web page's files, which embed.sh turns into C. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name; /* without its directory */
    size_t start, size;
};

extern const unsigned char asset_bytes[];
extern const struct asset assets[]; /* ends with a zeroed row */
