/* Who reads which language. No program sets a C locale, so numbers, dates and the case of letters
 * are the same everywhere. docs/translations.md has the whole picture. */
#pragma once

#include "lib/catalogue.h"

/* The catalogue for the first of a list such as "de_AT.UTF-8:fr" or "de-AT,fr;q=0.8" that has one.
 * NULL stands for English, here and below. It reads files; the caller frees it. */
struct catalogue *language_find(const char *wishes);

/* The user's language, which locale_init() looks for. */
const struct catalogue *language_of_user(void);
/* Has _() speak this language from now on. Whatever may be stored or sent is made in English, and
 * retold to those who read it. No other thread may be running. */
void language_speak(const struct catalogue *);
bool language_locale_is_utf8(void);

/* Each platform has the rest. The caller frees the text of these two, which may be NULL. */
char *language_wishes_of_system(void);
char *language_program_path(void);
/* Has what is printed to a terminal converted to the locale's character set. */
void language_fit_terminal(void);
/* Has libraries take this thread's text for UTF-8, as libcurl must for international host names. */
void language_thread_uses_utf8(void);
