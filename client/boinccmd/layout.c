/* Formats the values in a reply, and lines up tables. */
#include "client/boinccmd/print.h"

enum { COLUMNS_MOST = 32 };

const char *word_for(const char *const *words, size_t count, double number)
{
    return words[number >= 0 && number < (double)count ? (size_t)number : count - 1];
}

static double to_number(const char *text)
{
    double value = strtod(text, NULL);
    return value > -1e300 && value < 1e300 ? value : 0;
}

bool is_alert(const struct xml_node *message)
{
    return xml_child_number(message, "pri") >= LOG_ALERT;
}

void add_printable(struct buf *out, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    text_add_printable(out, text.data);
    buf_free(&text);
}

struct message duration_text(double seconds)
{
    struct buf text = { 0 };
    struct message duration;
    duration_write(&text, seconds);
    snprintf(duration.text, sizeof duration.text, "%s", text.data);
    buf_free(&text);
    return duration;
}

void add_lines(struct buf *out, const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char *line = xstrndup(text, (size_t)(end - text));
        text_add_printable(out, line);
        buf_putc(out, '\n');
        free(line);
    }
    text_add_printable(out, text);
}

static void add_number(struct buf *out, double value, enum style style)
{
    static const struct {
        const char *format;
        double unit;
    } forms[] = {
        [AS_INT] = { "%.0f", 1 },
        [AS_REAL] = { "%f", 1 },
        [AS_EXPONENT] = { "%e", 1 },
        [AS_THOUSANDTHS] = { "%.3f", 1 },
        [AS_VERSION] = { "%.2f", 100 },
        [AS_MB] = { "%.0f MB", 0x1p20 },
        [AS_MB_HUNDREDTHS] = { "%.2f MB", 0x1p20 },
        [AS_GB] = { "%.2fGB", 0x1p30 },
    };
    int prefix = (value >= 1e9) + (value >= 1e12);
    if (style == AS_CTIME || style == AS_STAMP)
        date_write(out, style == AS_STAMP ? STAMP_FORMAT : "%a %b %e %H:%M:%S %Y", value);
    else if (style == AS_FLOPS)
        buf_printf(out, "%.2f %cFLOPS", value / (double[]){ 1e6, 1e9, 1e12 }[prefix],
                   "MGT"[prefix]);
    else
        buf_printf(out, forms[style].format, value / forms[style].unit);
}

void add_value(struct buf *out, const char *text, enum style style)
{
    if (style == AS_TEXT)
        text_add_printable(out, text);
    else
        add_number(out, to_number(text), style);
}

void add_pieces(struct buf *out, const struct xml_node *record, const struct piece *piece)
{
    for (; piece->field; piece++) {
        buf_puts(out, piece->label);
        if (piece->style == AS_YES_NO)
            buf_puts(out, xml_child_flag(record, piece->field) ? "yes" : "no");
        else
            add_value(out, xml_child_text(record, piece->field), piece->style);
    }
    buf_puts(out, piece->label);
}

void grid_add(struct grid *grid, const char *text)
{
    text_add_printable(&grid->cell, text);
    strings_add(&grid->cells, buf_text(&grid->cell));
    buf_free(&grid->cell);
}

void grid_print(struct grid *grid, unsigned right, bool pad_last, struct buf *out)
{
    int widths[COLUMNS_MOST] = { 0 };
    char **cells = grid->cells.items;
    for (size_t i = 0; i < grid->cells.count; i++) {
        int width = (int)text_width(cells[i], strlen(cells[i])),
            *widest = &widths[i % grid->columns];
        *widest = width > *widest ? width : *widest;
    }
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t column = i % grid->columns;
        text_add_padded(out, right >> column & 1 ? widths[column] : -widths[column], cells[i]);
        buf_puts(out, "  ");
        if (column + 1 < grid->columns)
            continue;
        while (!pad_last && out->size && out->data[out->size - 1] == ' ')
            out->size--;
        buf_putc(out, '\n');
    }
    strings_free(&grid->cells);
}
