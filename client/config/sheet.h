/* The cells of a CSV file, as spreadsheets and suppliers save it. */
#pragma once

#include "lib/util/util.h"

enum { CELLS_MOST = 100 }; /* of a row; any further ones are left out */

struct sheet {
    struct strings *rows; /* one for each line, also if it is empty */
    size_t count;
};

/* Each cell is trimmed, and its typeset spaces and dashes become plain ones. */
struct sheet sheet_read(const struct strings *lines, size_t count, char separator);
void sheet_free(struct sheet *);
