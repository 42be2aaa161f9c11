/* The cells of a CSV file and the numbers in them, as spreadsheets and markets save them. */
#pragma once

#include "lib/util/util.h"

enum { CELLS_MOST = 100 }; /* in a row; any further ones are left out */

struct sheet {
    struct strings *rows; /* one for each line, even an empty one */
    size_t count;
    char separator;
    bool has_decimal_point, has_decimal_comma; /* in a number that can be read only one way */
};

/* Finds the separator. Cells are trimmed, and typeset spaces and dashes become plain ones. */
struct sheet sheet_read(const char *text);
void sheet_free(struct sheet *);

enum number { NUMBER_NONE, NUMBER_FOUND, NUMBER_UNCLEAR };

/* Notes which decimal mark a cell uses, if it leaves no doubt. */
void number_note_mark(struct sheet *, const char *cell);
/* Reads the number in a cell. A label, a currency or a unit may stand beside it. */
enum number number_read(const struct sheet *, const char *cell, double *value);
