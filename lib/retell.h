/* Translates a message that has been formatted in English already. The daemon makes all its text in
 * English, since any of it may be stored or sent, and each reader gets it retold in their language.
 *
 * A message is a chain of clauses, joined by ": ", "; ", ", " or ". ". Each clause that fits a
 * format of the catalogue is replaced, and the rest is kept. A %s after ": " or "(", or at the
 * start before a joint other than ", ", holds clauses in its turn. Any other holds a name, which is
 * never touched. Of a text of some kilobytes only the first clauses are retold, and of a longer one
 * none. */
#pragma once

#include <stdio.h>

#include "lib/catalogue.h"

/* With no catalogue it appends the text as it is. */
void retell(struct buf *, const struct catalogue *, const char *english);
/* Prints the prefix, the message in the user's language, and a line's end. */
void retell_line(FILE *, const char *prefix, const char *english);
