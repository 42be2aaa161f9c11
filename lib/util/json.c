#include "lib/util/json.h"

#include <math.h>

#include "lib/util/text.h"

void json_key(struct buf *out, const char *name)
{
    char last = (char)(out->size ? out->data[out->size - 1] : '\n');
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        buf_putc(out, ',');
    if (name) {
        buf_putc(out, '"');
        buf_puts(out, name);
        buf_puts(out, "\":");
    }
}

void json_open(struct buf *out, const char *name, char bracket)
{
    json_key(out, name);
    buf_putc(out, bracket);
}

void json_close(struct buf *out, char bracket)
{
    buf_putc(out, bracket);
}

void json_text(struct buf *out, const char *name, const char *text)
{
    json_open(out, name, '"');
    for (text = text_or_empty(text); *text;) {
        const char *run = text;
        while (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\')
            text++;
        buf_add(out, run, (size_t)(text - run));
        if ((unsigned char)*text > 0x7f)
            text += text_add_character(out, text);
        else if (*text == '"' || *text == '\\')
            buf_printf(out, "\\%c", *text++);
        else if (*text)
            buf_printf(out, "\\u%04x", (unsigned)*text++);
    }
    buf_putc(out, '"');
}

void json_int(struct buf *out, const char *name, int64_t value)
{
    json_key(out, name);
    buf_int(out, value);
}

void json_real(struct buf *out, const char *name, double value)
{
    json_key(out, name);
    if (isfinite(value))
        buf_printf(out, "%.15g", value);
    else
        buf_puts(out, "null");
}

void json_bool(struct buf *out, const char *name, bool value)
{
    json_key(out, name);
    buf_puts(out, value ? "true" : "false");
}

void json_null(struct buf *out, const char *name)
{
    json_real(out, name, NAN);
}
