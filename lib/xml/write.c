#include "lib/xml/xml.h"

/* A long listing is mostly tags, so each is written with one check for room. */
static inline void add_tag(struct buf *out, const char *before, const char *name, size_t length,
                           const char *after)
{
    size_t opening = strlen(before), closing = strlen(after), size = opening + length + closing;
    char *at = out->capacity - out->size > size ? out->data + out->size : buf_reserve(out, size);
    out->size += size;
    memcpy(at, before, opening + 1);
    memcpy(at + opening + length, after, closing + 1);
    memcpy(at + opening, name, length);
}

/* Returns the length of the name. */
static size_t start(struct buf *out, const char *name)
{
    size_t length = strlen(name);
    add_tag(out, "<", name, length, ">");
    return length;
}

static void end(struct buf *out, const char *name, size_t length)
{
    add_tag(out, "</", name, length, ">\n");
}

void xml_open(struct buf *out, const char *name)
{
    add_tag(out, "<", name, strlen(name), ">\n");
}

void xml_close(struct buf *out, const char *name)
{
    end(out, name, strlen(name));
}

void xml_escape(struct buf *out, const char *text)
{
    for (text = text_or_empty(text); *text;) {
        const char *plain = text;
        while (*text >= ' ' && *text < 0x7f && *text != '&' && *text != '<' && *text != '>')
            text++;
        buf_add(out, plain, (size_t)(text - plain));
        if (*text == '&' || *text == '<' || *text == '>') {
            buf_puts(out, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;");
            text++;
        } else if (*text == '\n' || *text == '\t' || (unsigned char)*text >= ' ') {
            text += text_add_character(out, text);
        } else if (*text) {
            text++; /* XML has no way to write a control character */
        }
    }
}

void xml_text(struct buf *out, const char *name, const char *text)
{
    size_t length = start(out, name);
    xml_escape(out, text);
    end(out, name, length);
}

void xml_int(struct buf *out, const char *name, int64_t value)
{
    size_t length = start(out, name);
    buf_int(out, value);
    end(out, name, length);
}

void xml_real(struct buf *out, const char *name, double value)
{
    size_t length = start(out, name);
    buf_real(out, value);
    end(out, name, length);
}

void xml_flag(struct buf *out, const char *name, bool value)
{
    if (value)
        add_tag(out, "<", name, strlen(name), "/>\n");
}

void xml_lines(struct buf *out, const char *name, const char *text)
{
    xml_open(out, name);
    xml_escape(out, text);
    if (out->data[out->size - 1] != '\n')
        buf_putc(out, '\n');
    xml_close(out, name);
}

void xml_raw(struct buf *out, const char *name, const char *markup)
{
    start(out, name);
    buf_puts(out, text_or_empty(markup));
    xml_close(out, name);
}

void xml_tree(struct buf *out, const struct xml_node *node)
{
    if (!node->child) {
        if (*node->text)
            xml_text(out, node->name, node->text);
        else
            xml_flag(out, node->name, true);
        return;
    }
    buf_printf(out, "<%s", node->name);
    if (*node->attribute && !strchr(node->attribute, '"')) {
        buf_puts(out, " name=\"");
        xml_escape(out, node->attribute);
        buf_putc(out, '"');
    }
    buf_puts(out, ">\n");
    XML_EACH (child, node)
        xml_tree(out, child);
    xml_close(out, node->name);
}
