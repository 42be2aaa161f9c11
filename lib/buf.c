#include "lib/buf.h"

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

enum { NUMBER_LONGEST = 32 };

/* Writes the digits backwards from `end`, two at a time, and returns where they begin. */
static char *put_digits(char *end, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100)
        memcpy(end -= 2, pairs + 2 * (value % 100), 2);
    memcpy(end -= 2, pairs + 2 * value, 2);
    return end + (value < 10);
}

static void add_number(struct buf *buf, bool negative, char *start, const char *end)
{
    if (negative)
        *--start = '-';
    buf_add(buf, start, (size_t)(end - start));
}

void buf_int(struct buf *buf, int64_t value)
{
    char text[NUMBER_LONGEST], *end = text + sizeof text;
    add_number(buf, value < 0, put_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value),
               end);
}

/* A listing of a long queue is mostly reals, and printf would take most of its time. */
void buf_real(struct buf *buf, double value)
{
    double size = fabs(value);
    if (!(size < 1e18)) {
        buf_printf(buf, "%f", isfinite(value) ? value : 0);
        return;
    }
    int64_t whole = (int64_t)size;
    int64_t millionths = size > (double)whole ? llrint((size - (double)whole) * 1e6) : 0;
    char text[NUMBER_LONGEST], *end = text + sizeof text;
    char *point = put_digits(end, (uint64_t)(1000000 + millionths % 1000000));
    *point = '.';
    add_number(buf, value < 0 && (whole || millionths),
               put_digits(point, (uint64_t)(whole + millionths / 1000000)), end);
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
