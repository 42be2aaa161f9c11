/* Who reads which language. No program sets a C locale, so numbers, dates and the case of letters
 * are the same everywhere. docs/translations.md has the whole picture. */
#pragma once

#include "lib/catalogue.h"

/* The catalogue for the first of a list such as "de_AT.UTF-8:fr" or "de-AT,fr;q=0.8" that has one.
 * NULL stands for English, here and below. It reads files; the caller frees it. */
struct catalogue *language_find(const char *wishes);

/* The user's language, which locale_init() looks for. */
const struct catalogue *language_of_user(void);
/* Has _() speak English from now on, for text that may be stored or sent. Before any thread. */
void language_use_english(void);

/* Each platform has these two. The caller frees the text, which may be NULL. */
char *language_wishes_of_system(void);
char *language_program_path(void);
