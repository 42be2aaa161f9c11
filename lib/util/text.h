/* Strings. In a record, NULL stands for the empty string. */
#pragma once

#include "lib/util/buf.h"

static inline const char *text_or_empty(const char *text)
{
    return text ? text : "";
}

static inline bool text_is_empty(const char *text)
{
    return !text || !*text;
}

static inline bool text_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

#define DIGITS "0123456789"

static inline char text_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

static inline bool text_is_letter(char c)
{
    return text_lower(c) >= 'a' && text_lower(c) <= 'z';
}

bool text_equal(const char *, const char *);
bool text_starts(const char *text, const char *prefix);
/* Like strcmp, ignoring the case of ASCII letters in every locale. */
int text_compare_folded(const char *, const char *);
/* The place of a word among choices such as "on|off", in any case; -1 if it is none of them. */
int choice_of(const char *choices, const char *word);

/* Replaces an owned string with a copy of `value`, or with NULL if that is empty. */
void text_set(char **text, const char *value);
char *text_format(const char *format, ...) PRINTF(1, 2);
/* White space, here and for numbers, includes the no-break and other spaces that come with text
 * from a web page or a word processor. */
size_t text_space_length(const char *text); /* of the one space that it begins with, or 0 */
size_t text_word_length(const char *text);  /* up to its first space */
char *text_trim(char *text);                /* in place */

/* These take the whole text or fail. A real may have a decimal comma, unless that could as well
 * be a thousands separator ("1,500"). */
bool text_to_real(const char *, double *);
bool text_to_int(const char *, int *);
bool text_to_bool(const char *, bool *);

/* Appends the character at `text` as valid UTF-8 and returns the bytes it took. Servers and apps
 * send any encoding, so a byte that is not UTF-8 counts as Latin-1. */
size_t text_add_character(struct buf *, const char *text);
/* Appends text that is safe on one line of a terminal or log: controls become spaces. */
void text_add_printable(struct buf *, const char *text);
/* Servers mark what a manager may translate as _("text"). Returns the text without such marks,
 * using `plain` for the copy if it has any. */
const char *text_unmarked(const char *text, struct buf *plain);

/* The number of columns that UTF-8 text takes, counting one for each character. */
size_t text_width(const char *text, size_t length);
/* Appends text padded as by printf's "%*s", but with the width in columns instead of bytes. */
void text_add_padded(struct buf *, int width, const char *text);

struct strings {
    char **items;
    size_t count;
};

/* The trimmed lines of a text, whichever way they end. */
struct strings text_lines(const char *);
void strings_add(struct strings *, const char *text);
bool strings_contain(const struct strings *, const char *text);
void strings_free(struct strings *);
void strings_copy(struct strings *to, const struct strings *from); /* both free `to` first */
void strings_move(struct strings *to, struct strings *from);
