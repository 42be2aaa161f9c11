/* Chooses a reader's language and looks texts up with gettext. No program sets a C locale, so
 * numbers, dates and the case of letters are the same everywhere. See docs/translations.md. */
#pragma once

#include "lib/util/util.h"

/* Fills in the translator for the user's language. It comes first in main(). */
void locale_init(void);
/* The first language that has a catalogue, of a list such as "de_AT.UTF-8:fr" or "de-AT,fr;q=0.8".
 * It is the directory of that catalogue, such as "/usr/share/locale/de", or NULL for English. */
const char *language_find(const char *choices);
const char *language_name(const char *language); /* such as "de" */
/* The variable LANGUAGE as the program was given it, or NULL. locale_init changes it. */
const char *language_variable(void);
bool language_locale_is_utf8(void);
/* The path of this program's file, with forward slashes, or NULL. The caller frees it. */
char *language_program_path(void);

/* Each platform has the rest. The caller frees the system's list of languages, which may be
 * NULL. */
char *language_of_system(void);
/* dngettext on the catalogue in a directory. One thread calls it at a time. */
const char *language_gettext(const char *directory, const char *one, const char *many,
                             unsigned long count);
/* Has what is printed to a terminal converted to the locale's character set. */
void language_fit_terminal(void);
/* Has libraries take this thread's text for UTF-8, as libcurl must for international host names. */
void language_thread_uses_utf8(void);
