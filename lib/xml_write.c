#include "lib/xml_write.h"

#include "lib/text.h"
#include "lib/xml_read.h"

static void start(struct buf *out, const char *name)
{
    buf_putc(out, '<');
    buf_puts(out, name);
    buf_putc(out, '>');
}

void xml_open(struct buf *out, const char *name)
{
    start(out, name);
    buf_putc(out, '\n');
}

void xml_close(struct buf *out, const char *name)
{
    buf_puts(out, "</");
    buf_puts(out, name);
    buf_puts(out, ">\n");
}

void xml_escape(struct buf *out, const char *text)
{
    for (text = text_or_empty(text); *text;) {
        const char *run = text;
        while (*text >= ' ' && *text < 0x7f && *text != '&' && *text != '<' && *text != '>')
            text++;
        buf_add(out, run, (size_t)(text - run));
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
    start(out, name);
    xml_escape(out, text);
    xml_close(out, name);
}

void xml_int(struct buf *out, const char *name, int64_t value)
{
    start(out, name);
    buf_int(out, value);
    xml_close(out, name);
}

void xml_real(struct buf *out, const char *name, double value)
{
    start(out, name);
    buf_real(out, value);
    xml_close(out, name);
}

void xml_flag(struct buf *out, const char *name, bool value)
{
    if (value) {
        buf_putc(out, '<');
        buf_puts(out, name);
        buf_puts(out, "/>\n");
    }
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
