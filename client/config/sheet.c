#include "client/config/sheet.h"

#include <csv.h>

/* A byte that is not UTF-8 counts as Latin-1, so U+0096 is the dash of Windows-1252. */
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

/* No cell spans lines, so a stray quote cannot swallow the rows after it. */
static struct strings split(struct csv_parser *parser, const char *line)
{
    struct strings cells = { 0 };
    csv_parse(parser, line, strlen(line), add_cell, NULL, &cells);
    csv_fini(parser, add_cell, NULL, &cells);
    return cells;
}

struct sheet sheet_read(const struct strings *lines, size_t count, char separator)
{
    struct sheet sheet = { 0 };
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    for (size_t i = 0; i < lines->count && i < count; i++) {
        struct strings cells = split(&parser, lines->items[i]);
        if (cells.count == 1 && *lines->items[i] == '"') { /* the whole line was put in quotes */
            struct strings inner = split(&parser, cells.items[0]);
            strings_move(&cells, &inner);
        }
        *ARRAY_ADD(sheet.rows, sheet.count) = cells;
    }
    csv_free(&parser);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->count; i++)
        strings_free(&sheet->rows[i]);
    free(sheet->rows);
}
