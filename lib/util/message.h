/* Text whose reader, and so whose language, is not known yet.
 *
 * A message is a string that keeps a format, which is its id in the catalogues, apart from the
 * printed values of its conversions. It may be the value of another's %s, and may be joined to
 * other messages and to plain text. Plain text is never translated. docs/translations.md has the
 * rules. */
#pragma once

#include <stdio.h>

#include "lib/util/buf.h"

struct message {
    char text[640]; /* a longer one is cut, and can still be shown */
};

struct message message_format(const char *format, ...) PRINTF(1, 2);
struct message message_plural(const char *one, const char *many, uint64_t count, ...);
struct message message_of(const char *id); /* for a text that N_ marks; a message stays as it is */
void message_add(struct buf *, const char *format, va_list) PRINTF(2, 0);

/* A message that lasts until the end of the statement. */
#define M_(...) (message_format(__VA_ARGS__).text)

/* Appends it as plain text. A language comes from language_find, and NULL is English. */
void message_show(struct buf *, const char *language, const char *message);
/* The same as one line that cannot steer a terminal. */
void message_show_line(struct buf *, const char *language, const char *message);
/* Prints the prefix, the message in the user's language, and a line's end. */
void message_print(FILE *, const char *prefix, const char *message);

/* How texts are translated. locale_init fills it in; zeroed, all is English. */
extern struct translator {
    /* `many` is NULL for a text with no plural. */
    const char *(*look_up)(const char *language, const char *one, const char *many, uint64_t count);
    const char *users;  /* the language of the user's environment */
    const char *spoken; /* by _(). It is NULL while text is made that may be stored or sent */
} translator;
