/* Numbers in the cells of a sheet, as suppliers and spreadsheets write them. */
#pragma once

#include "lib/util/util.h"

/* What a whole sheet shows of how it writes numbers. */
struct marks {
    char separator; /* of its cells */
    bool has_decimal_point, has_decimal_comma;
};

void marks_note(struct marks *, const char *cell);

enum figure { FIGURE_NONE, FIGURE_FOUND, FIGURE_UNCLEAR };

/* A label, a currency or a unit may stand beside the number. */
enum figure figure_read(const char *cell, struct marks, double *value);
