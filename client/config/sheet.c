#include "client/config/sheet.h"

#include <csv.h>

#include "client/config/date_time.h"

/* Adds a cell to a row. A byte that is not UTF-8 is read as Latin-1, which turns the dash of
 * Windows-1252 into U+0096. */
static void add_cell(void *bytes, size_t size, void *row)
{
    static const char *const plain[][2] = {
        { "\xc2\xa0", " " }, { "\u202f", " " }, { "\u2019", "'" }, { "\xc2\x96", "-" },
        { "\u2010", "-" },   { "\u2011", "-" }, { "\u2012", "-" }, { "\u2013", "-" },
        { "\u2014", "-" },   { "\u2212", "-" },
    };
    struct strings *cells = row;
    struct buf cell = { 0 };
    for (const char *at = bytes, *end = at + size; at < end;) {
        size_t start = cell.size;
        at += text_add_character(&cell, at);
        for (size_t i = 0; cell.size > start + 1 && i < COUNT(plain); i++)
            if (text_equal(cell.data + start, plain[i][0])) {
                buf_truncate(&cell, start);
                buf_puts(&cell, plain[i][1]);
            }
    }
    if (cells->count < CELLS_MOST)
        strings_add(cells, cell.size ? text_trim(cell.data) : "");
    buf_free(&cell);
}

/* Each line is split by itself, so that a stray quote cannot swallow the rows after it. */
static struct strings split(const char *line, char separator)
{
    struct strings cells = { 0 };
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, line, strlen(line), add_cell, NULL, &cells);
    csv_fini(&parser, add_cell, NULL, &cells);
    csv_free(&parser);
    return cells;
}

/* Some exports put each whole line in quotes. */
static struct strings read_row(const char *line, char separator)
{
    struct strings cells = split(line, separator);
    if (cells.count == 1 && *line == '"') {
        struct strings inner = split(cells.items[0], separator);
        strings_move(&cells, &inner);
    }
    return cells;
}

/* A separator earns much for each time that it leaves alone in a cell, and a little for each line
 * that it splits. */
static size_t rate_separator(const struct strings *lines, char separator)
{
    enum { LINES_TRIED = 100 };
    size_t score = 0;
    for (size_t line = 0; line < lines->count && line < LINES_TRIED; line++) {
        struct strings cells = read_row(lines->items[line], separator);
        for (size_t i = 0; cells.count > 1 && i < cells.count; i++) {
            const char *rest = cells.items[i];
            struct moment found[2];
            bool is_time = moments_take(&rest, false, found) || moments_take(&rest, true, found);
            score += is_time && !*rest ? LINES_TRIED : i == 0;
        }
        strings_free(&cells);
    }
    return score;
}

struct sheet sheet_read(const char *text)
{
    struct strings lines = text_lines(text);
    struct sheet sheet = { .separator = '\t' };
    for (const char *other = ";,"; *other; other++)
        if (rate_separator(&lines, *other) > rate_separator(&lines, sheet.separator))
            sheet.separator = *other;
    for (size_t line = 0; line < lines.count; line++) {
        struct strings cells = read_row(lines.items[line], sheet.separator);
        for (size_t i = 0; i < cells.count; i++)
            number_note_mark(&sheet, cells.items[i]);
        *ARRAY_ADD(sheet.rows, sheet.count) = cells;
    }
    strings_free(&lines);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->count; i++)
        strings_free(&sheet->rows[i]);
    free(sheet->rows);
}
