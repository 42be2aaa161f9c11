/* A growing byte string. A zeroed one is empty; once written, its data ends in NUL. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "lib/util/base.h"

struct buf {
    char *data;
    size_t size, capacity;
};

/* Makes room for `more` bytes and a NUL, and returns where they go. */
char *buf_reserve(struct buf *, size_t more);

static inline void buf_add(struct buf *buf, const void *data, size_t size)
{
    char *end = buf->capacity - buf->size > size ? buf->data + buf->size : buf_reserve(buf, size);
    if (size)
        memcpy(end, data, size);
    end[size] = '\0';
    buf->size += size;
}

static inline void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

static inline void buf_putc(struct buf *buf, char byte)
{
    buf_add(buf, &byte, 1);
}

void buf_printf(struct buf *, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *, const char *format, va_list) PRINTF(2, 0);
void buf_int(struct buf *, int64_t);
/* Six decimals and no exponent, the form that every BOINC program reads. */
void buf_real(struct buf *, double);

const char *buf_text(const struct buf *); /* never NULL */
void buf_truncate(struct buf *, size_t size);
void buf_consume(struct buf *, size_t size); /* drops bytes from the front */
char *buf_take(struct buf *);                /* the caller frees the text; the buffer is empty */
void buf_free(struct buf *);
