/* Numbers in the cells of a sheet, as suppliers and spreadsheets write them. */
#pragma once

enum figure { FIGURE_NONE, FIGURE_FOUND, FIGURE_UNCLEAR };

/* A label, a currency or a unit may stand beside the number. `separator` is the one between the
 * row's cells. The cell may be changed. */
enum figure figure_read(char *cell, char separator, double *value);
