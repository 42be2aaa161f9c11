/* Formats values, and lines them up. */
#include "client/boinccmd/print.h"
#include "lib/os/os.h"

enum { COLUMNS_MOST = 32, GUTTER = 2 };

const char *word_for(const struct word *words, int value)
{
    if (!words->value && !value)
        return words->text;
    for (words += !words->value; words->value && words->value != value;)
        words++;
    return words->text;
}

static double to_number(const char *text)
{

    double value = strtod(text, NULL);
    return value > -1e300 && value < 1e300 ? value : 0;
}

double number_in(const struct xml_node *parent, const char *name)
{
    return to_number(xml_child_text(parent, name));
}

bool is_alert(const struct xml_node *message)
{
    return number_in(message, "pri") >= LOG_ALERT;
}

void add_with_duration(struct buf *out, const char *format, double seconds)
{
    struct buf duration = { 0 };
    duration_write(&duration, seconds);
    buf_printf(out, format, duration.data);
    buf_free(&duration);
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
        [AS_INT] = { "%.0f", 1 },         [AS_REAL] = { "%f", 1 },
        [AS_EXPONENT] = { "%e", 1 },      [AS_ROUNDED] = { "%.0f", 1 },
        [AS_THOUSANDTHS] = { "%.3f", 1 }, [AS_VERSION] = { "%.2f", 100 },
        [AS_MB] = { "%.0f MB", 0x1p20 },  [AS_MB_HUNDREDTHS] = { "%.2f MB", 0x1p20 },
        [AS_GB] = { "%.2fGB", 0x1p30 },
    };
    if (style == AS_CTIME || style == AS_STAMP)
        date_write(out, style == AS_STAMP ? STAMP_FORMAT : "%a %b %e %H:%M:%S %Y", value);
    else if (style == AS_FLOPS)
        buf_printf(out, "%.2f %cFLOPS",
                   value / (value >= 1e12  ? 1e12
                            : value >= 1e9 ? 1e9
                                           : 1e6),
                   value >= 1e12  ? 'T'
                   : value >= 1e9 ? 'G'
                                  : 'M');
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

void grid_end_cell(struct grid *grid)
{
    buf_putc(&grid->cells, '\0');
}

void grid_add(struct grid *grid, const char *text)
{
    text_add_printable(&grid->cells, text);
    grid_end_cell(grid);
}

/* In characters. Moves `*cell` on to the next one. */
static size_t measure(const char **cell)
{
    size_t length = strlen(*cell), width = text_width(*cell, length);
    *cell += length + 1;
    return width;
}

void grid_print(struct grid *grid, unsigned right, bool pad_last, struct buf *out)
{
    size_t widths[COLUMNS_MOST] = { 0 }, column = 0;
    const char *first = buf_text(&grid->cells), *end = first + grid->cells.size;
    for (const char *cell = first; cell < end; column = (column + 1) % grid->columns) {
        size_t width = measure(&cell);
        widths[column] = width > widths[column] ? width : widths[column];
    }
    for (const char *cell = first; cell < end; column = (column + 1) % grid->columns) {
        const char *text = cell;
        size_t slack = widths[column] - measure(&cell), before = right >> column & 1 ? slack : 0;
        buf_printf(out, "%*s%s%*s", (int)before, "", text, (int)(slack - before + GUTTER), "");
        if (column + 1 < grid->columns)
            continue;
        while (!pad_last && out->size && out->data[out->size - 1] == ' ')
            out->size--;
        buf_putc(out, '\n');
    }
    buf_free(&grid->cells);
}
