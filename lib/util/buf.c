#include "lib/util/buf.h"

#include <math.h>
#include <stdio.h>

char *buf_reserve(struct buf *buf, size_t more)
{
    size_t needed = buf->size + more + 1;
    if (needed > buf->capacity) {
        buf->capacity = needed > 2 * buf->capacity ? needed + 63 : 2 * buf->capacity;
        buf->data = xrealloc(buf->data, buf->capacity);
    }
    return buf->data + buf->size;
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    char *end = buf_reserve(buf, 0);
    size_t room = buf->capacity - buf->size;
    int length = vsnprintf(end, room, format, args);
    if (length > 0) {
        if ((size_t)length >= room)
            vsnprintf(buf_reserve(buf, (size_t)length), (size_t)length + 1, format, again);
        buf->size += (size_t)length;
    }
    va_end(again);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

/* A long listing is mostly numbers, and with printf get_state takes four times as long. */
static void add_digits(struct buf *buf, uint64_t value, int least)
{
    char text[20], *end = text + sizeof text, *at = end;
    for (; value || end - at < least; value /= 10)
        *--at = (char)('0' + value % 10);
    buf_add(buf, at, (size_t)(end - at));
}

void buf_int(struct buf *buf, int64_t value)
{
    buf_add(buf, "-", value < 0);
    add_digits(buf, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

void buf_real(struct buf *buf, double value)
{
    if (!(value >= 0 && value < 1e18)) {
        buf_printf(buf, "%f", isfinite(value) ? value : 0);
        return;
    }
    uint64_t whole = (uint64_t)value, millionths = (uint64_t)llrint((value - (double)whole) * 1e6);
    add_digits(buf, whole + millionths / 1000000, 1);
    buf_puts(buf, millionths % 1000000 ? "." : ".000000");
    if (millionths % 1000000)
        add_digits(buf, millionths % 1000000, 6);
}

const char *buf_text(const struct buf *buf)
{
    return buf->size ? buf->data : "";
}

void buf_truncate(struct buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

void buf_consume(struct buf *buf, size_t size)
{
    if (size) {
        buf->size -= size;
        memmove(buf->data, buf->data + size, buf->size + 1);
    }
}

char *buf_take(struct buf *buf)
{
    char *text = xrealloc(buf->data, buf->size + 1);
    text[buf->size] = '\0';
    *buf = (struct buf){ 0 };
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
