/* A program's command line. One table of options drives parsing, --help and the man page. */
#pragma once

#include "lib/util/fields.h"
#include "lib/util/usage.h"

/* A table ends with a zeroed row. A row that has only `help` is a heading. */
struct flag {
    struct field field;
    /* A word for each value, or NULL for a switch. A DURATION, a LIMIT, a TIME or a SIZE may have a
     * unit, and an empty PREFIX is "./". */
    const char *arguments;
    const char *help;   /* untranslated */
    double least, most; /* of a number; 0 is no bound, but none is negative */
};

const struct flag *flag_find(const struct flag *table, const char *name); /* or NULL */
/* Reads NULL-terminated words into the record that the fields describe. An option takes one dash or
 * two, and its value may follow an equals sign. */
bool flag_table_parse(const struct flag *table, void *record, char **words, struct error *);
void flag_table_describe(const struct flag *table, const struct usage *);
void flag_table_free(const struct flag *table, void *record);
